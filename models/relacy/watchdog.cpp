// SPDX-License-Identifier: MIT
#include "watchdog.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>

#include "execution.hpp"

namespace ctlpool::model::detail {
namespace {

constexpr std::array watched_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPROF, SIGALRM};
constexpr unsigned wall_seconds_per_cpu_second = 20;

volatile std::sig_atomic_t out_of_time = 0;
std::terminate_handler callers_terminate = nullptr;

void on_signal(int signal) {
  if (signal == SIGPROF || signal == SIGALRM) {
    // The search stops by itself after this execution. A second signal means that it never ends.
    if (out_of_time == 0) {
      out_of_time = 1;
      alarm(wall_seconds_per_cpu_second);
    } else if (execution.current != no_thread) {
      fail("a thread loops or blocks outside ModelSync", execution.self().site);
    }
  } else if (execution.current != no_thread) {
    fail(signal == SIGABRT ? "the program aborted" : "the program crashed", execution.self().site);
  } else {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void on_terminate() {
  if (execution.current == no_thread) callers_terminate();
  fail("std::terminate was called, as by an uncaught exception", execution.self().site);
}

void arm(unsigned cpu_seconds) {
  const itimerval timer{.it_interval = {1, 0}, .it_value = {static_cast<time_t>(cpu_seconds), 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  alarm(cpu_seconds * wall_seconds_per_cpu_second);
}

}  // namespace

Watchdog::Watchdog(unsigned cpu_seconds) {
  out_of_time = 0;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_NODEFER;  // the handler leaves by longjmp, which unblocks nothing
  for (const int signal : watched_signals) sigaction(signal, &action, nullptr);
  callers_terminate = std::set_terminate(on_terminate);
  arm(cpu_seconds);
}

Watchdog::~Watchdog() {
  arm(0);
  std::set_terminate(callers_terminate);
  for (const int signal : watched_signals) std::signal(signal, SIG_DFL);
}

bool Watchdog::expired() { return out_of_time != 0; }

}  // namespace ctlpool::model::detail
