// SPDX-License-Identifier: MIT
#include "launcher.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "../calls/process.hpp"

namespace ctlpool::check {
namespace {

constexpr timespec between_looks{0, 100'000'000};
constexpr unsigned looks_for_a_stall = 15;
constexpr int cpu_seconds_for_a_stall = 5;

/// Neither a busy machine nor a stopped process puts a thread in this state.
bool is_asleep(pid_t process, pid_t thread) {
  std::ifstream file("/proc/" + std::to_string(process) + "/task/" + std::to_string(thread) +
                     "/stat");
  std::string line;
  std::getline(file, line);
  const std::size_t name_end = line.rfind(") ");
  return name_end != std::string::npos && line[name_end + 2] == 'S';
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

Launcher::Launcher(unsigned processor) : processor_(processor) {
  void* const memory = mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  channel_ = static_cast<Channel*>(memory);  // all zero, and untouched until it is needed
}

void Launcher::move_here() const {
  cpu_set_t one{};
  CPU_SET(processor_, &one);
  checked(sched_setaffinity(0, sizeof one, &one), "sched_setaffinity");
}

bool Launcher::start() {
  forker_ = checked(fork(), "fork");
  if (forker_ != 0) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  move_here();
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = checked(open("/dev/null", O_RDWR), "open /dev/null");
  for (const int file : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, file);
  close(nothing);

  fork_executions();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (channel_->plan.keeps_output) {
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
    channel_->process = child;
    checked(waitpid(child, &channel_->wait_status, 0), "waitpid");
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
  shared.plan.script_size = static_cast<unsigned>(script.choices.size());
  shared.plan.racy_site_count = static_cast<unsigned>(script.racy_sites.size());
  std::copy(script.choices.begin(), script.choices.end(), shared.script.begin());
  std::copy(script.racy_sites.begin(), script.racy_sites.end(), shared.racy_sites.begin());
  shared.result = {};
}

Verdict Launcher::run(SystematicSearch* search, const std::atomic<bool>* interrupt) {
  Channel& shared = *channel_;
  if (search != nullptr) {
    shared.next_question = search->next_question();
    shared.next_preemption = search->next_preemption();
  }
  shared.ended = false;
  shared.to_launcher.pass();
  Watch watch;
  bool interrupted = false;
  while (true) {
    if (shared.to_supervisor.take_within(between_looks)) {
      if (shared.ended) break;
      if (search != nullptr) answer(*search);
    } else if (waitpid(forker_, nullptr, WNOHANG) != 0) {
      throw std::runtime_error("the process that starts executions has died");
    } else if (const pid_t process = shared.process;
               process != 0 && interrupt != nullptr && *interrupt) {
      kill(process, SIGKILL);
      interrupted = true;
    } else {
      look_for_stall(watch);
    }
  }
  return interrupted ? Verdict{Verdict::Kind::interrupted} : verdict(watch);
}

void Launcher::answer(SystematicSearch& search) {
  Channel& shared = *channel_;
  shared.answer = search.decide(shared.question, shared.segment);
  shared.next_question = search.next_question();
  shared.next_preemption = search.next_preemption();
  shared.to_execution.pass();
}

void Launcher::look_for_stall(Watch& watch) const {
  const pid_t process = channel_->process;
  const pid_t thread = channel_->running_thread;
  if (process == 0) return;
  if (!watch.stall.empty()) {  // it may have blocked the signal
    if (++watch.looks_since_stall > looks_for_a_stall) kill(process, SIGKILL);
    return;
  }
  const double cpu_seconds = cpu_seconds_of(process);
  if (channel_->result.steps != watch.steps) watch = {channel_->result.steps, 0, cpu_seconds};
  watch.looks_asleep = is_asleep(process, thread) ? watch.looks_asleep + 1 : 0;
  if (watch.looks_asleep > looks_for_a_stall) {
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
  if (!watch.stall.empty()) return {cannot_check, "", watch.stall};
  if (result.ending == Result::Ending::cannot_check)
    return {cannot_check, "", channel_->message.data()};
  if (result.ending == Result::Ending::script_misfit ||
      (channel_->plan.mode == Plan::Mode::replay &&
       result.followed != channel_->plan.script_size)) {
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
  return {{shared.choices.begin(), shared.choices.begin() + shared.result.choice_count},
          {shared.racy_sites.begin(), shared.racy_sites.begin() + shared.plan.racy_site_count},
          shared.result.event_count};
}

}  // namespace ctlpool::check
