// SPDX-License-Identifier: MIT
// Which thread runs next, how a wait ends, whom a notification wakes, and what time it is.
//
// A front end derives from this, and gives:
//
// - running(), live_threads(), thread_with(id): its threads, with `id`, `history` and `wait`. That
//   is null, or has `deadline`, `may_end_spuriously` and `queue`.
// - has_what_it_needs(thread): whether the wait is over.
// - may_end_wait(thread): whether it could be, for any reason.
// - describe(thread, kind): a Candidate.
// - first_in_turn(): the id at which hand-overs begin.
// - left: what remains of the budgets `timeouts` and `spurious`.
// - time_passes(), next_timer(), pass_time_to(): for when all threads wait.
// - local_time(), set_clock(): as a step reads and moves the clock.
// - open_decision(), fail_in_deadlock().
#pragma once

#include <algorithm>
#include <limits>

#include "chooser.hpp"

namespace ctlpool::model::detail {

using Nanoseconds = std::int64_t;
inline constexpr Nanoseconds never = std::numeric_limits<Nanoseconds>::max();

enum class WaitEnding : std::uint8_t { met, due, early, spurious };

template <class Front, class Thread, unsigned MostThreads>
class Turns {
 public:
  [[nodiscard]] bool can_run(const Thread& thread) const {
    return thread.wait == nullptr ||
           (front().may_end_wait(thread) &&
            (now_ >= thread.wait->deadline || front().has_what_it_needs(thread)));
  }

  /// A number below `count`.
  [[nodiscard]] unsigned choose(unsigned count) { return decide(count, false); }

  /// 0, or which of `faults` faults happens here. It is then taken from `budget`.
  [[nodiscard]] unsigned inject(unsigned& budget, unsigned faults = 1) {
    const unsigned fault = budget != 0 ? decide(faults + 1, true) : 0;
    if (fault != 0) --budget;
    return fault;
  }

  /// Settles why the running thread's wait has ended, and moves the clock if it has timed out
  /// early.
  template <class Wait>
  WaitEnding end_wait(const Wait& wait, bool is_met) {
    if (wait.deadline != never && front().local_time() >= wait.deadline) return WaitEnding::due;
    const bool times_out =
        may_time_out(wait) && (!(is_met || may_wake(wait)) || front().choose(2) == 1);
    if (is_met && !times_out) return WaitEnding::met;
    note_in_history(times_out ? 2 : 1);
    --(times_out ? front().left.timeouts : front().left.spurious);
    if (times_out) front().set_clock(wait.deadline);
    return times_out ? WaitEnding::early : WaitEnding::spurious;
  }

  /// Of a condition, a futex or a barrier.
  [[nodiscard]] unsigned waiters_in(const volatile void* queue) const {
    const auto& threads = front().live_threads();
    return static_cast<unsigned>(std::count_if(
        threads.begin(), threads.end(), [=](const Thread* one) { return is_in(*one, queue); }));
  }

  /// Takes any `most` of them from the queue, and passes each to `tell`. Returns how many.
  template <class Tell>
  unsigned wake(const volatile void* queue, unsigned most, const Tell& tell) {
    const unsigned waiting = waiters_in(queue);
    const unsigned woken = std::min(waiting, most);
    for (unsigned done = 0; done < woken; ++done) {
      unsigned skipped = woken < waiting ? front().choose(waiting - done) : 0;
      const auto& threads = front().live_threads();
      Thread& waiter = **std::find_if(threads.begin(), threads.end(), [&](const Thread* one) {
        return is_in(*one, queue) && skipped-- == 0;
      });
      waiter.wait->queue = nullptr;
      tell(waiter);
    }
    return woken;
  }

  /// Only adds to the step's footprint.
  void touch(Footprint footprint) {
    if (exploring) chooser.segment.current.add(footprint);
  }

  bool exploring = true;  ///< Otherwise each decision takes its usual option, and no fault happens.
  Chooser chooser;

 protected:
  /// Each ties the running thread's history to that of an object, which has `history` and `bit`.
  template <class Object>
  void note_use(const Object& object) {
    note_in_history(object.history);
    touch({.reads = object.bit});
  }
  template <class Object>
  void note_change(Object& object) {
    object.history = front().running().history;
    touch({.writes = object.bit});
  }

