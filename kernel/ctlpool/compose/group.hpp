// SPDX-License-Identifier: MIT
// What a TaskGroup shares with other threads: the count of its tasks, its failure, and its board.
// It has none of this until it first posts a task, fails or is waited for from elsewhere.
//
// A task that is *posted* is both on the board and in the pool's overflow. A worker may take it
// from there and a waiter from here, so one CAS decides who has it.
// specs/groups/Groups.tla has an action for each step that is named here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

#include "../base/intrusive_stack.hpp"
#include "../exec/inputs.hpp"
#include "../exec/thread_pool.hpp"
#include "../pool/stack.hpp"
#include "group_outcome.hpp"

namespace ctlpool::detail {

template <class Sync>
class Group;
template <class Sync>
class Feed;

template <class Sync>
struct Posting final : RefCounted<Sync>, OverflowEntry<Task> {
  enum class Stage : std::uint8_t { posted, taken, ended };

  Posting(Group<Sync>& its, Task& task) noexcept
      : group(its), body(std::move(task)), subject(its.outcome.subject) {}

  [[nodiscard]] bool take() noexcept {
    Stage posted = Stage::posted;
    const bool has_won = stage.compare_exchange_strong(posted, Stage::taken);
    subject.step(name, "Group.Take", has_won);
    return has_won;
  }

  Group<Sync>& group;  // alive until it has ended
  typename Sync::template Guarded<Task> body;
  typename Sync::template Atomic<Stage> stage{Stage::posted};
  bool is_helper = false;   // of a loop, which can do without it
  bool is_surplus = false;  // a thread outside the pool found that full
  StackLinks<Posting> on_board;
  CTLPOOL_NO_UNIQUE_ADDRESS const Subject<Sync> subject;
  CTLPOOL_NO_UNIQUE_ADDRESS const Name<Sync> name{"grouped"};
};

/// The presence of a thread in a group's task, or with no `group` in a loop.
template <class Sync>
struct InGroup : Presence<Sync> {
  InGroup(const PoolLink<Sync>& link, const Group<Sync>* its, Posting<Sync>* posted) noexcept
      : Presence<Sync>(link, Role::grouped),
        group(its),
        posting(posted != nullptr || enclosing() == nullptr ? posted : enclosing()->posting) {}

  [[nodiscard]] static const InGroup* here(const PoolLink<Sync>& link) noexcept {
    return static_cast<InGroup*>(Presence<Sync>::find(link, Role::grouped, Role::grouped));
  }
  [[nodiscard]] static unsigned depth_here(const PoolLink<Sync>& link) noexcept {
    const InGroup* inside = here(link);
    return inside != nullptr ? inside->depth() : 0;
  }
  [[nodiscard]] const InGroup* enclosing() const noexcept {
    return static_cast<InGroup*>(this->hidden());
  }

  const Group<Sync>* const group;
  Posting<Sync>* const posting;  // the innermost that this thread is running
};

template <class Sync>
class Group final : public Waitable<Sync> {
  using Lock = typename Sync::Lock;
  using Entry = Posting<Sync>;
  using Shared = PolicyPool<Sync, SelectedQueue<Sync, Task>>;

 public:
  /// `maker` is the posted task in which the group was made, if any. A waiter for that task's group
  /// helps with this one's tasks too.
  Group(Shared& pool, Entry* maker)
      : Waitable<Sync>(Ref<PoolLink<Sync>>::to(*pool.link), 1),
        pool_(pool),
        maker_(maker != nullptr ? Ref<Entry>::to(*maker) : Ref<Entry>()) {}
  ~Group() override {
    while (pop(&Board::bottom)) continue;
  }

  [[nodiscard]] std::size_t unfinished() const noexcept { return unfinished_.load(); }
  [[nodiscard]] bool is_cancelled() const noexcept { return outcome.is_cancelled(); }
  [[nodiscard]] StopToken token() { return outcome.token(pool_.stop_token); }

  /// The group of its maker has it as an input only until that task ends, unless a future may be
  /// waiting for it.
  [[nodiscard]] bool is_over() const noexcept override {
    return unfinished() == 0 ||
           (maker_ && maker_->stage.load() == Entry::Stage::ended && !is_joined_.load());
  }
  void note_joined() noexcept { is_joined_.store(true); }

  /// Its tasks may be running outside the pool, so a wait for it is never taken for a deadlock.
  [[nodiscard]] Needs needs() const noexcept override {
    return unfinished() == 0 ? Needs::nothing : Needs::no_worker;
  }

