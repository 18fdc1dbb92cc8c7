// SPDX-License-Identifier: MIT
// The calls that wait for a file. The real call is made only once it will not block.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "../calls/clocks.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "files.hpp"

namespace ctlpool::check {
namespace {

bool has_events(int descriptor, short events) {
  pollfd one{descriptor, events, 0};
  return poll(&one, 1, 0) != 0;
}

struct Patience {
  Nanoseconds deadline = never;
  OnSignal on_signal = OnSignal::fails;
  const SignalSet* mask = nullptr;  ///< For as long as the call lasts.
};

/// Waits until `is_ready()`, which asks the kernel. `each_file(visit)` names what it asks about.
template <class IsReady, class EachFile>
Wake await_ready(const SystemCall& call, Patience patience, const IsReady& is_ready,
                 const EachFile& each_file) {
  act_if_cancelled();
  bool is_outer = false;
  each_file([&](File& file) { is_outer = is_outer || file.kind == File::Kind::outer; });
  std::uint64_t asked_at = kernel_changes();
  bool was_ready = is_ready();
  if (!was_ready && is_outer && patience.deadline > self->time) {
    if (scheduler.live_threads().size() != 1)
      refuse(call, "it does not see what comes from outside, or when");
    constexpr unsigned microseconds = 100;
    const WaitForChild waiting;
    for (Nanoseconds time = self->time; !was_ready && time < patience.deadline;
         time += Nanoseconds{1000} * microseconds) {
      usleep(microseconds);
      was_ready = is_ready();
    }
  }
  const auto is_met = [&] {
    if (std::exchange(asked_at, kernel_changes()) != kernel_changes()) was_ready = is_ready();
    return was_ready;
  };
  const SignalSet blocked = self->blocked;
  if (patience.mask != nullptr) self->blocked = *patience.mask;
  Wake wake = Wake::met;
  while (!is_met()) {
    // A timer may ring early, as a time-out may fire.
    const Nanoseconds soonest = std::min(patience.deadline, scheduler.next_timer());
    each_file([](File& file) { scheduler.note_reading(file.cause); });
    Wait wait{.what = "waits for a descriptor",
              .deadline = soonest,
              .on_signal = patience.on_signal,
              .is_cancellation_point = true};
    wake = scheduler.await({.preemptible = false}, wait, is_met);
    if (wake != Wake::timed_out || soonest == patience.deadline) break;
    scheduler.catch_up();
    wake = Wake::met;
  }
  self->blocked = blocked;
  if (!scheduler.is_alone()) each_file([](File& file) { scheduler.depend_on(file.cause); });
  return wake;
}

enum class Direction : std::uint8_t { in, out };

long make_without_blocking(const SystemCall& call, int flags) {
  fcntl(call.at<int>(0), F_SETFL, flags | O_NONBLOCK);
  const long result = call.make();
  fcntl(call.at<int>(0), F_SETFL, flags);
  return result;
}

Nanoseconds socket_deadline(int descriptor, Direction direction) {
  timeval time{};
  socklen_t size = sizeof time;
  getsockopt(descriptor, SOL_SOCKET, direction == Direction::in ? SO_RCVTIMEO : SO_SNDTIMEO, &time,
             &size);
  const timespec duration{time.tv_sec, time.tv_usec * 1000};
  return duration_of(duration) == 0 ? never : deadline_in(&duration);
}

/// A call that waits holds on to its file, even if another thread closes the descriptor.
class HeldFile {
 public:
  explicit HeldFile(int original) : descriptor(fcntl(original, F_DUPFD_CLOEXEC, 512)) {}
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile() { close(descriptor); }

