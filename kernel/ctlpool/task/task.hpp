// SPDX-License-Identifier: MIT
// A move-only, run-once callable that shares a 64-byte queue cell with the cell's state byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../base/errors.hpp"
#include "../base/stop.hpp"
#include "../base/wrong_call.hpp"
#include "../core/os/compiler.hpp"
#include "tracked.hpp"

namespace ctlpool {

namespace detail {
template <class Body>
concept Runnable = std::is_invocable_v<Body&> || TakesToken<Body>;
}  // namespace detail

/// Something to call with no argument, or with a std::stop_token.
template <class F>
concept TaskBody = detail::Runnable<std::decay_t<F>> && std::is_constructible_v<std::decay_t<F>, F>;

class Task;

namespace detail {

struct TaskAccess;

template <class F>
concept OtherThanTask = !std::is_same_v<std::decay_t<F>, Task> && Runnable<std::decay_t<F>>;

/// Whether a call that fits no overload has a task among its arguments, which cannot be copied.
template <class... Arguments>
inline constexpr bool lacks_move = ((Runnable<std::decay_t<Arguments>> && !TaskBody<Arguments>) ||
                                    ...);

inline constexpr std::size_t inline_task_size = 48;
inline constexpr std::size_t inline_task_alignment = 16;

/// A move that could throw would leave a claimed queue cell unfilled, so such a body is boxed.
template <class Body>
inline constexpr bool fits_inline =
    sizeof(Body) <= inline_task_size &&
    alignof(Body) <= inline_task_alignment&& std::is_nothrow_move_constructible_v<Body>;

template <class Body>
struct Boxed {
  std::unique_ptr<Body> body;
  void operator()(const StopToken& token) const { (void)call_once(*body, token); }
};

[[noreturn]] CTLPOOL_NOINLINE inline void raise_empty() {
  raise(std::invalid_argument("ctlpool: the task is an empty callable"));
}

/// Null function pointers, and wrappers such as std::function that hold nothing.
template <class Body>
void require_callable([[maybe_unused]] const Body& body) {
  constexpr bool is_wrapper =
      std::is_same_v<Body, Task> ||
      (std::is_constructible_v<bool, const Body&> && !std::is_convertible_v<const Body&, bool> &&
       std::is_constructible_v<Body, std::nullptr_t>);
  if constexpr (std::is_pointer_v<Body> || is_wrapper) {
    if (!body) raise_empty();
  }
}

/// The result of a call that was given no task that it can take. To name it is the error.
template <class... Arguments>
struct NoTask : WrongCall {
  static_assert(!lacks_move<Arguments...>, "ctlpool: this task cannot be copied, so std::move it");
  static_assert(lacks_move<Arguments...>,
                "ctlpool: a task takes no argument, or a std::stop_token, and only a Priority "
                "may come before it. Capture its arguments in a lambda");
};

}  // namespace detail

/// A task that has not run. Call it to run it; destroy it to cancel its future, if it has one.
class Task {
 public:
  Task() noexcept {}  // the storage stays unwritten

  /// Allocates only if `body` is over 48 bytes, aligned to over 16, or may throw when moved.
  template <detail::OtherThanTask F>
  Task(F&& body) {  // NOLINT(bugprone-forwarding-reference-overload)
    using Body = std::decay_t<F>;
    detail::require_callable<Body>(body);
    if constexpr (detail::fits_inline<Body>) {
      emplace<Body>(std::forward<F>(body));
    } else {
      emplace<detail::Boxed<Body>>(
          detail::Boxed<Body>{std::make_unique<Body>(std::forward<F>(body))});
    }
  }

  Task(Task&& other) noexcept { take(other); }

  Task& operator=(Task&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }

  ~Task() { reset(); }

  explicit operator bool() const noexcept { return operations_ != nullptr; }

  /// Runs the task on this thread and leaves this object empty. If the task has a future, its
  /// exception goes there; otherwise it comes out of this call.
  void operator()(const detail::StopToken& token = {}) {
    detail::require_callable(*this);
    std::exchange(operations_, nullptr)->run_and_destroy(storage_, token);
  }

 private:
  friend struct detail::TaskAccess;

  /// Only a rich body needs a call to move it. Tracked tasks are told by this and not by their
  /// table's address, which may differ between shared libraries.
  enum class Kind : std::uint8_t { plain, rich, tracked };

  struct Operations {
    void (*run_and_destroy)(void* body, const detail::StopToken& token);
    void (*relocate)(void* from, void* to) noexcept;
    void (*destroy)(void* body) noexcept;
  };

