// SPDX-License-Identifier: MIT
// The kernel's timers, on the scheduler's clock. A timerfd is an eventfd to which that clock
// writes.
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "../calls/clocks.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "files.hpp"

namespace ctlpool::check {
namespace {

struct KernelTimer : Timer {
  clockid_t clock = CLOCK_MONOTONIC;

  [[nodiscard]] itimerspec setting() const {
    const Nanoseconds left =
        due == never ? 0 : std::max<Nanoseconds>(due - scheduler.local_time(), 1);
    return {timespec_of(interval), timespec_of(left)};
  }

  long set(const itimerspec& to, bool is_absolute, itimerspec* old) {
    const Nanoseconds next =
        is_absolute ? deadline_of(&to.it_value, clock) : deadline_in(&to.it_value);
    if (next == invalid_time || deadline_in(&to.it_interval) == invalid_time) return -EINVAL;
    if (old != nullptr) *old = setting();
    scheduler.set_timer(*this, duration_of(to.it_value) == 0 ? never : next,
                        duration_of(to.it_interval));
    return 0;
  }
};

struct FileTimer final : KernelTimer {
  int descriptor = -1;  ///< The runtime's own, which outlasts the program's.

  [[nodiscard]] bool has_rung() const {
    pollfd one{descriptor, POLLIN, 0};
    return poll(&one, 1, 0) != 0;
  }
  [[nodiscard]] bool is_heard() const override { return !has_rung(); }
  void ring(std::uint64_t times) override {
    eventfd_write(descriptor, times);
    note_kernel_change();
    scheduler.conflict_with_everything();
  }
};

struct SignalTimer final : KernelTimer {
  Signal signal{SIGALRM, SI_TIMER, {}};

  [[nodiscard]] bool is_heard() const override { return is_timer_heard(signal.number); }
  void ring(std::uint64_t /*times*/) override { send_timer_signal(signal); }
};

constinit SignalTimer alarm_timer;
constinit List<SignalTimer*> posix_timers;
constinit File timer_settings;

long call_timerfd_create(SystemCall& call) {
  SystemCall in_its_place{SYS_eventfd2, {0, call.at(1)}};
  const long result = make_inner_file(in_its_place);
  if (result < 0) return result;
  FileTimer* const timer = arena_new<FileTimer>();
  timer->clock = call.at<clockid_t>(0);
  timer->descriptor = fcntl(static_cast<int>(result), F_DUPFD_CLOEXEC, 512);
  file_of(static_cast<int>(result))->timer = timer;
  return result;
}

FileTimer* step_for_file_timer(const SystemCall& call) {
  step_for(call, file_of(call.at<int>(0)));
  File* const file = file_of(call.at<int>(0));
  if (file != nullptr) alter(*file);
  return file != nullptr ? static_cast<FileTimer*>(file->timer) : nullptr;
}

long call_timerfd_settime(SystemCall& call) {
  FileTimer* const timer = step_for_file_timer(call);
  if (timer == nullptr) return -EBADF;
  if (eventfd_t forgotten = 0; timer->has_rung()) eventfd_read(timer->descriptor, &forgotten);
  return timer->set(*call.at<const itimerspec*>(2), (call.at(1) & TFD_TIMER_ABSTIME) != 0,
                    call.at<itimerspec*>(3));
}

long call_timerfd_gettime(SystemCall& call) {
  const FileTimer* const timer = step_for_file_timer(call);
  if (timer == nullptr) return -EBADF;
  *call.at<itimerspec*>(1) = timer->setting();
  return 0;
}

void step_for_signal_timer(const SystemCall& call, const SignalTimer& timer) {
  step_for(call, &timer_settings);
  alter(timer_settings);
  if (!is_timer_heard(timer.signal.number))
    note_gap("A timer does not ring while it would end the program, with signal",
             timer.signal.number);
}

timespec timespec_from(const timeval& time) { return {time.tv_sec, time.tv_usec * 1000}; }
timeval timeval_from(const timespec& time) { return {time.tv_sec, time.tv_nsec / 1000}; }

long call_setitimer(SystemCall& call) {
  if (call.at<int>(0) != ITIMER_REAL) refuse(call, "its threads use no processor time");
  step_for_signal_timer(call, alarm_timer);
  const auto& to = *call.at<const itimerval*>(1);
  itimerspec old{};
  const long result =
      alarm_timer.set({timespec_from(to.it_interval), timespec_from(to.it_value)}, false, &old);
  if (call.at(2) != 0)
    *call.at<itimerval*>(2) = {timeval_from(old.it_interval), timeval_from(old.it_value)};
  return result;
}

[[maybe_unused]] long call_alarm(SystemCall& call) {
  step_for_signal_timer(call, alarm_timer);
  itimerspec old{};
  alarm_timer.set({{}, {call.at<unsigned>(0), 0}}, false, &old);
  return old.it_value.tv_sec + (old.it_value.tv_nsec != 0 ? 1 : 0);
}

long call_timer_create(SystemCall& call) {
  const auto* const event = call.at<const sigevent*>(1);
  if (event != nullptr && event->sigev_notify != SIGEV_SIGNAL)
    refuse(call, "it models only SIGEV_SIGNAL");
  step_for(call, &timer_settings);
  alter(timer_settings);
  SignalTimer* const timer = arena_new<SignalTimer>();
  timer->clock = call.at<clockid_t>(0);
  if (event != nullptr) timer->signal = {event->sigev_signo, SI_TIMER, event->sigev_value};
  *call.at<unsigned*>(2) = posix_timers.size();
  posix_timers.push_back(timer);
  return 0;
}

long use_posix_timer(SystemCall& call) {
  if (call.at<unsigned>(0) >= posix_timers.size()) return -EINVAL;
  SignalTimer& timer = *posix_timers[call.at<unsigned>(0)];
  step_for_signal_timer(call, timer);
  if (call.number == SYS_timer_delete) return timer.set({}, false, nullptr);
  if (call.number == SYS_timer_gettime) return *call.at<itimerspec*>(1) = timer.setting(), 0;
  return timer.set(*call.at<const itimerspec*>(2), (call.at(1) & TIMER_ABSTIME) != 0,
                   call.at<itimerspec*>(3));
}

constexpr std::array timer_table{
    MODELLED(timerfd_create, call_timerfd_create, nothing),
    MODELLED(timerfd_settime, call_timerfd_settime, descriptor),
    MODELLED(timerfd_gettime, call_timerfd_gettime, nothing),
    MODELLED(setitimer, call_setitimer, nothing),
    MODELLED(timer_create, call_timer_create, nothing),
    MODELLED(timer_settime, use_posix_timer, nothing),
    MODELLED(timer_gettime, use_posix_timer, nothing),
    MODELLED(timer_delete, use_posix_timer, nothing),
#ifdef __x86_64__
    MODELLED(alarm, call_alarm, nothing),
#endif
};

}  // namespace

constinit const std::span<const Modelled> timer_calls = timer_table;

}  // namespace ctlpool::check
