// SPDX-License-Identifier: MIT
// The model-checking harness. Define a Model and link ctlpool::model, which has the main().
#pragma once

#include "scenario.hpp"
#include "sync.hpp"

namespace ctlpool::model {

/// What one execution may contain. Every execution within the bounds is covered.
struct Bounds {
  unsigned preemptions = 2;                     ///< Switches away from a thread that could go on.
  unsigned deep_preemptions = preemptions + 1;  ///< The same, in the deep tier.
  unsigned timeouts = 0;                        ///< Timed waits that may expire at any moment.
  unsigned spurious = 0;                        ///< Spurious wake-ups and weak-CAS failures.
  unsigned start_failures = 0;                  ///< Worker threads that fail to start.
  unsigned block_failures = 0;                  ///< Queue blocks that cannot be allocated.
  unsigned stale_reads = 1;                     ///< Newer stores that loads may miss.
  unsigned spin_rounds = 0;                     ///< What ModelSync::spin_rounds() returns.
  bool time_passes = false;  ///< When all threads wait, the clock jumps to the next deadline.
};

struct Description {
  const char* name = "";
  /// Separated by spaces. A failure that names no promise is laid to the first.
  const char* promises = "";
  Bounds bounds{};
};

/// One at namespace scope is known to the runner. The scenario runs once per execution. It must be
/// deterministic, and its threads must share data only through ModelSync's types.
class Model {
 public:
  Model(Description description, void (*scenario)());
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  [[nodiscard]] const Description& description() const noexcept { return description_; }
  void run_scenario() const { scenario_(); }

 private:
  Description description_;
  void (*scenario_)();
};

}  // namespace ctlpool::model
