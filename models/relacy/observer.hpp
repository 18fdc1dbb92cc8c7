// SPDX-License-Identifier: MIT
// Lets a second check, such as refinement, ride on a model's executions.
#pragma once

#include <cstdint>

#include "../engine/evidence.hpp"

namespace ctlpool::model {

/// No callback is a scheduling point. Each may call fail(), and may keep what it allocates.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Before the first execution that it sees of a model.
  virtual void begin_model() {}
  virtual void begin_execution() {}
  /// Thread 0 runs the scenario; the others are numbered as they start.
  virtual void thread_started(unsigned /*parent*/, unsigned /*child*/) {}
  virtual void step(unsigned thread, const char* action, std::uint64_t value) = 0;
  /// What a step was about, such as "takes", "task", 2. Each kind is numbered from 1.
  virtual void name(unsigned /*thread*/, const char* /*verb*/, const char* /*kind*/,
                    std::uint64_t /*number*/) {}
  virtual void thread_finished(unsigned /*thread*/) {}
  virtual void end_execution() {}
  /// For the evidence.
  [[nodiscard]] virtual Counts counts() const { return {}; }
  /// The promises that its check bears on, between spaces.
  [[nodiscard]] virtual const char* promises() const { return ""; }
};

/// Attaches `observer`, which must outlive the check, to the rest of this execution, beside any
/// others.
void observe(Observer& observer);

/// While one lives, `new` and `delete` bypass the execution's leak check. Memory must be freed the
/// way that it was allocated, and no ModelSync call may be made meanwhile.
class Untracked {
 public:
  Untracked() noexcept;
  Untracked(const Untracked&) = delete;
  Untracked& operator=(const Untracked&) = delete;
  ~Untracked();
};

}  // namespace ctlpool::model
