// SPDX-License-Identifier: MIT
// The calls that only read or annotate the execution.
#include <cstdio>
#include <cstdlib>

#include "execution.hpp"

namespace ctlpool::model {

using detail::execution;

void fail(std::string_view message, Site site) noexcept {
  if (execution.running != detail::no_thread) execution.fail(message, site);
  std::fprintf(stderr, "ctlpool::model: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

void note(const char* text, Site site) noexcept { execution.record(text, site); }

unsigned choose(unsigned count) noexcept {
  expect(count >= 1 && count <= 32, "choose() takes a count from 1 to 32");
  return execution.choose(~0U >> (32 - count));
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

void observe(Observer& observer) {
  const Untracked untracked;
  if (std::exchange(execution.model_observer, &observer) != &observer) observer.begin_model();
  execution.observer = &observer;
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

void step(const char* action, std::uint64_t value, Site site) noexcept {
  execution.record_action(action, value, site);
  if (execution.observer == nullptr) return;
  const Untracked untracked;
  execution.observer->step(execution.running, action, value);
}

}  // namespace detail
}  // namespace ctlpool::model