  const int descriptor;
};

long transfer_once(SystemCall call, File& file, Direction direction, bool may_wait) {
  const int flags = fcntl(call.at<int>(0), F_GETFL);
  may_wait = may_wait && (flags & O_NONBLOCK) == 0;
  long result = make_without_blocking(call, flags);
  if (result != -EAGAIN || !may_wait) return result;
  const HeldFile held(call.at<int>(0));
  call.arguments[0] = held.descriptor;
  const Patience patience{socket_deadline(held.descriptor, direction),
                          OnSignal::fails_unless_restarted};
  const short events = direction == Direction::in ? POLLIN : POLLOUT;
  while (result == -EAGAIN) {
    const Wake wake = await_ready(
        call, patience, [&] { return has_events(held.descriptor, events); },
        [&](const auto& visit) { visit(file); });
    if (wake != Wake::met) return wake == Wake::interrupted ? -EINTR : -EAGAIN;
    result = make_without_blocking(call, flags);
  }
  return result;
}

/// With `is_whole`, the second and third arguments are a buffer, all of which is to be moved.
long transfer(SystemCall& call, Direction direction, int flags, bool is_whole) {
  step_for(call, file_of(call.at<int>(0)));
  File* const file = file_of(call.at<int>(0));
  if (file == nullptr || file->kind == File::Kind::output) return call.make();
  act_if_cancelled();
  if (file->kind == File::Kind::device && direction == Direction::in)
    note_entropy("read() of a device");
  for (long moved = 0;;) {
    const long result = file->kind == File::Kind::stored
                            ? call.make()
                            : transfer_once(call, *file, direction, (flags & MSG_DONTWAIT) == 0);
    if (direction == Direction::in || result <= 0) observe(*file);
    if (result > 0) alter(*file, direction == Direction::out);
    if (result == -EPIPE && (flags & MSG_NOSIGNAL) == 0) {
      send_signal(self, {SIGPIPE, SI_USER, {}});
      handle_signals();
    }
    if (result <= 0) return moved != 0 ? moved : result;
    moved += result;
    if (!is_whole || file->kind == File::Kind::stored || result == call.at(2)) return moved;
    call.arguments[1] += result;
    call.arguments[2] -= result;
  }
}

long call_read(SystemCall& call) { return transfer(call, Direction::in, 0, false); }
long call_write(SystemCall& call) { return transfer(call, Direction::out, 0, true); }
long call_writev(SystemCall& call) { return transfer(call, Direction::out, 0, false); }
long call_recvfrom(SystemCall& call) {
  return transfer(call, Direction::in, call.at<int>(3), (call.at(3) & MSG_WAITALL) != 0);
}
long call_sendto(SystemCall& call) { return transfer(call, Direction::out, call.at<int>(3), true); }
long call_recvmsg(SystemCall& call) {
  return transfer(call, Direction::in, call.at<int>(2), false);
}
long call_sendmsg(SystemCall& call) {
  return transfer(call, Direction::out, call.at<int>(2), false);
}

Nanoseconds deadline_in_milliseconds(int milliseconds) {
  return milliseconds < 0 ? never : scheduler.deadline_after(Nanoseconds{milliseconds} * 1'000'000);
}

/// `ask()` makes the call with no time to wait.
template <class IsReady, class EachFile, class Ask>
long await_events(const SystemCall& call, Patience patience, const IsReady& is_ready,
                  const EachFile& each_file, const Ask& ask) {
  if (patience.deadline == invalid_time) return -EINVAL;
  step_for(call, nullptr);
  if (await_ready(call, patience, is_ready, each_file) == Wake::interrupted) return -EINTR;
  const long result = ask();
  if (result > 0) each_file(observe);
  return result == -1 ? -errno : result;
}

long poll_files(const SystemCall& call, Patience patience) {
  const std::span files(call.at<pollfd*>(0), call.at<std::size_t>(1));
  const auto ask = [&] { return poll(files.data(), files.size(), 0); };
  const auto each_file = [&](const auto& visit) {
    for (const pollfd& one : files) {
      if (File* const file = file_of(one.fd)) visit(*file);
    }
  };
  return await_events(
      call, patience, [&] { return ask() != 0; }, each_file, ask);
}
long call_ppoll(SystemCall& call) {
  return poll_files(call, {.deadline = deadline_in(call.at<const timespec*>(2)),
                           .mask = call.at<const SignalSet*>(3)});
}
[[maybe_unused]] long call_poll(SystemCall& call) {
  return poll_files(call, {deadline_in_milliseconds(call.at<int>(2))});
}

/// glibc's select comes here too.
long call_pselect(SystemCall& call) {
  const int count = std::clamp(call.at<int>(0), 0, FD_SETSIZE);
  const std::size_t bytes = (static_cast<std::size_t>(count) + 63) / 64 * 8;
  std::array<fd_set, 3> sets{};
  const auto ask = [&] {
    for (unsigned set = 0; set < sets.size(); ++set) {
      if (call.at(set + 1) != 0)
        std::copy_n(call.at<const char*>(set + 1), bytes, reinterpret_cast<char*>(&sets[set]));
    }
    timeval none{};
    return select(count, &sets[0], &sets[1], &sets[2], &none);
  };
  const auto each_file = [&](const auto& visit) {
    for (int descriptor = 0; descriptor < count; ++descriptor) {
      const auto has = [&](unsigned set) {
        return call.at(set) != 0 && FD_ISSET(descriptor, call.at<fd_set*>(set));
      };
      File* const file = has(1) || has(2) || has(3) ? file_of(descriptor) : nullptr;
      if (file != nullptr) visit(*file);
    }
  };
  auto* const time = call.at<timespec*>(4);
  const auto* const mask = call.at<const SignalSet* const*>(5);
  const Patience patience{.deadline = deadline_in(time), .mask = mask != nullptr ? *mask : nullptr};
  const long result = await_events(
      call, patience, [&] { return ask() != 0; }, each_file, ask);
  for (unsigned set = 0; set < sets.size() && result >= 0; ++set) {
    if (call.at(set + 1) != 0)
      std::copy_n(reinterpret_cast<const char*>(&sets[set]), bytes, call.at<char*>(set + 1));
  }
  if (time != nullptr && patience.deadline >= 0 && patience.deadline != never)
    *time = timespec_of(std::max<Nanoseconds>(patience.deadline - scheduler.local_time(), 0));
  return result;
}

long call_epoll_ctl(SystemCall& call) {
  step_for(call, file_of(call.at<int>(0)));
  File* const epoll = file_of(call.at<int>(0));
  File* const file = file_of(call.at<int>(2));
  const long result = call.make();
  if (result != 0) return result;
  if (std::count(epoll->watched.begin(), epoll->watched.end(), file) == 0) {
    epoll->watched.push_back(file);
    file->watchers.push_back(epoll);
  }
  if (!scheduler.is_alone()) scheduler.depend_on(file->cause);
  alter(*epoll);
  return 0;
}

long await_epoll(SystemCall& call, Nanoseconds deadline, const SignalSet* mask) {
  const int descriptor = call.at<int>(0);
  const auto each_file = [&](const auto& visit) {
    File* const epoll = file_of(descriptor);
    if (epoll == nullptr) return;
    visit(*epoll);
    for (File* const file : epoll->watched) visit(*file);
  };
  const auto ask = [&] {
    const int events = epoll_wait(descriptor, call.at<epoll_event*>(1), call.at<int>(2), 0);
    if (events > 0) alter(*file_of(descriptor), false);
    return events;
  };
  return await_events(
      call, {.deadline = deadline, .mask = mask}, [&] { return has_events(descriptor, POLLIN); },
      each_file, ask);
}
long call_epoll_pwait(SystemCall& call) {
  return await_epoll(call, deadline_in_milliseconds(call.at<int>(3)), call.at<const SignalSet*>(4));
}
long call_epoll_pwait2(SystemCall& call) {
  return await_epoll(call, deadline_in(call.at<const timespec*>(3)), call.at<const SignalSet*>(4));
}
[[maybe_unused]] long call_epoll_wait(SystemCall& call) {
  return await_epoll(call, deadline_in_milliseconds(call.at<int>(3)), nullptr);
}

constexpr std::array readiness_table{
    MODELLED(read, call_read, descriptor),
    MODELLED(readv, call_read, descriptor),
    MODELLED(write, call_write, output),
    MODELLED(writev, call_writev, output),
    MODELLED(recvfrom, call_recvfrom, descriptor),
    MODELLED(sendto, call_sendto, descriptor),
    MODELLED(recvmsg, call_recvmsg, descriptor),
    MODELLED(sendmsg, call_sendmsg, descriptor),
    MODELLED(ppoll, call_ppoll, nothing),
    MODELLED(epoll_ctl, call_epoll_ctl, descriptor),
    MODELLED(epoll_pwait, call_epoll_pwait, descriptor),
    Modelled{441, "epoll_pwait2", call_epoll_pwait2, Reach::descriptor},  // new in Linux 5.11
    MODELLED(pselect6, call_pselect, nothing),
#ifdef __x86_64__
    MODELLED(poll, call_poll, nothing),
    MODELLED(epoll_wait, call_epoll_wait, descriptor),
#endif
};

}  // namespace

constinit const std::span<const Modelled> readiness_calls = readiness_table;

}  // namespace ctlpool::check
