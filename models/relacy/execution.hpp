// SPDX-License-Identifier: MIT
// The state of the execution in progress, and its scheduler.
//
// A thread calls offer_switch() before each operation whose order against other threads matters.
// From there to its next such call is one step, which nothing interrupts.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../engine/counterexample.hpp"
#include "../engine/search.hpp"
#include "calls.hpp"
#include "model.hpp"
#include "observer.hpp"
#include "relacy.hpp"

namespace ctlpool::model::detail {

/// The clock has the last bit of a Footprint, and objects share the others.
inline constexpr unsigned clock_bit = 63;

enum class Need : std::uint8_t {
  nothing,
  mutex,
  notification,  ///< Or its deadline; and then the mutex.
  gate,
  thread_end,
  actors_end,
  rest,    ///< That no other thread can run.
  change,  ///< To something that it has read.
};

struct Fiber {
  const char* name = nullptr;  ///< Null for a worker.
  void (*entry)(void*) = nullptr;
  void* argument = nullptr;
  unsigned handle = 0;  ///< The slot of its thread object.
  unsigned parent = no_thread;
  bool finished = false;

  Need need = Need::nothing;
  unsigned target = 0;     ///< The mutex, gate or thread that it needs.
  unsigned condition = 0;  ///< These three go with Need::notification.
  TimePoint deadline{};
  bool notified = false;
  bool saw_change = false;
  bool just_resumed = false;  ///< It has done nothing since it was switched to.

  std::uint64_t history = 0;  ///< A hash of its operations, and of all that they depended on.
  unsigned objects_made = 0;
  unsigned locks_held = 0;
  void* slot = nullptr;
  const char* promise = nullptr;
  Site site{"", 0};  ///< Of its latest operation.
  std::uintptr_t stack_base = 0;
};

struct ObjectState {
  const Object* address = nullptr;  ///< Null once destroyed.
  Object::Kind kind = Object::Kind::atomic;
  bool is_ctl_word = false;
  unsigned thread = no_thread;  ///< A mutex's owner, or the thread that a handle must join.
  unsigned readers = 0;         ///< The threads that have read it since they last yielded.
  std::uint64_t value = 0;      ///< An atomic's newest; a gate's 1 when open.
  std::uint64_t bit = 0;        ///< In a Footprint.
  std::uint64_t history = 0;    ///< That of its last writer, at the write.
  Site site{"", 0};             ///< Where it was made, or a cell last written.
  std::size_t lost_notify =
      0;  ///< In a trace, one past the step of a last notify that woke nobody.
};

class Execution {
 public:
  /// With a `trace`, every step is recorded there.
  void begin(const Model& model, Search& search, Counterexample* trace);
  /// The body of a fiber. Returns the thread to run next.
  unsigned run_thread(unsigned thread);

  [[nodiscard]] Fiber& self() { return fibers[running]; }

  /// Lets any other thread run first, and returns when `need` is met.
  void offer_switch(Need need = Need::nothing, unsigned target = 0);
  /// Lets others run only if `need` is not met yet. For operations that no other can disturb.
  void block_until(Need need, unsigned target = 0);
  [[nodiscard]] unsigned choose(unsigned options);
  /// Whether a fault happens here. If so, it is taken from `budget`.
  [[nodiscard]] bool inject(unsigned& budget);
  [[nodiscard]] bool may_time_out(const Fiber& fiber) const;

  /// Checks that `object` is alive, and that its construction is ordered before this use.
  ObjectState& use(const Object& object, Site site);
  /// Each ties the running thread's history to the object's.
  void depend_on(ObjectState& object);
  void modify(ObjectState& object);
  /// Only adds to the step's footprint.
  void touch(Footprint footprint) {
    if (exploring) segment.current.add(footprint);
  }
  [[nodiscard]] TimePoint read_clock();
  [[nodiscard]] TimePoint peek_clock() const { return clock_; }
  void set_clock(TimePoint time);

  [[nodiscard]] bool tracing() const { return trace_ != nullptr; }
  void record(std::string_view action, Site site, bool routine = false) {
    if (tracing()) append_step(running, action, site, routine);
  }
  void record_value(std::string_view action, const ObjectState& atomic, std::uint64_t value,
                    Site site, bool routine = false) {
    if (tracing()) append_value(action, atomic, value, site, routine);
  }
  /// Gives the operation just recorded the name of its spec action.
  void record_action(const char* action, std::uint64_t value, Site site);
  void record_end_of_set_up();

  /// Keeps the running thread's access to an object, for the report of a race.
  void record_access(unsigned slot, bool is_write, Site site) {
    if (tracing()) accesses_[slot][running][is_write ? 1 : 0] = {site, trace_->steps.size()};
  }
  void record_lost_notify(unsigned condition, Site site);

  [[noreturn]] void fail_in_race(unsigned slot, const char* message, Site site);
  [[noreturn]] void fail(std::string_view message, Site site);
  /// The execution so far, as a failure.
  [[nodiscard]] Counterexample blame(std::string_view message) const;

  std::array<Fiber, max_threads> fibers;
  unsigned fiber_count = 0;
  unsigned running = no_thread;
  std::array<ObjectState, relacy::max_objects> objects;
  unsigned object_count = 0;

  Bounds left;  ///< What remains of each budget.
  bool exploring = true;
  Segment segment;  ///< Since the last decision that the search made.
  const ObjectState* ctl_word = nullptr;
  std::vector<Observer*> observers;
  std::vector<Observer*> model_observers;     ///< Of any execution of the model.
  std::vector<std::string_view> kinds_named;  ///< One for each name given.
  std::optional<Counterexample> failure;

 private:
  [[nodiscard]] bool can_run(unsigned thread) const;
  [[nodiscard]] unsigned runnable_threads() const;
  [[nodiscard]] bool pass_time();
  [[nodiscard]] unsigned pick_thread(Decision::Kind kind);
  [[nodiscard]] unsigned decide(Decision::Kind kind, unsigned options, unsigned usual);
  void count_decision();
  void switch_threads(Decision::Kind kind);
  [[noreturn]] void fail_in_deadlock();
  void append_step(unsigned thread, std::string_view action, Site site, bool routine);
  void append_value(std::string_view action, const ObjectState& atomic, std::uint64_t value,
                    Site site, bool routine);

  [[nodiscard]] std::string name_of(unsigned thread) const;
  [[nodiscard]] std::string explain_wait(unsigned thread);

  struct Access {
    Site site{"", 0};
    std::size_t steps_before = 0;
  };
  /// By object and thread: the last read, and the last write.
  std::array<std::array<std::array<Access, 2>, max_threads>, relacy::max_objects> accesses_;

  const Model* model_ = nullptr;
  Search* search_ = nullptr;
  Counterexample* trace_ = nullptr;
  const ObjectState* unnamed_atomic_ = nullptr;  ///< Of the last step, if it has no name yet.
  TimePoint clock_;
  unsigned decisions_ = 0;
  Schedule schedule_;
  std::string explanation_;  ///< Lines to follow the message of the failure that is being traced.
};

/// There is one, because the seam's calls take no context.
extern Execution execution;

/// A path from one of the kernel's folders on, or else just the file's name.
[[nodiscard]] std::string short_path(std::string_view file);

}  // namespace ctlpool::model::detail
