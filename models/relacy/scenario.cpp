// SPDX-License-Identifier: MIT
// The calls that only read or annotate the execution.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "execution.hpp"

namespace ctlpool::model {

using detail::execution;

void fail(std::string_view message, Site site) noexcept {
  if (execution.current != detail::no_thread) execution.fail(message, site);
  std::fprintf(stderr, "ctlpool::model: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

void note(const char* text, Site site) noexcept { execution.record(text, site); }

unsigned choose(unsigned count) noexcept {
  expect(count >= 1 && count <= 32, "choose() takes a count from 1 to 32");
  return execution.choose(count);
}

unsigned locks_held() noexcept { return execution.self().locks_held; }

unsigned workers_alive() noexcept {
  unsigned alive = 0;
  for (unsigned thread = 0; thread < execution.fiber_count; ++thread) {
    const detail::Fiber& fiber = execution.fibers[thread];
    if (fiber.name != nullptr) continue;
    execution.touch({.reads = execution.objects[fiber.handle].bit});
    if (!fiber.finished) ++alive;
  }
  return alive;
}

std::uint32_t peek_ctl_word() noexcept {
  expect(execution.ctl_word != nullptr, "peek_ctl_word() was called before a pool was made");
  execution.touch({.reads = execution.ctl_word->bit});
  return static_cast<std::uint32_t>(execution.ctl_word->value);
}

detail::TimePoint peek_clock() noexcept {
  return detail::TimePoint(std::chrono::nanoseconds(execution.peek_clock()));
}

void observe(Observer& observer) {
  const Untracked untracked;
  const auto add_to = [&](std::vector<Observer*>& list) {
    const bool is_new = std::find(list.begin(), list.end(), &observer) == list.end();
    if (is_new) list.push_back(&observer);
    return is_new;
  };
  if (add_to(execution.model_observers)) observer.begin_model();
  add_to(execution.observers);
  observer.begin_execution();
}

namespace detail {

void*& thread_slot() noexcept { return execution.self().slot; }
unsigned spin_rounds() noexcept { return execution.left.spin_rounds; }
void set_exploring(bool exploring) noexcept {
  execution.exploring = exploring;
  if (exploring) execution.record_end_of_set_up();
}

const char* swap_promise(const char* promise) noexcept {
  return std::exchange(execution.self().promise, promise);
}

/// The steps of futures and timers, and the names that go with them, are only for their followers.
static bool is_shown(const char* action) { return std::strchr(action, '.') == nullptr; }

void step(const char* action, std::uint64_t value, Site site) noexcept {
  if (execution.tracing() && is_shown(action)) execution.record_action(action, value, site);
  const Untracked untracked;
  for (Observer* observer : execution.observers) observer->step(execution.current, action, value);
}

std::uint64_t new_name(const char* kind) noexcept {
  const Untracked untracked;
  execution.kinds_named.emplace_back(kind);
  const auto& kinds = execution.kinds_named;
  return static_cast<std::uint64_t>(std::count(kinds.begin(), kinds.end(), kinds.back()));
}

void tell_name(const char* verb, const char* kind, std::uint64_t number) noexcept {
  const Untracked untracked;
  if (execution.tracing() && kind != std::string_view("future")) {
    execution.record(std::string(verb) + ' ' + kind + ' ' + std::to_string(number), {"", 0});
  }
  for (Observer* observer : execution.observers) {
    observer->name(execution.current, verb, kind, number);
  }
}

}  // namespace detail
}  // namespace ctlpool::model
