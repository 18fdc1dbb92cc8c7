// SPDX-License-Identifier: MIT
// A callable on its way into a pool. It is moved only once it has been accepted, straight into
// its cell: a refusal leaves it with the caller, and nothing ever has to be taken back out.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "../core/time.hpp"
#include "task.hpp"

namespace ctlpool::detail {

[[nodiscard]] constexpr std::uint64_t ticks(TimePoint time) noexcept {
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count());
}

/// A source is called at most once, as `source(slot)`, to move its callable into the empty `slot`,
/// and cannot fail. This one stands for any other, so that the slow paths are compiled only once.
class TaskSource {
 public:
  template <class Source>
  TaskSource(const Source& source) noexcept
      : source_(&source), call_([](const void* from, Task& slot) noexcept {
          (*static_cast<const Source*>(from))(slot);
        }) {
    static_assert(std::is_nothrow_invocable_v<const Source&, Task&>);
  }

  void operator()(Task& slot) const noexcept { call_(source_, slot); }

 private:
  const void* source_;
  void (*call_)(const void* source, Task& slot) noexcept;
};

template <class Body>
struct InlineSource {
  Body& body;
  void operator()(Task& slot) const noexcept { TaskAccess::emplace(slot, body); }
};

struct MovingSource {
  Task& task;
  void operator()(Task& slot) const noexcept { slot = std::move(task); }
};

struct StampingSource {
  TaskSource source;
  TimePoint now;
  void operator()(Task& slot) const noexcept {
    source(slot);
    TaskAccess::stamp(slot, ticks(now));
  }
};

template <class F>
inline constexpr bool is_movable_from = std::is_same_v<F, std::decay_t<F>>;

/// Allocates the box now, while failure is harmless, and moves `body` into it on acceptance.
template <class Body, class Use>
auto with_boxing_source(Body& body, Use use) {
  auto box = std::make_unique<std::optional<Body>>();
  auto fill = [&](Task& slot) noexcept {
    if (const std::exception_ptr error = capture([&] { box->emplace(std::move(body)); })) {
      slot = [error] { std::rethrow_exception(error); };  // too late to refuse: the task fails
    } else {
      slot = [full = std::move(box)](const StopToken& token) { (void)call_once(**full, token); };
    }
  };
  return use(TaskSource(fill));
}

template <class Use>
auto with_task_source(Task& task, Use use) {
  // A future answers to the pool that made it. To any other admission this is a plain callable.
  if (TaskAccess::tracked(task) != nullptr) return with_boxing_source(task, use);
  return use(MovingSource{task});
}

enum class OnRefusal : std::uint8_t { may_consume, leave_intact };

/// Returns `use(source)`, for a source of `body`.
template <OnRefusal Mode, class F, class Use>
auto with_source(F&& body, Use use) {
  using Body = std::decay_t<F>;
  require_callable<Body>(body);
  if constexpr (std::is_same_v<F, Task>) {
    return with_task_source(body, use);
  } else if constexpr (is_movable_from<F> && fits_inline<Body>) {
    return use(InlineSource<Body>{body});
  } else if constexpr (is_movable_from<F> && Mode == OnRefusal::leave_intact) {
    return with_boxing_source(body, use);
  } else {
    Task task(std::forward<F>(body));
    return use(MovingSource{task});
  }
}

}  // namespace ctlpool::detail
