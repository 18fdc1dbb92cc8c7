// SPDX-License-Identifier: MIT
// For a flat group that a thread outside the pool fills. To post a task costs ten times what a tiny
// one takes. So after the first thousand, the maker puts them in a queue of the group's own, and
// posts only a *reader* of that queue for each worker, and one for shutdown_now to hand back.
//
// The maker queues a task and then reads the count of readers. A reader lowers that count and then
// looks at the queue. So while a task is queued, the group counts a reader or its maker is in
// run().
#pragma once

#include <cstddef>
#include <exception>
#include <utility>

#include "../base/spin.hpp"
#include "../queues/fifo.hpp"
#include "group.hpp"

namespace ctlpool::detail {

template <class Sync>
class Feed {
  using Tasks = FifoQueue<Sync, Task>;
  using Shared = PolicyPool<Sync, SelectedQueue<Sync, Task>>;

 public:
  Feed(Shared& pool, Group<Sync>& group) : pool_(pool), group_(group) {}

  /// A bounded pool must hold its maker back, and an elastic one grow for each task.
  [[nodiscard]] static bool suits(const Shared& pool) noexcept {
    return !pool.queue().is_bounded() && !pool.hands_off;
  }

  /// Only by the group's maker. If the pool takes no reader, the maker is one.
  void add(Task& task) {
    (void)tasks_.offer(0, MovingSource{task});
    if (readers_.load() > pool_.load_limits().core_or_one()) return;
    if (Task reader = Reader(*this); !post(reader, {})) group_.run_unposted(reader);
  }

 private:
  class Reader {
   public:
    explicit Reader(Feed& feed) noexcept : feed_(&feed) { feed.readers_.fetch_add(1); }
    Reader(Reader&& other) noexcept : feed_(std::exchange(other.feed_, nullptr)) {}
    Reader& operator=(Reader&&) = delete;
    ~Reader() {
      if (feed_ != nullptr) feed_->give_up(CancelReason::dropped);
    }

    void operator()() noexcept { std::exchange(feed_, nullptr)->read(); }

   private:
    Feed* feed_;
  };

  bool post(Task& reader, OverflowTerms terms) noexcept {
    bool is_posted = false;
    (void)capture([&] {
      is_posted = bool(group_.post(reader, terms, [](auto& posting) { posting.is_helper = true; }));
    });
    return is_posted;
  }

  void read() noexcept {
    const bool is_worker = PermitHolder<Sync>::runner_here(*pool_.link) != nullptr;
    typename Tasks::Cursor cursor;
    for (std::size_t taken = 0;;) {
      if (is_worker && pool_.lifecycle().load().at_least(RunState::stop)) {
        return give_up(CancelReason::shutdown);
      }
      if (!run_next(cursor)) {
        if (!lingers() && leaves()) return;
      } else if (++taken % Sync::block_cells == 0 && is_worker && makes_way() && leaves()) {
        return;
      }
    }
  }

  /// In a group that is cancelled it only destroys the task.
  bool run_next(typename Tasks::Cursor& cursor) noexcept {
    auto claim = tasks_.claim(cursor);
    if (!claim) return false;
    Task task;
    claim.take(task);
    if (group_.is_cancelled()) return true;
    if (const std::exception_ptr error = capture(task)) group_.cancel(error);
    return true;
  }

  /// Whether more came while it left the maker alone for a moment.
  [[nodiscard]] bool lingers() const noexcept {
    for (unsigned round = 0; round < short_spin<Sync>();) {
      round = leave_gap<Sync>(Gap::batch_with_cpu, round);
      if (!tasks_.empty()) return true;
    }
    return false;
  }

  [[nodiscard]] bool leaves() noexcept {
    if (readers_.fetch_sub(1) != 1 || tasks_.empty()) return true;
    readers_.fetch_add(1);
    return false;
  }

  /// For the pool's other tasks: whether it has posted another reader behind them.
  [[nodiscard]] bool makes_way() noexcept {
    Task reader = Reader(*this);
    return post(reader, {.after_shutdown = true});
  }

  /// The last reader to do so with tasks left destroys them, and the group fails.
  void give_up(CancelReason reason) noexcept {
    if (readers_.fetch_sub(1) != 1 || tasks_.empty()) return;
    if (!group_.is_cancelled()) group_.cancel(make_error([&] { return CancelledError(reason); }));
    for (typename Tasks::Cursor cursor; run_next(cursor);) continue;
  }

  Shared& pool_;
  Group<Sync>& group_;
  typename Sync::template Atomic<std::size_t> readers_{0};
  Tasks tasks_;
};

}  // namespace ctlpool::detail
