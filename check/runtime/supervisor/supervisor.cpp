// SPDX-License-Identifier: MIT
#include "supervisor.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <locale>

#include "../execution/arena.hpp"
#include "campaign.hpp"
#include "report.hpp"

namespace ctlpool::check {
namespace {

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
  void* const memory = mmap(
      reinterpret_cast<void*>(layout::heap), layout::stacks - layout::heap, PROT_READ | PROT_WRITE,
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "reserving 73 GiB of addresses");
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

int check_and_report(const Options& options, char** arguments, std::deque<Launcher>& launchers) {
  Report report(options, arguments, launchers.front());
  if (options.replay) return report.of_replay();
  Campaign campaign(options, launchers);
  campaign.run();
  return report.of_campaign(campaign);
}

}  // namespace

Channel& supervise(char** arguments) try {
  const char* const text = std::getenv("CTLPOOL_CHECK");
  const Options options = parse_options(text != nullptr ? text : "");
  const bool replays_in_place = options.replay && is_debugged();
  if (!replays_in_place) restart_at_fixed_addresses(arguments);
  prepare_for_executions();

  auto& launchers = *new std::deque<Launcher>;  // an execution goes on using its own
  for (const unsigned processor : processors_for(options)) launchers.emplace_back(processor);
  if (replays_in_place) {
    launchers.front().load({.rules = options.rules, .keeps_output = true, .in_debugger = true},
                           *options.replay);
    return launchers.front().channel();
  }
  for (Launcher& launcher : launchers) {
    if (launcher.start()) return launcher.channel();
  }
  const int status = check_and_report(options, arguments, launchers);
  for (const Launcher& launcher : launchers) launcher.stop();
  _exit(status);
} catch (const std::exception& error) {
  std::cerr << "ctlpool-check: " << error.what() << '\n';
  _exit(2);
}

}  // namespace ctlpool::check
