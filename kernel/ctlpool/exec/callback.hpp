// SPDX-License-Identifier: MIT
// The user's code that an end sets off, outside any task of its own: the rest of a coroutine, or a
// rejection policy. It runs after the library's followers, and where it holds up nothing else.
//
//   A worker runs one, and leaves the others to its pool. Inside a wait it leaves them all, since
//   they may be strangers to that wait; it takes back those that the wait needs.
//   Any other thread has nobody to leave them to, and runs them in turn.
#pragma once

#include <exception>
#include <optional>
#include <utility>

#include "../pool/stack.hpp"
#include "composed.hpp"
#include "library_task.hpp"
#include "notifier.hpp"

namespace ctlpool::detail {

/// It is a future, so that a waiter that needs it finds it among the inputs.
template <class Sync>
class Callback final : public Composed<Sync, void>, public UserCall<Sync> {
  using Base = Composed<Sync, void>;

 public:
  /// `body` must not throw. The callback becomes an input of `owner`, if there is one.
  [[nodiscard]] static Ref<Callback> make(PoolLink<Sync>& link, Waitable<Sync>* owner, Task body) {
    Production<Callback, Sync, void> made(new Callback(link, std::move(body)));
    if (owner != nullptr) {
      with_all_inputs(*made.state, [&] { owner->inputs()->add(*made.state, [] {}); });
    }
    return std::move(made.state);
  }

  void schedule() noexcept {
    this->retain();
    Notifier<Sync>::with(this->link(), [&](Notifier<Sync>& notifier) { notifier.add(*this); });
  }

  [[nodiscard]] TimePoint runnable_from() const noexcept override {
    const void* thread = thread_.load();
    const bool is_ours = thread == this->link().thread_identity() || thread == any_thread();
    return is_ours && this->phase() == Phase::disowned ? due_now : never;
  }

  bool run_here() override {
    if (runnable_from() == never) return false;
    require_stack<Sync>(most_nesting);
    run_unless_taken();
    return true;
  }

 private:
  Callback(PoolLink<Sync>& link, Task body)
      : Base(Ref<PoolLink<Sync>>::to(link)), body_(std::move(body)) {}

  [[nodiscard]] const void* any_thread() const noexcept { return this; }

  void call() override { Ref<Callback>(this)->run_unless_taken(); }
  void share() noexcept override { leave_to(any_thread()); }

  void place(const PoolLink<Sync>& link, DeferredList callbacks) noexcept override {
    const PermitHolder<Sync>* worker = PermitHolder<Sync>::anywhere(link);
    Runner<Sync>* runner = worker != nullptr ? worker->runner : nullptr;
    Calling<Sync>* outer = Calling<Sync>::here(link);
    const bool may_run = Presence<Sync>::find(link, Role::waiting, Role::waiting) == nullptr &&
                         (outer == nullptr || outer->depth() < most_nesting);
    std::optional<Calling<Sync>> own;
    Calling<Sync>& calling = may_run || outer == nullptr ? own.emplace(link) : *outer;
    for (bool keeps = may_run; !callbacks.empty(); keeps = false) {
      Ref<Callback> one(static_cast<Callback*>(callbacks.pop()));
      if (!keeps && runner != nullptr && one->hand_over(*runner)) continue;
      one->leave_to(one->link().thread_identity());
      calling.add(*one.disown());
    }
    if (own) own->drain();
  }

  /// If the pool refuses or drops it, it is scheduled again, on the thread that did so.
  bool hand_over(Runner<Sync>& runner) noexcept {
    if (std::exchange(was_handed_over_.write(), true)) return false;
    const auto run = [this] {
      run_unless_taken();
      return std::exception_ptr();
    };
    const auto after = [this](const LibraryTask<Sync>& task) {
      if (!task.has_value()) schedule();
    };
    Ref<LibraryTask<Sync>> task;
    if (capture([&] { task = add_task(*this, runner.link(), run, after); })) return false;
    runner.hand_over(task->entry) ? task->note_offered() : task->refuse(CancelReason::shutdown);
    return true;
  }

  void leave_to(const void* thread) noexcept {
    thread_.store(thread);
    this->tell_change();
  }

  void run_unless_taken() noexcept {
    if (!this->claim()) return;
    this->hold();
    body_.write()();
    this->complete();
  }

  void destroy_body() noexcept override {
    body_.write() = Task();
    Base::destroy_body();
  }

  typename Sync::template Guarded<Task> body_;
  typename Sync::template Guarded<bool> was_handed_over_;
  typename Sync::template Atomic<const void*> thread_{nullptr};  // whose waits may run it
};

}  // namespace ctlpool::detail