  template <class Body>
  struct OperationsFor {
    static Body& get(void* body) noexcept { return *std::launder(static_cast<Body*>(body)); }
    static void destroy(void* body) noexcept { get(body).~Body(); }
    static void relocate(void* from, void* to) noexcept {
      ::new (to) Body(std::move(get(from)));
      destroy(from);
    }
    static void run_and_destroy(void* body, const detail::StopToken& token) {
      struct DestroyAfter {
        void* body;
        ~DestroyAfter() { destroy(body); }
      } const cleanup{body};
      (void)detail::call_once(get(body), token);
    }
    static constexpr Operations table{&run_and_destroy, &relocate, &destroy};
  };

  // The storage of a task with a future holds only a pointer to the state that they share.
  static detail::Tracked* tracked_in(void* storage) noexcept {
    return OperationsFor<detail::Tracked*>::get(storage);
  }
  static void run_tracked(void* storage, const detail::StopToken& token) {
    detail::Tracked* tracked = tracked_in(storage);
    tracked->run_disowned(token);
    tracked->release_entry();
  }
  static void drop_tracked(void* storage) noexcept {
    detail::Tracked* tracked = tracked_in(storage);
    tracked->drop(CancelReason::dropped, nullptr);
    tracked->release_entry();
  }
  static constexpr Operations tracked_operations{&run_tracked, nullptr, &drop_tracked};

  template <class Body, class From>
  void emplace(From&& from) {
    ::new (static_cast<void*>(storage_)) Body(std::forward<From>(from));
    operations_ = &OperationsFor<Body>::table;
    kind_ = std::is_trivially_copyable_v<Body> ? Kind::plain : Kind::rich;
  }

  void take(Task& other) noexcept {
    operations_ = std::exchange(other.operations_, nullptr);
    queued_at_low_ = other.queued_at_low_;
    queued_at_high_ = other.queued_at_high_;
    kind_ = other.kind_;
    if (kind_ != Kind::rich) {
      std::memcpy(storage_, other.storage_, sizeof storage_);
    } else if (operations_ != nullptr) {
      operations_->relocate(other.storage_, storage_);
    }
  }

  void reset() noexcept {
    if (operations_ == nullptr) return;
    std::exchange(operations_, nullptr)->destroy(storage_);
  }

  alignas(detail::inline_task_alignment) std::byte storage_[detail::inline_task_size];
  const Operations* operations_ = nullptr;
  std::uint32_t queued_at_low_ = 0;  // 48 bits of the clock, if the pool measures time
  std::uint16_t queued_at_high_ = 0;
  Kind kind_ = Kind::rich;
};

namespace detail {

/// What the pool may do to a Task and its users may not.
struct TaskAccess {
  /// Builds a body in place in the empty `slot`.
  template <class Body>
  static void emplace(Task& slot, Body& body) noexcept {
    static_assert(fits_inline<Body>);
    slot.emplace<Body>(std::move(body));
  }

  /// Makes the empty `slot` the owner of one reference to `tracked`.
  static void adopt(Task& slot, Tracked& tracked) noexcept {
    ::new (static_cast<void*>(slot.storage_)) Tracked*(&tracked);
    slot.operations_ = &Task::tracked_operations;
    slot.kind_ = Task::Kind::tracked;
  }

  [[nodiscard]] static Tracked* tracked(Task& task) noexcept {
    return task.kind_ == Task::Kind::tracked && task ? Task::tracked_in(task.storage_) : nullptr;
  }

  /// Task::operator() for a task that is known not to be empty.
  static void run(Task& task, const StopToken& token) {
    std::exchange(task.operations_, nullptr)->run_and_destroy(task.storage_, token);
  }

  /// Empties a tracked task; its reference is now the caller's.
  static void forget(Task& task) noexcept { task.operations_ = nullptr; }

  static void stamp(Task& task, std::uint64_t nanoseconds) noexcept {
    task.queued_at_low_ = static_cast<std::uint32_t>(nanoseconds);
    task.queued_at_high_ = static_cast<std::uint16_t>(nanoseconds >> 32U);
  }

  [[nodiscard]] static std::uint64_t stamp_on(const Task& task) noexcept {
    return (std::uint64_t{task.queued_at_high_} << 32U) | task.queued_at_low_;
  }

  /// Right for waits of up to 2^48 ns, which is 78 hours.
  [[nodiscard]] static std::uint64_t waited(const Task& task, std::uint64_t now) noexcept {
    return (now - stamp_on(task)) & ((std::uint64_t{1} << 48U) - 1);
  }
};

/// Ends an unrun task, and tells its future why. False, and not tallied, if cancel() came first.
CTLPOOL_NOINLINE inline bool drop(Task& task, CancelReason reason,
                                  const std::exception_ptr& cause = nullptr,
                                  Counter* tally = nullptr) noexcept {
  Tracked* tracked = TaskAccess::tracked(task);
  if (tracked == nullptr && tally != nullptr) tally->increment();
  const bool has_won = tracked == nullptr || tracked->try_drop(reason, cause, tally);
  task = Task();
  return has_won;
}

}  // namespace detail
}  // namespace ctlpool
