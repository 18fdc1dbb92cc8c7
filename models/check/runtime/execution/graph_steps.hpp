// SPDX-License-Identifier: MIT
// An execution of the graph search (models/engine/graph_search.hpp), or the replay of one.
//
// While other threads exist, each operation is an event, and its thread pauses before it. An
// operation on a Cause is one update of it. Whatever else could tell one order of the threads from
// another ends the search, and leaves the program to the bounded one.
#pragma once

#include "../../../engine/graph_run.hpp"
#include "cause.hpp"
#include "vector_clock.hpp"

namespace ctlpool::check {

struct Loop;
struct Operation;
struct Thread;
struct Wait;
enum class Wake : std::uint8_t;

/// A thread's part in such an execution.
struct GraphThread {
  enum class Pause : std::uint8_t {
    for_its_turn,
    in_a_spin,  ///< Only an older event's going otherwise, or the passing of time, ends it.
    to_finish,  ///< Until no other thread can go on.
  };

  Pause pause = Pause::for_its_turn;
  const Wait* wait = nullptr;  ///< What its next event needs.
  const Cause* cause = nullptr;
  graph::Access access{};  ///< To that.
  Nanoseconds deadline = never;
  bool is_due = false;    ///< Time has passed for it while all threads waited.
  graph::View follows{};  ///< What its next mark does.
  const Cause* may_touch = nullptr;
  const Cause* holds = nullptr;
  const Cause* was_told_by = nullptr;
  Loop* loop = nullptr;
};

/// Set while the plan is of this kind and the program has other threads.
inline constinit bool is_in_graph = false;
/// Counts the times that it has been set. No location outlasts one.
inline constinit unsigned graph_era = 0;

[[noreturn]] void leave_graph(const char* for_what);
/// Ends an execution that is no behaviour, or one that others cover.
[[noreturn]] void end_as_blocked();

void pause_for_turn();
void pause_in_spin();
/// These make an event of the running thread, whose turn it is.
[[nodiscard]] unsigned load_in_graph(const graph::Access& access, unsigned stores);
[[nodiscard]] unsigned store_in_graph(const graph::Access& access, unsigned stores);
void begin_thread_in_graph();
/// These pause first.
void fence_in_graph(bool is_seq_cst);
[[nodiscard]] unsigned choose_in_graph(unsigned options, graph::Fault fault);
void step_in_graph(const Operation& operation);
Wake await_in_graph(const Operation& operation, Wait& wait);
void pause_to_finish();

/// For steps that are no events.
void count_in_graph(unsigned steps);
void hand_over_in_graph();
/// The next event of `other` is to follow all that the running thread has done.
void lead_in_graph(Thread& other);
/// Before the running thread depends on it. False if it is not to.
[[nodiscard]] bool touch_in_graph(const Cause& cause);

/// Keeps others from the cause that the thread has just updated, through its next events.
class Indivisible {
 public:
  Indivisible(Cause& cause, bool is_needed = true);
  Indivisible(const Indivisible&) = delete;
  Indivisible& operator=(const Indivisible&) = delete;
  ~Indivisible();

 private:
  Cause* cause_;
};

}  // namespace ctlpool::check
