// SPDX-License-Identifier: MIT
#include "launcher.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "../calls/process.hpp"
#include "shared_memory.hpp"

namespace ctlpool::check {
namespace {

constexpr timespec between_looks{0, 100'000'000};
constexpr unsigned looks_for_a_stall = 15;
constexpr int cpu_seconds_for_a_stall = 5;
/// However short the search's budget, an execution of few steps may take this long.
constexpr double least_patience = 20;
constexpr unsigned most_choices_written = 2000;

/// Neither a busy machine nor a stopped process puts a thread in this state.
bool is_asleep(pid_t process, pid_t thread) {
  std::ifstream file("/proc/" + std::to_string(process) + "/task/" + std::to_string(thread) +
                     "/stat");
  std::string line;
  std::getline(file, line);
  const std::size_t name_end = line.rfind(") ");
  return name_end != std::string::npos && line[name_end + 2] == 'S';
}

std::uint64_t mebibytes_of(pid_t process) {
  std::uint64_t pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> pages;
  return pages * static_cast<std::uint64_t>(getpagesize()) >> 20;
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

Launcher::Launcher(unsigned processor, ExecutionLimits limits)
    : processor_(processor),
      limits_(limits),
      channel_(static_cast<Channel*>(map_shared(sizeof(Channel)))) {
  channel_->output_files = {output.descriptor(), errors.descriptor()};
}

void Launcher::move_here() const {
  cpu_set_t one{};
  CPU_SET(processor_, &one);
  checked(sched_setaffinity(0, sizeof one, &one), "sched_setaffinity");
}

bool Launcher::start(void (*prepare)()) {
  forker_ = checked(fork(), "fork");
  if (forker_ != 0) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // for the holders of snapshots
  move_here();
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = checked(open("/dev/null", O_RDWR), "open /dev/null");
  std::array<int, 3> real_streams{};
  for (int file = 0; int& kept : real_streams) {
    kept = fcntl(file, F_DUPFD_CLOEXEC, 512);
    dup2(nothing, file++);
  }
  close(nothing);
  prepare();

  fork_executions();
  channel_->process = getpid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (channel_->plan.is_live) {
    for (int file = 0; const int kept : real_streams) dup2(kept, file++);
  } else if (channel_->plan.keeps_output) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(errors.descriptor(), STDERR_FILENO);
  }
  return true;
}

void Launcher::fork_executions() {
  while (true) {
    channel_->to_launcher.take();
    const pid_t child = checked(fork(), "fork");
    if (child == 0) return;
    checked(waitpid(child, &channel_->wait_status, 0), "waitpid");
    while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
    channel_->process = 0;
    channel_->ended = true;
    channel_->to_supervisor.pass();
  }
}

void Launcher::stop() const {
  kill(forker_, SIGKILL);
  waitpid(forker_, nullptr, 0);
}

void Launcher::load(const Plan& plan, const Script& script) {
  Channel& shared = *channel_;
  shared.plan = plan;
  shared.plan.stays = plan.stays && may_stay_ && !std::exchange(lacks_fibers_, false);
  shared.plan.racy_site_count = static_cast<unsigned>(script.racy_sites.size());
  shared.plan.forbidden_leak = script.forbidden_leak;
  shared.plan.is_graph = script.of_graph.has_value();
  shared.plan.loops = script.of_graph.value_or(LoopSites{});
  if (plan.makes_profile) shared.profile = {};
  if (script.sample) {
    shared.plan.mode = Plan::Mode::sample;
    shared.plan.seed = script.sample->seed;
    shared.plan.expected_points = script.sample->expected_points;
    shared.plan.unlocks_matter = script.sample->unlocks_matter;
  } else {
    shared.plan.script_size = static_cast<unsigned>(script.choices.size());
    std::copy(script.choices.begin(), script.choices.end(), shared.script.begin());
    if (plan.mode == Plan::Mode::imitate) {
      std::sort(shared.script.begin(), shared.script.begin() + shared.plan.script_size,
                [](const Choice& one, const Choice& other) { return one.anchor < other.anchor; });
    }
  }
  std::copy(script.racy_sites.begin(), script.racy_sites.end(), shared.racy_sites.begin());
  shared.result = {};
  shared.waits_for_child = false;
}

void Launcher::wake_or_fork() {
  Channel& shared = *channel_;
  shared.wait_status = 0;
  if (has_resident_ && shared.plan.stays) return shared.to_execution.pass();
  if (has_resident_) {
    if (const pid_t process = shared.process) kill(process, SIGKILL);
    shared.to_supervisor.take();
    shared.wait_status = 0;
  }
  ++processes;
  shared.ended = false;
  shared.to_launcher.pass();
}

Verdict Launcher::run(const std::atomic<bool>* interrupt) {
  Channel& shared = *channel_;
  wake_or_fork();
  Watch watch;
  bool interrupted = false;
  // One that has been killed may first have come to rest.
  while (!shared.to_supervisor.take_within(between_looks) || (interrupted && !shared.ended)) {
    if (waitpid(forker_, nullptr, WNOHANG) != 0)
      throw std::runtime_error("the process that starts executions has died");
    if (const pid_t process = shared.process; process != 0 && interrupt != nullptr && *interrupt) {
      kill(process, SIGKILL);
      interrupted = true;
    } else {
      look_for_stall(watch);
    }
  }
  has_resident_ = !shared.ended;
  if (interrupted) return {Verdict::Kind::interrupted};
  const Result::Ending ending = shared.result.ending;
  if (ending == Result::Ending::needs_own_process) stop_staying();
  lacks_fibers_ = ending == Result::Ending::needs_fibers;
  if (lacks_fibers_ || ending == Result::Ending::needs_own_process) return {Verdict::Kind::cut_off};
  return verdict(watch);
}

void Launcher::look_for_stall(Watch& watch) const {
  const pid_t process = channel_->process;
  const pid_t thread = channel_->running_thread;
  if (process == 0) return;
  if (!watch.stall.empty()) {  // it may have blocked the signal
    if (++watch.looks_since_stall > looks_for_a_stall) kill(process, SIGKILL);
    return;
  }
  if (!watch.cpu_seconds_at_first) watch.cpu_seconds_at_first = cpu_seconds_of(process);
  const double cpu_seconds = cpu_seconds_of(process) - *watch.cpu_seconds_at_first;
  const std::uint64_t steps = channel_->result.steps;
  const bool waits_for_child = channel_->waits_for_child;
  if (std::exchange(watch.steps, steps) != steps || waits_for_child) {
    watch.looks_asleep = 0;
    watch.cpu_seconds = cpu_seconds;
  }
  watch.looks_asleep = is_asleep(process, thread) ? watch.looks_asleep + 1 : 0;
  if (waits_for_child || watch.looks_asleep != 0)
    watch.seconds_asleep += static_cast<double>(between_looks.tv_nsec) / 1e9;
  output.drop_middle();
  errors.drop_middle();
  const double patience =
      std::max(2 * limits_.seconds, steps > long_execution ? 0 : least_patience);
  if (mebibytes_of(process) > limits_.mebibytes) {
    watch.stall = "a limit was passed: an execution used more than " +
                  std::to_string(limits_.mebibytes) + " MiB of memory; --memory raises that";
  } else if (cpu_seconds + watch.seconds_asleep > patience) {
    watch.is_too_long = true;
    watch.stall = "an execution had not ended after " + std::to_string(steps) +
                  " steps and twice the time of --seconds";
  } else if (watch.looks_asleep > looks_for_a_stall) {
    watch.stall = "a thread blocks in a call that the checker cannot control";
  } else if (cpu_seconds - watch.cpu_seconds > cpu_seconds_for_a_stall) {
    watch.stall = "a thread ran for " + std::to_string(cpu_seconds_for_a_stall) +
                  " seconds and did nothing that the checker can see";
  }
  if (!watch.stall.empty()) tgkill(process, thread, stall_signal);
}

Verdict Launcher::verdict(const Watch& watch) const {
  using enum Verdict::Kind;
  const Result& result = channel_->result;
  const int status = channel_->wait_status;
  if (!watch.stall.empty()) return {watch.is_too_long ? too_long : cannot_check, "", watch.stall};
  if (result.ending == Result::Ending::blocked) return {blocked};
  if (result.child_has_threads)
    return {cannot_check, "",
            "a process that the program forked starts threads: it follows one process"};
  if (result.ending == Result::Ending::cannot_check)
    return {cannot_check, "", channel_->message.data()};
  if (result.ending == Result::Ending::script_misfit ||
      (channel_->plan.mode == Plan::Mode::replay &&
       result.notes.followed != channel_->plan.script_size)) {
    return {script_misfit};
  }
  if (result.ending == Result::Ending::bug) return {bug, result.promise, channel_->message.data()};
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGKILL)
      return {cannot_check, "", "an execution was killed, perhaps for want of memory"};
    if (WTERMSIG(status) == SIGABRT) return {bug, "NoCrash", "the program aborted"};
    return {bug, "NoCrash", std::string("the program crashed: ") + strsignal(WTERMSIG(status))};
  }
  if (WEXITSTATUS(status) != 0) {
    return {bug, "ExitsWithZero", "the program exited with " + std::to_string(WEXITSTATUS(status))};
  }
  if (result.ending == Result::Ending::finished) return {};
  return {cannot_check, "", "the process ended in a way that the checker cannot follow"};
}

Script Launcher::script() const {
  const Channel& shared = *channel_;
  const Plan& plan = shared.plan;
  Script script{{shared.choices.begin(), shared.choices.begin() + shared.result.notes.choice_count},
                {shared.racy_sites.begin(), shared.racy_sites.begin() + plan.racy_site_count},
                plan.forbidden_leak};
  if (plan.mode == Plan::Mode::sample && plan.weights.objects == 0 &&
      script.choices.size() > most_choices_written)
    script.sample = {plan.seed, plan.expected_points, plan.unlocks_matter};
  if (plan.is_graph) script.of_graph = plan.loops;
  return script;
}

}  // namespace ctlpool::check