  /// Only a wait through a future asks in earnest.
  [[nodiscard]] bool is_held_here() const noexcept override {
    const InGroup<Sync>* one = is_joined_.load() ? InGroup<Sync>::here(this->link()) : nullptr;
    while (one != nullptr && one->group != this) one = one->enclosing();
    return one != nullptr;
  }
  [[nodiscard]] Inputs<Sync>* inputs() noexcept override { return &inputs_; }

  /// Whether all that it has counted have finished, for a waiter.
  [[nodiscard]] bool is_idle() const noexcept {
    const bool has_none = unfinished() == 0;
    outcome.subject.step("Group.ReadCount", has_none);
    return has_none;
  }

  /// The TaskGroup must be alive, or else another task unfinished.
  void begin(const Name<Sync>& task, const char* action) noexcept {
    const bool is_first = unfinished_.fetch_add(1) == 0;
    outcome.subject.step(task, action, is_first);
    if (is_first) this->retain();
  }

  /// Once the task and its captures are gone. So may the TaskGroup be, as soon as the count is 0.
  void finish(const Name<Sync>& task) noexcept {
    const Subject<Sync> subject = outcome.subject;
    const bool is_last = unfinished_.fetch_sub(1) == 1;
    subject.step(task, "Group.Finish", is_last);
    if (is_last) Ref<Group>(this)->tell_end();
  }

  /// Counts a task, runs it and finishes it.
  void run_unposted(Task& task) noexcept {
    const Name<Sync> name("grouped");
    begin(name, "Group.Begin");
    run(task, nullptr);
    finish(name);
  }

  /// A refusal leaves `task` as it was.
  template <class Prepare>
  Admission post(Task& task, OverflowTerms terms, Prepare prepare) {
    const Ref<Entry> posting(new Entry(*this, task));
    prepare(*posting);
    posting->item = Posted(*posting);
    begin(posting->name, "Group.Post");
    pool_.group_load.fetch_add(1);
    const Admission admission = pool_.admit_overflow(*posting, terms);
    if (admission) {
      put_on_board(*posting);
    } else {
      (void)posting->take();
      const Task unused = std::move(posting->item);
      task = std::move(posting->body.write());
      leave(*posting);
    }
    return admission;
  }

  /// The task that has returned `future` counts until that is done.
  template <class T>
  void await(const Future<T, Sync>& future) {
    FutureCore<Sync>& state = FutureAccess::state(future);
    const Name<Sync> name("grouped");
    begin(name, "Group.Begin");
    const std::exception_ptr error = capture([&] {
      inputs_.add(state, [this, &state, name, kept = future]() mutable {
        // One that the group has cancelled is no failure.
        if (!is_cancelled() || state.ending().phase != Phase::cancelled) {
          if (const auto thrown = capture([&] { state.throw_unless_value(); })) cancel(thrown);
        }
        kept = {};
        finish(name);
      });
    });
    if (error) {
      finish(name);
      std::rethrow_exception(error);
    }
    if (is_cancelled()) state.cancel();
  }

  /// Keeps the first `error`, destroys the tasks that have not started, and asks the others to
  /// stop.
  CTLPOOL_NOINLINE void cancel(const std::exception_ptr& error) noexcept {
    const auto kept = Ref<Group>::to(*this);
    if (!outcome.cancel(error)) return;
    withdraw_all();
    outcome.request_stop();
    inputs_.cancel_each();
  }

  /// Destroys the tasks that have not started.
  void withdraw_all() noexcept {
    while (const Ref<Entry> posting = pop(&Board::bottom)) {
      if (!posting->take()) continue;
      if (Backlog(pool_).withdraw(*posting)) {
        (posting->is_helper ? pool_.taken_back : pool_.link->cancelled).increment();
      }
      posting->body.write() = Task();
      leave(*posting);
    }
  }

  /// A worker takes the oldest. Any other thread takes only a task that it would have run in place
  /// of posting it, so that a pool with room limits how many run at once.
  [[nodiscard]] TimePoint runnable_from() const noexcept override {
    const bool is_worker = PermitHolder<Sync>::runner_here(this->link()) != nullptr;
    if (!is_worker && !pool_.queue().is_bounded()) return never;
    const Lock lock(mutex_);
    const Entry* newest = board_.read().top();
    const bool may_take = newest != nullptr && (is_worker || may_take_outside(*newest));
    return may_take ? due_now : never;
  }

