// SPDX-License-Identifier: MIT
#include "supervisor.hpp"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <locale>

#include "../calls/process.hpp"
#include "../execution/arena.hpp"
#include "campaign.hpp"
#include "disassembly.hpp"
#include "imports.hpp"
#include "modules.hpp"
#include "report.hpp"

namespace ctlpool::check {
namespace {

constexpr const char* always_variable = "CTLPOOL_CHECK_ALWAYS";

std::vector<Instruction>* instructions = nullptr;  // never destroyed, since executions use them

/// A project's whole build goes through the wrappers, its probes and tools too.
bool may_be_a_tool() {
  return is_built_by_wrappers && std::getenv("CTLPOOL_CHECK_COMMAND") == nullptr &&
         std::getenv(always_variable) == nullptr;
}

bool is_debugged() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") {
  }
  return status >> word && word != "0";
}

/// Starts the program again at addresses that are the same in every run, and with its symbols bound
/// once and not in each execution. A container may forbid the first, which only affects the replay
/// of a program that hashes the address of a global.
void restart_at_fixed_addresses(char** arguments) {
  if (std::getenv("LD_BIND_NOW") != nullptr && *std::getenv("LD_BIND_NOW") != '\0') return;
  personality(static_cast<unsigned>(personality(0xFFFFFFFF)) | ADDR_NO_RANDOMIZE);
  setenv("LD_BIND_NOW", "1", 1);
  checked(execv(program_path().c_str(), arguments), "execv");
}

void prepare_for_executions() {
  // Or glibc might give back the top of its heap, which the search for leaks reads.
  mallopt(M_TRIM_THRESHOLD, -1);
  void* const memory = mmap(
      reinterpret_cast<void*>(layout::heap), layout::stacks - layout::heap, PROT_READ | PROT_WRITE,
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (rlimit addresses{}; memory == MAP_FAILED && getrlimit(RLIMIT_AS, &addresses) == 0 &&
                          addresses.rlim_cur != RLIM_INFINITY) {
    throw std::runtime_error("ulimit -v allows " + std::to_string(addresses.rlim_cur >> 20) +
                             " MiB of addresses, but the checker reserves 76 GiB, most of which it "
                             "never uses. Lift that "
                             "limit, and use --memory instead");
  }
  checked(memory == MAP_FAILED ? -1 : 0, "reserving 76 GiB of addresses");
  madvise(memory, layout::stacks - layout::heap, MADV_NOHUGEPAGE);
  // Or the program's heap would depend on what kind of file its output goes to.
  static std::array<char, BUFSIZ> buffer;
  setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
  // libstdc++ fills these caches at their first use, on any thread and with no lock.
  const auto& letters = std::use_facet<std::ctype<char>>(std::locale::classic());
  char letter = letters.widen(' ');
  letters.narrow(&letter, &letter + 1, ' ', &letter);
  for (std::ostream* const stream : {&std::cout, &std::cerr, &std::clog}) stream->fill(letter);
  // The unwinder sets itself up by pthread_once, which must not be a step of only some executions.
  try {
    throw std::exception();
  } catch (const std::exception&) {
  }
}

std::vector<unsigned> processors_for(const Options& options) {
  cpu_set_t allowed{};
  checked(sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  // Beginning with the present one spreads out checks that run side by side.
  const auto present = static_cast<unsigned>(checked(sched_getcpu(), "sched_getcpu"));
  const unsigned jobs = options.replay      ? 1
                        : options.jobs != 0 ? options.jobs
                                            : static_cast<unsigned>(CPU_COUNT(&allowed));
  std::vector<unsigned> processors;
  for (unsigned cpu = present; processors.size() < jobs; cpu = (cpu + 1) % CPU_SETSIZE) {
    if (CPU_ISSET(cpu, &allowed)) processors.push_back(cpu);
  }
  return processors;
}

/// All executions together may have half the machine.
ExecutionLimits limits_for(const Options& options, std::size_t jobs) {
  constexpr std::uint64_t usual_mebibytes = 2048;
  const auto machine = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * getpagesize()) >> 20;
  return {options.seconds,
          options.memory != 0 ? options.memory : std::min(usual_mebibytes, machine / 2 / jobs)};
}

void prepare_launcher() {
  prepare_process();
  trap_instructions(*instructions);
}

int check_and_report(const Options& options, char** arguments, std::deque<Launcher>& launchers,
                     Shared<SystematicSearch>& search) {
  Report report(options, arguments, launchers.front());
  if (options.replay) return report.of_replay();
  Campaign campaign(options, launchers, search);
  const Verdict first = campaign.begin(may_be_a_tool());
  const Channel& shared = launchers.front().channel();
  if (may_be_a_tool() && shared.result.threads == 1 && !shared.result.child_has_threads &&
      shared.result.ending == Result::Ending::finished) {
    return WEXITSTATUS(shared.wait_status);
  }
  campaign.run(first);
  return report.of_campaign(campaign);
}

}  // namespace

void restart_as_threaded(char** arguments) {
  setenv(always_variable, "1", 1);
  execv(program_path().c_str(), arguments);
  std::perror("ctlpool-check: execv");
  _exit(2);
}

Channel* supervise(char** arguments) try {
  if (may_be_a_tool() && !may_start_threads()) return nullptr;
  const char* const text = std::getenv("CTLPOOL_CHECK");
  const Options options = parse_options(text != nullptr ? text : "");
  const bool replays_in_place = options.replay && is_debugged();
  if (!replays_in_place) restart_at_fixed_addresses(arguments);
  prepare_for_executions();
  require_modelled_openmp();
  instructions = new std::vector(uninstrumented_instructions());

  auto& launchers = *new std::deque<Launcher>;  // an execution goes on using its own
  const std::vector<unsigned> processors = processors_for(options);
  for (const unsigned processor : processors)
    launchers.emplace_back(processor, limits_for(options, processors.size()));
  if (replays_in_place) {
    launchers.front().load({.rules = options.rules, .keeps_output = true, .in_debugger = true},
                           *options.replay);
    prepare_launcher();
    return &launchers.front().channel();
  }
  Shared<SystematicSearch> search(std::size_t{3} << 30);
  for (Launcher& launcher : launchers) {
    if (launcher.start(prepare_launcher)) return &launcher.channel();
  }
  const int status = check_and_report(options, arguments, launchers, search);
  for (const Launcher& launcher : launchers) launcher.stop();
  _exit(status);
} catch (const std::exception& error) {
  std::cerr << "ctlpool-check: " << error.what() << '\n';
  _exit(2);
}

}  // namespace ctlpool::check
