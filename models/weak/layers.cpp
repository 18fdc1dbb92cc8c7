// SPDX-License-Identifier: MIT
// The pairs and the weaker orders of the room, the overflow, timers, futures and groups. These use
// more of the standard library than GenMC can run.
#include <chrono>
#include <ctlpool/compose/group_wait.hpp>
#include <ctlpool/compose/promise.hpp>
#include <ctlpool/pool/busy.hpp>
#include <ctlpool/pool/room.hpp>
#include <ctlpool/queues/delay.hpp>
#include <ctlpool/queues/overflow.hpp>
#include <optional>

#include "int_queue.hpp"

namespace ctlpool::weak {

/// A waiter that sleeps for ever is a deadlock.
CHECK(submitter_against_room) {
  struct Sleeping : WeakSync {
    using Condition = StdSync::Condition;
  };
  detail::Room<Sleeping> room;
  IntQueue queue(1);
  queue.put(1);
  race([&] { room.await([&] { return queue.has_room(); }, never); },
       [&] {
         queue.take();
         room.offer_one();
       });
}

CHECK(overflow_against_shutdown) {
  Lifecycle<WeakSync> lifecycle;
  detail::WithOverflow<WeakSync, detail::FifoQueue<WeakSync, int>, int> queue;
  detail::OverflowEntry<int> entry{1, {}};
  bool is_listed = false;
  bool is_drained = false;
  race(
      [&] {
        is_listed = queue.offer_overflow(entry, [&] { return lifecycle.load().is_running(); });
      },
      [&] {
        lifecycle.shut_down();
        queue.close();
        is_drained = queue.is_drained();
      });
  expect(!is_listed || !is_drained, "the pool terminates with a task listed");
}

/// A purge holds the head, and moves an item, while a consumer comes for it.
CHECK(purge_against_claim) {
  IntQueue queue;
  queue.put(1);
  queue.put(2);
  queue.husks.add();
  int taken = 0;
  race([&] { queue.purge([](int item) { return item == 2; }); }, [&] { taken = queue.take(); });
  expect(taken == 1, "a purge lost an item");
}

CHECK(timer_against_busy_worker) {
  struct Timer final : detail::Timer<int> {
    void move_into(int& /*slot*/) noexcept override {}
    [[nodiscard]] bool is_periodic() const noexcept override { return false; }
    void step(const char* /*action*/, std::uint64_t /*value*/) const noexcept override {}
  } timer;
  detail::DelayQueue<WeakSync, int> queue;
  detail::BusyCount<WeakSync> busy;
  bool sees_busy = false;
  bool sees_timer = false;
  race(
      [&] {
        queue.offer(TimePoint(), timer);
        sees_busy = busy.load() != 0;
      },
      [&] {
        detail::BusyFlag<WeakSync>(&busy).set();
        sees_timer = !queue.empty();
      });
  expect(sees_busy || sees_timer, "a due timer has no worker");
}

/// The follower also reads the value, and either side may free the state.
CHECK(follower_against_end) {
  std::optional<Promise<int, WeakSync>> promise(std::in_place);
  std::optional future = promise->future();
  int seen = 0;
  race(
      [&] {
        promise->set_value(7);
        promise.reset();
      },
      [&] {
        detail::on_end(detail::FutureAccess::state(*future),
                       [&, kept = *future] { seen += kept.get(); });
        future.reset();
      });
  expect(seen == 7, "a follower was not told once");
}

/// A future that a thread may hold, and that may gain an input.
struct Bare final : detail::Composed<WeakSync, void> {
  Bare() : Composed(detail::link_of_its_own<WeakSync>()) {}
  using Composed::hold;
};

CHECK(observer_against_work) {
  struct Observer final : detail::Follower<WeakSync> {
    Observer() : Follower(Kind::observer) {}
    void notify() noexcept override { is_told = true; }
    bool is_told = false;
  } observer;
  Bare future;
  WeakAtomic<bool> has_work;  // as LibraryTask and Callback have
  bool sees_work = false;
  race(
      [&] {
        (void)future.follow(observer);
        sees_work = has_work.load();
      },
      [&] {
        has_work.store(true);
        future.tell_change();
      });
  expect(sees_work || observer.is_told, "a waiter sleeps beside work that it needs");
}

/// As with a periodic task, one thread lets go before the next wins it.
CHECK(only_the_holder_holds) {
  Bare future;
  WeakAtomic<bool> is_free;
  race(
      [&] {
        future.hold();
        expect(future.is_held_here(), "the holder does not know itself");
        future.hold(false);
        is_free.store(true);
        expect(!future.is_held_here(), "a thread that has let go takes itself for the holder");
      },
      [&] {
        expect(!future.is_held_here(), "a stranger takes itself for the holder");
        if (!is_free.load()) return;
        future.hold();
        expect(future.is_held_here(), "the second holder does not know itself");
      });
}

CHECK(makers_task_is_published) {
  detail::MakersTasks<WeakSync> tasks;
  WeakAtomic<bool> has_begun;
  int written = 0;
  race(
      [&] {
        const unsigned before = tasks.begin();
        has_begun.store(true);
        written = 1;
        tasks.end(before);
      },
      [&] {
        expect(!has_begun.load() || tasks.has_any() || written == 1, "a wait left a task behind");
      });
}

}  // namespace ctlpool::weak