  bool run_here() override {
    if (runnable_from() == never) return false;
    Runner<Sync>* runner = PermitHolder<Sync>::runner_here(this->link());
    if (runner == nullptr) require_stack<Sync>(InGroup<Sync>::depth_here(this->link()));
    auto run_one = [this, end = runner != nullptr ? &Board::bottom : &Board::top] {
      if (const Ref<Entry> posting = pop(end); posting && posting->take()) take_back(*posting);
    };
    if (runner == nullptr || runner->has_stack()) {
      run_one();
    } else {
      runner->run_unqueued(InlineSource<decltype(run_one)>{run_one});
    }
    return true;
  }

  GroupOutcome<Sync> outcome;

  /// Only for the thread that made the TaskGroup, from one of its waits to the next.
  struct Filling {
    std::size_t posted = 0;
    std::unique_ptr<Feed<Sync>> feed;
  };
  typename Sync::template Guarded<Filling> filling;

 private:
  using Board = IntrusiveStack<Entry, &Entry::on_board>;

  /// What the pool gets. If it drops that, the group fails.
  class Posted {
   public:
    explicit Posted(Entry& posting) noexcept : posting_(Ref<Entry>::to(posting)) {}
    Posted(Posted&&) noexcept = default;
    Posted& operator=(Posted&&) = delete;
    ~Posted() {
      if (posting_ && posting_->take()) posting_->group.drop(*posting_);
    }

    void operator()() noexcept {
      const Ref<Entry> posting = std::move(posting_);
      if (!posting->take()) return;
      posting->group.run(posting->body.write(), posting.get());
      posting->group.leave(*posting);
    }

   private:
    Ref<Entry> posting_;
  };

  void run(Task& task, Entry* posting) noexcept {
    {
      const InGroup<Sync> inside(this->link(), this, posting);
      const std::exception_ptr error = capture([&] {
        if (!is_cancelled()) task();
      });
      task = Task();
      if (error) cancel(error);
    }
    if (posting != nullptr) posting->stage.store(Entry::Stage::ended);
  }

  /// The pool must outlive the group, so this comes before the count.
  void leave(const Entry& posting) noexcept {
    pool_.group_load.fetch_sub(1);
    finish(posting.name);
  }

  void take_back(Entry& posting) noexcept {
    const bool was_listed = Backlog(pool_).withdraw(posting);
    pool_.group_load.fetch_sub(1);
    run(posting.body.write(), &posting);
    if (was_listed) pool_.taken_back.increment();
    finish(posting.name);
  }

  CTLPOOL_RARE void drop(Entry& posting) noexcept {
    if (!posting.is_helper)
      cancel(make_error([] { return CancelledError(CancelReason::dropped); }));
    posting.body.write() = Task();
    leave(posting);
  }

  /// Only while the pool is full even without it.
  [[nodiscard]] bool may_take_outside(const Entry& posting) const noexcept {
    return posting.is_surplus && pool_.queue().size() > pool_.queue().capacity();
  }

  /// Those that workers have taken leave here, so that a worker need not take the lock.
  void put_on_board(Entry& posting) noexcept {
    posting.retain();
    Lock lock(mutex_);
    Board& board = board_.write();
    board.push(posting);
    while (board.size() > 1 && board.bottom()->stage.load() != Entry::Stage::posted) {
      const Ref<Entry> taken(board.bottom());
      board.remove(*taken);
    }
    lock.unlock();
    if (is_cancelled()) return withdraw_all();
    posting.is_surplus ? this->tell_end() : this->tell_change();
    join_maker();
  }

  /// While it has tasks, it is an input of its maker's group.
  void join_maker() noexcept {
    const InGroup<Sync>* inside = InGroup<Sync>::here(this->link());
    if (!maker_ || inside == nullptr || inside->posting != maker_.get()) return;
    if (is_input_.exchange(true)) return;
    // Without memory, only the help is lost.
    (void)capture([&] { maker_->group.inputs_.add(*this, [this] { is_input_.store(false); }); });
  }

  Ref<Entry> pop(Entry* (Board::*end)() const noexcept) noexcept {
    const Lock lock(mutex_);
    Entry* posting = (board_.read().*end)();
    if (posting != nullptr) board_.write().remove(*posting);
    return Ref<Entry>(posting);
  }

  Shared& pool_;
  const Ref<Entry> maker_;
  Inputs<Sync> inputs_{*this, Join::group};
  typename Sync::template Atomic<std::size_t> unfinished_{0};  // while above 0, it owns this object
  typename Sync::template Atomic<bool> is_input_{false};
  typename Sync::template Atomic<bool> is_joined_{false};
  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Board> board_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