  /// The usual one to hand over to: the next in turn that is ready, or else that rests. Or null.
  const Candidate* list_candidates() {
    count_ = 0;
    for (Thread* const thread : front().live_threads()) {
      if (can_run(*thread)) {
        candidates_[count_++] = front().describe(*thread, Candidate::Kind::ready);
      } else if ((may_time_out(*thread->wait) || may_wake(*thread->wait)) &&
                 front().may_end_wait(*thread)) {
        candidates_[count_++] = front().describe(*thread, Candidate::Kind::fault);
      }
    }
    return first_candidate();
  }

  /// `usual` is what list_candidates() has just returned.
  Thread& pick_thread(Decision::Kind kind, const Candidate* usual) {
    if (kind == Decision::Kind::hand_over) {
      while (usual == nullptr) usual = end_a_wait();
      front().open_decision();
    }
    const unsigned id = kind == Decision::Kind::hand_over ? usual->thread : front().running().id;
    return front().thread_with(
        chooser.pick(kind, {candidates_.data(), exploring ? count_ : 0}, id));
  }

  [[nodiscard]] Nanoseconds next_deadline() const {
    Nanoseconds next = front().next_timer();
    for (const Thread* const thread : front().live_threads()) {
      if (!can_run(*thread) && thread->wait->deadline > now_)
        next = std::min(next, thread->wait->deadline);
    }
    return next;
  }

  Nanoseconds now_ = 0;

 private:
  Front& front() { return static_cast<Front&>(*this); }
  [[nodiscard]] const Front& front() const { return static_cast<const Front&>(*this); }

  static bool is_in(const Thread& thread, const volatile void* queue) {
    return thread.wait != nullptr && thread.wait->queue == queue;
  }
  template <class Wait>
  [[nodiscard]] bool may_time_out(const Wait& wait) const {
    return exploring && wait.deadline != never && front().left.timeouts != 0;
  }
  template <class Wait>
  [[nodiscard]] bool may_wake(const Wait& wait) const {
    return exploring && wait.may_end_spuriously && front().left.spurious != 0;
  }

  void note_in_history(std::uint64_t value) {
    std::uint64_t& history = front().running().history;
    history = mix(history, value);
  }

  unsigned decide(unsigned count, bool others_are_faults) {
    if (count <= 1 || !exploring) return 0;
    front().open_decision();
    const unsigned option = chooser.pick_value(count, others_are_faults);
    if (option != 0 || !others_are_faults) note_in_history(option);
    return option;
  }

  [[nodiscard]] const Candidate* first_candidate() const {
    const auto turn = [first = front().first_in_turn()](const Candidate& one) {
      return std::pair(one.kind, one.thread - first);
    };
    const Candidate* const found = std::min_element(
        candidates_.data(), candidates_.data() + count_,
        [&](const Candidate& one, const Candidate& other) { return turn(one) < turn(other); });
    return count_ != 0 && found->kind != Candidate::Kind::fault ? found : nullptr;
  }

  /// No thread can run. A spurious wake-up is never owed, so it does not end a deadlock.
  const Candidate* end_a_wait() {
    const std::span<Candidate> faults(candidates_.data(), count_);
    const auto wait_of = [&](const Candidate& one) -> const auto& {
      return *front().thread_with(one.thread).wait;
    };
    const Nanoseconds next = front().time_passes() ? next_deadline() : never;
    if (next == never) {
      const auto timed = std::find_if(faults.begin(), faults.end(), [&](const Candidate& one) {
        return may_time_out(wait_of(one));
      });
      if (timed == faults.end()) front().fail_in_deadlock();
      return &*timed;
    }
    const auto wakes = [&](const Candidate& one) { return may_wake(wait_of(one)); };
    const unsigned budget = front().left.spurious;
    if (std::none_of(faults.begin(), faults.end(), wakes) ||
        front().inject(front().left.spurious) == 0) {
      front().pass_time_to(next);
      return list_candidates();
    }
    front().left.spurious = budget;  // end_wait() takes from it
    for (Candidate& one : faults) {
      if (wakes(one)) one.kind = Candidate::Kind::ready;
    }
    return first_candidate();
  }

  unsigned count_ = 0;
  std::array<Candidate, MostThreads> candidates_{};
};

}  // namespace ctlpool::model::detail
