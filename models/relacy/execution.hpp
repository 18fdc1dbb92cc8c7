// SPDX-License-Identifier: MIT
// The state of the execution in progress, on the engine's scheduler.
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
#include "../engine/turns.hpp"
#include "calls.hpp"
#include "model.hpp"
#include "observer.hpp"
#include "relacy.hpp"

namespace ctlpool::model::detail {

/// The clock has the last bit of a Footprint, and objects share the others.
inline constexpr unsigned clock_bit = 63;

enum class Need : std::uint8_t {
  mutex,
  notification,  ///< Or its deadline; and then the mutex.
  gate,
  thread_end,
  actors_end,
  rest,    ///< That no other thread can run.
  change,  ///< To something that it has read.
};

struct Wait {
  Need need;
  unsigned target = 0;                   ///< The mutex, gate or thread that it needs.
  unsigned condition = 0;                ///< The rest go with Need::notification.
  const volatile void* queue = nullptr;  ///< Null once it is notified.
  Nanoseconds deadline = never;
  bool may_end_spuriously = false;
};

struct Fiber {
  unsigned id = 0;
  const char* name = nullptr;  ///< Null for a worker.
  void (*entry)(void*) = nullptr;
  void* argument = nullptr;
  unsigned handle = 0;  ///< The slot of its thread object.
  unsigned parent = no_thread;
  bool finished = false;

  Wait* wait = nullptr;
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

class Execution : public Turns<Execution, Fiber, max_threads> {
 public:
  /// With a `trace`, every step is recorded there.
  void begin(const Model& model, const Course& course, Counterexample* trace);
  /// The body of a fiber. Returns the thread to run next.
  unsigned run_thread(unsigned thread);

  [[nodiscard]] Fiber& self() { return fibers[current]; }

  Fiber& add_fiber(Fiber fiber);

  /// Lets any other thread run first, and returns when `wait` is over.
  void offer_switch(Wait* wait = nullptr);
  /// Lets others run only if `wait` is not over yet. For operations that no other can disturb.
  void block_until(Wait wait);

  /// Checks that `object` is alive, and that its construction is ordered before this use.
  ObjectState& use(const Object& object, Site site);
  /// Each ties the running thread's history to the object's.
  void depend_on(ObjectState& object);
  void modify(ObjectState& object);
  [[nodiscard]] Nanoseconds local_time();
  [[nodiscard]] Nanoseconds peek_clock() const { return now_; }
  void set_clock(Nanoseconds time);
  [[nodiscard]] std::span<Fiber* const> live_threads() const { return {live_.data(), live_count_}; }

  [[nodiscard]] bool tracing() const { return trace_ != nullptr; }
  void record(std::string_view action, Site site, bool routine = false) {
    if (tracing()) append_step(current, action, site, routine);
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
    if (tracing()) accesses_[slot][current][is_write ? 1 : 0] = {site, trace_->steps.size()};
  }
  void record_lost_notify(unsigned condition, Site site);

  [[noreturn]] void fail_in_race(unsigned slot, const char* message, Site site);
  [[noreturn]] void fail(std::string_view message, Site site);
  /// The execution so far, as a failure.
  [[nodiscard]] Counterexample blame(std::string_view message) const;

  std::array<Fiber, max_threads> fibers;
  unsigned fiber_count = 0;
  unsigned current = no_thread;
  std::array<ObjectState, relacy::max_objects> objects;
  unsigned object_count = 0;

  Bounds left;  ///< What remains of each budget.
  Notes notes;
  const ObjectState* ctl_word = nullptr;
  std::vector<Observer*> observers;
  std::vector<Observer*> model_observers;     ///< Of any execution of the model.
  std::vector<std::string_view> kinds_named;  ///< One for each name given.
  std::optional<Counterexample> failure;

 private:
  friend Turns;
  [[nodiscard]] Fiber& running() { return self(); }
  [[nodiscard]] Fiber& thread_with(unsigned id) { return fibers[id]; }
  [[nodiscard]] bool has_what_it_needs(const Fiber& fiber) const;
  [[nodiscard]] bool may_end_wait(const Fiber& fiber) const;
  static Candidate describe(const Fiber& fiber, Candidate::Kind kind) {
    return {fiber.id, kind, fiber.site.line};
  }
  static unsigned first_in_turn() { return 0; }
  [[nodiscard]] bool time_passes() const { return left.time_passes; }
  static Nanoseconds next_timer() { return never; }
  void pass_time_to(Nanoseconds time) { now_ = time; }
  void open_decision();

  [[nodiscard]] static std::uint64_t state();
  [[nodiscard]] unsigned next_thread(Decision::Kind kind);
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
  const SystematicSearch* search_ = nullptr;
  Counterexample* trace_ = nullptr;
  const ObjectState* unnamed_atomic_ = nullptr;  ///< Of the last step, if it has no name yet.
  std::array<Fiber*, max_threads> live_{};
  unsigned live_count_ = 0;
  std::array<Choice, std::size_t{2} * max_decisions> choices_;
  std::string explanation_;  ///< Lines to follow the message of the failure that is being traced.
};

/// There is one, because the seam's calls take no context.
extern Execution execution;

/// A path from one of the kernel's folders on, or else just the file's name.
[[nodiscard]] std::string short_path(std::string_view file);

}  // namespace ctlpool::model::detail
