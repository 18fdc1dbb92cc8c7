// SPDX-License-Identifier: MIT
// What a scenario is written with: threads that race, waits, and expectations.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>

#include "calls.hpp"

namespace ctlpool::model {

/// Ends the execution. A message of the form "Name: why" names the broken promise.
[[noreturn]] void fail(std::string_view message, Site site = {}) noexcept;

inline void expect(bool holds, const char* message, Site site = {}) noexcept {
  if (!holds) fail(message, site);
}

/// Adds a line to this thread's column in a counterexample.
void note(const char* text, Site site = {}) noexcept;

/// Every number below `count` is tried.
[[nodiscard]] unsigned choose(unsigned count) noexcept;

/// Waits until no other thread can run. It orders no memory access.
void settle(Site site = {}) noexcept;

/// Moves the clock on. Waits that have become due time out, whatever the budget.
void advance_clock(std::chrono::nanoseconds by, Site site = {}) noexcept;

/// How many mutexes the calling thread holds.
[[nodiscard]] unsigned locks_held() noexcept;

/// How many workers have started and not ended. For an expectation only: the search cannot branch
/// on it.
[[nodiscard]] unsigned workers_alive() noexcept;

/// The newest ctl word of the pool built last. For an expectation only, too.
[[nodiscard]] std::uint32_t peek_ctl_word() noexcept;

/// The clock, with no step taken to read it. For an expectation only, too.
[[nodiscard]] detail::TimePoint peek_clock() noexcept;

/// Runs `prepare` and then settles, on one fixed schedule and with no fault.
template <class Prepare>
void set_up(Prepare prepare, Site site = {}) {
  detail::set_exploring(false);
  prepare();
  settle(site);
  detail::set_exploring(true);
}

/// Settles, and leaves the rest of the scenario to one fixed schedule with no fault.
inline void wind_down(Site site = {}) noexcept {
  settle(site);
  detail::set_exploring(false);
}

/// Runs `body`, and lays a deadlock or data race of this thread in it to `promise`.
template <class Body>
void relying_on(const char* promise, Body body) {
  const char* const outer = detail::swap_promise(promise);
  body();
  detail::swap_promise(outer);
}

/// One thread of a race. `name` heads its column.
template <class Body>
class Actor {
 public:
  Actor(const char* name, Body body, Site site = {})
      : name_(name), body_(std::move(body)), site_(site) {}

  void start() noexcept {
    const auto entry = [](void* self) { static_cast<Actor*>(self)->body_(); };
    detail::start(thread_, entry, this, name_, site_);
  }
  void join() noexcept { detail::join(thread_, site_); }

 private:
  const char* name_;
  Body body_;
  Site site_;
  detail::Object thread_{detail::Object::Kind::thread, site_};
};

namespace detail {
/// Blocks once for all of the caller's actors, where a join of each would add schedules.
void await_actors() noexcept;
}  // namespace detail

/// Runs the actors side by side, and returns when all have ended.
template <class... Bodies>
void race(Actor<Bodies>&&... actors) {
  (actors.start(), ...);
  detail::await_actors();
  (actors.join(), ...);
}

/// Closed until open() is called. A wait for a gate that nobody opens is reported as a deadlock.
class Gate {
 public:
  explicit Gate(Site site = {}) noexcept : gate_(detail::Object::Kind::gate, site) {}
  void open(Site site = {}) noexcept;
  void wait(Site site = {}) const noexcept;

 private:
  detail::Object gate_;
};

}  // namespace ctlpool::model
