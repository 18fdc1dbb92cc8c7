// SPDX-License-Identifier: MIT
// The engine's scheduler, with what real programs add: spins, fairness, signals and timers.
//
// A thread calls step() or await() before each operation whose order against other threads matters.
// From there to its next such call nothing interrupts it. The operation then names what it read
// and wrote, with depend_on() and modify(): the search skips orders that differ in nothing else.
#pragma once

#include <cstdint>

#include "thread.hpp"

namespace ctlpool::check {

struct Operation {
  Cause* cause = nullptr;
  std::uint64_t finds = 0;      ///< The value that it will meet, to tell a spin from progress.
  bool publishes = false;       ///< Others may see the thread's plain writes after it.
  bool preemptible = true;      ///< False if it can only enable others, or nothing can disable it.
  std::uint8_t ends_holds = 0;  ///< Of an unlock that no lock could have come just before.
};

[[nodiscard]] inline std::uint8_t hold_of(const volatile void* lock) {
  return address_of(lock) % sizeof(Address) == 0 ? 1 : 2;
}

/// What a signal handler does to the call that was waiting.
enum class OnSignal : std::uint8_t { goes_on, is_put_off, fails, fails_unless_restarted };

/// A timerfd, an alarm or their like.
struct Timer {
  Nanoseconds due = never;
  Nanoseconds interval = 0;
  /// Whether ringing now would change anything.
  [[nodiscard]] virtual bool is_heard() const = 0;
  virtual void ring(std::uint64_t times) = 0;
};

struct Wait {
  const char* what = "";  ///< "waits to lock"
  const volatile void* object = nullptr;
  Nanoseconds deadline = never;
  bool may_end_spuriously = false;
  unsigned (*holder)(const volatile void* object) = nullptr;
  /// The condition, futex or barrier whose notification it is queued for.
  const volatile void* queue = nullptr;
  const Wait* once_notified = nullptr;  ///< For a condition: the wait for its mutex.
  Cause* next_cause = nullptr;          ///< That mutex's.
  unsigned joins = nobody;
  OnSignal on_signal = OnSignal::goes_on;
  bool is_cancellation_point = false;

  bool (*is_met)(const void* context) = nullptr;
  const void* context = nullptr;
};

/// A wait that is in a queue takes a signal or a cancellation for a spurious wake-up.
enum class Wake : std::uint8_t { met, timed_out, spurious, interrupted };

class Scheduler : public model::detail::Turns<Scheduler, Thread, max_threads> {
 public:
  /// Steps that a thread may take in a spin, and otherwise without waiting, before it gives way.
  static constexpr unsigned longest_spin = 2000;
  static constexpr unsigned longest_turn = 1000;
  static constexpr Nanoseconds start_time = 1'000'000'000'000;

  /// Makes the caller the main thread.
  void begin();
  /// A thread that has not run yet. All that the running one has done happens before it.
  Thread& add_thread();
  /// Returns only if the thread is reaped.
  void end_thread();
  /// The program's last step.
  void finish();
  void note_joined() { is_in_graph = --unjoined_ != 1 && is_in_graph; }

  void step(const Operation& operation);
  /// A step that also waits until `is_met()`, which any thread may evaluate.
  template <class IsMet>
  Wake await(const Operation& operation, Wait& wait, const IsMet& is_met) {
    wait.is_met = [](const void* context) { return (*static_cast<const IsMet*>(context))(); };
    wait.context = &is_met;
    return step_and_wait(operation, wait);
  }
  /// Stands for many plain accesses, so that a loop of them cannot keep the others from running.
  void step_after_accesses();
  void yield();

  /// As the engine's, but that in the graph search each is an event.
  [[nodiscard]] unsigned choose(unsigned count);
  [[nodiscard]] unsigned inject(unsigned& budget, unsigned faults = 1);

  /// Whether freed blocks and ended threads are used again. It is one choice for the execution.
  [[nodiscard]] bool reuses();
  [[nodiscard]] bool is_reusing() const { return reuse_ == Reuse::yes; }

  void depend_on(const Cause& cause);
  /// The same where the only other outcome is a failure, so that it tells no states apart.
  void note_reading(const Cause& cause) { chooser.segment.current.reads |= cause.bit; }
  void modify(Cause& cause);
  /// For a change that may end or prevent a wait whose causes do not say so.
  void note_blocking_others() { chooser.segment.note_blocking_others(); }
  void conflict_with_everything();

  /// A step that reads the clock.
  [[nodiscard]] Nanoseconds read_clock();
  /// Whether, from the budget of time-outs, the running thread is held up until `time`.
  [[nodiscard]] bool is_held_up_until(Nanoseconds time, const char* action);
  [[nodiscard]] Nanoseconds local_time();
  /// Brings the clock up to the running thread's own time, so that what is due by then happens.
  void catch_up() { set_clock(local_time()); }
  void set_timer(Timer& timer, Nanoseconds due, Nanoseconds interval);
  [[nodiscard]] Nanoseconds next_timer() const;
  [[nodiscard]] Nanoseconds deadline_after(Nanoseconds duration);
  /// A wait may always end late. Those of a long polling loop do, by up to a second, or an hour of
  /// polling would take millions of steps.
  [[nodiscard]] Nanoseconds segmented(Nanoseconds deadline);

  [[nodiscard]] const List<Thread*>& threads() const { return threads_; }
  [[nodiscard]] const List<Thread*>& live_threads() const { return live_; }
  /// Whether all that any other thread did happens before the running one's present.
  [[nodiscard]] bool is_alone() const { return unjoined_ == 1; }
  [[nodiscard]] std::uint64_t state() const;
  /// Adds a finding for each thread, with what it waits for.
  void explain_waits() const;
  [[noreturn]] void fail_in_deadlock() const;

  void hand_baton_to(Thread& next, bool is_chosen);
  void set_clock(Nanoseconds time);
  /// A decision of the graph search. Without `option`, the script has it.
  [[nodiscard]] unsigned note_decision(std::optional<unsigned> option, unsigned count,
                                       bool preempts);
  /// Threads get their ids in the order of these steps.
  void step_to_start_thread();

  Rules left;  ///< What remains of each budget.

 private:
  enum class Reuse : std::uint8_t { undecided, no, yes };

  static constexpr std::uint64_t clock_bit = std::uint64_t{1} << 63;

  friend Turns;
  static Thread& running() { return *self; }
  [[nodiscard]] Thread& thread_with(unsigned id) const { return *threads_[id]; }
  static bool has_what_it_needs(const Thread& thread);
  static bool may_end_wait(const Thread& /*thread*/) { return true; }
  static Candidate describe(const Thread& thread, Candidate::Kind kind);
  static unsigned first_in_turn() { return self->id + 1; }
  static bool time_passes() { return true; }
  void pass_time_to(Nanoseconds time);
  void open_decision() { chooser.open_decision(self->id, ++self->decisions); }

  /// Before the first thread and the first decision. Only the first call does anything.
  void begin_choosing();
  Wake step_and_wait(const Operation& operation, Wait& wait);
  Wake wait_once(const Operation& operation, Wait& wait);
  [[nodiscard]] Thread* starved_thread() const;
  void announce(const Operation& operation, unsigned weight);
  void offer_switch(bool preemptible);
  Wake end_unmet_wait(const Wait& wait);
  void switch_threads(Decision::Kind kind);
  Thread& next_thread(Decision::Kind kind);
  void let_time_pass();

  bool is_choosing_ = false;
  List<Thread*> threads_;
  List<Thread*> live_;
  List<Timer*> timers_;
  Reuse reuse_ = Reuse::undecided;
  unsigned unjoined_ = 0;
  Cause thread_ids_{.bit = std::uint64_t{1} << 62};
  unsigned busy_steps_ = 0;
  unsigned busy_rounds_ = 0;       ///< Calls of let_time_pass() since a wait last timed out.
  bool is_clock_watched_ = false;  ///< By a spin, since the last such call.
  bool jumped_early_ = false;      ///< That call made a wait fall due.
};

extern constinit Scheduler scheduler;

}  // namespace ctlpool::check
