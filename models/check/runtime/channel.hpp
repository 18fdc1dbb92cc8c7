// SPDX-License-Identifier: MIT
// The memory that one execution shares with the supervisor: its plan and its result.
//
// Both sides are forks of one process, so a pointer to code or to a string literal holds in either.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "../../engine/graph_run.hpp"
#include "../../engine/turns.hpp"
#include "baton.hpp"

namespace ctlpool::check {

namespace graph = model::detail::graph;
using model::detail::Candidate;
using model::detail::Choice;
using model::detail::Decision;
using model::detail::mix;
using model::detail::Segment;
using model::detail::SystematicSearch;

using Address = std::uintptr_t;
using StackId = std::uint32_t;  ///< An index into Channel::stacks. 0 is the empty stack.

inline constexpr unsigned max_threads = 4096;
inline constexpr unsigned nobody = max_threads;
/// An execution with more steps is stopped once it has outlasted the search's budget.
inline constexpr unsigned long_execution = 10'000'000;
inline constexpr unsigned max_racy_sites = 8192;
inline constexpr unsigned max_choices = 1U << 20;
inline constexpr unsigned max_switches = 1U << 20;
inline constexpr unsigned max_events = 1U << 16;  ///< That a trace keeps.

/// What the user allows an execution.
struct Rules {
  unsigned timeouts = 2;     ///< Time-outs and sleeps that end while another thread could run.
  unsigned spurious = 1;     ///< Spurious wake-ups and weak-CAS failures.
  unsigned stale_reads = 4;  ///< Loads that miss a newer store.
  unsigned cpus = 2;         ///< What the program is told about the machine.
  unsigned faults = 0;       ///< Failures of malloc and pthread_create, and EINTRs.
  bool allow_races = false;
};

/// The loads that the graph search has found in loops, with one bit for each of 64 classes.
struct LoopSites {
  std::uint64_t all = 0;
  std::uint64_t endless = 0;  ///< It counts its rounds, and never runs out of them.
  unsigned rounds = 3;        ///< That are followed, of a loop that counts them and reads the same.
};

struct Plan {
  using Mode = model::detail::Course::Mode;
  Mode mode = Mode::replay;
  Rules rules;
  SystematicSearch* search = nullptr;
  bool is_graph =
      false;  ///< Its decisions are those of the graph search: `graph`, or a script of one.
  graph::Run* graph = nullptr;
  LoopSites loops{};
  bool stays = false;           ///< Its process may go on to further executions.
  bool crowded = false;         ///< There are more threads than a Segment can tell apart.
  bool unlocks_matter = false;  ///< As when a thread only tries a lock.
  bool keeps_output = false;
  bool traces = false;
  bool in_debugger = false;
  /// Until it starts a thread, it has the real standard streams: it may be only a build's tool.
  bool is_live = false;
  bool lists_leaks = false;
  Address forbidden_leak = 0;  ///< A site whose blocks some other schedule does not leak.
  /// A trace has the events from this one on, and those within `radius` of each Channel::focus.
  std::uint64_t first_traced_event = 0;
  unsigned focus_count = 0;
  unsigned radius = 0;
  std::uint64_t seed = 0;
  unsigned expected_points = 0;  ///< Where a sample may preempt, going by earlier executions.
  model::detail::Weights weights{};
  bool makes_profile = false;
  unsigned script_size = 0;
  unsigned racy_site_count = 0;
};

/// A word on a stack that may be a variable.
struct Local {
  Address address = 0;
  Address function = 0;  ///< An instruction of the function whose frame holds it.
  Address frame_pointer = 0;
  Address value = 0;
};

/// Where an object lives.
struct Origin {
  enum class Kind : std::uint8_t { none, global, heap, stack };
  Kind kind = Kind::none;
  Address address = 0;
  Address block = 0;
  StackId allocation = 0;
  /// On a stack, the object itself. On the heap, pointers to what may contain it.
  std::array<Local, 8> locals{};
};

struct Event {
  enum class Role : std::uint8_t {
    routine,
    notable,
    early_timeout,
    notify,
    lost_notify,
    sleep,
    stuck,
    earlier_access,  ///< The other side of a race or a use after free.
    failure,
  };
  Role role = Role::routine;
  const char* action = "";
  unsigned thread = 0;
  unsigned other = nobody;  ///< The thread that it starts, joins or waits for.
  bool has_value = false;
  std::int64_t value = 0;
  Origin object{};
  StackId stack = 0;
  std::uint64_t position = 0;  ///< How many events came before it.
};

struct StackNode {
  Address pc;
  StackId caller;
};

/// Something that an execution did, and that a pass does not cover.
struct Gap {
  const char* what = "";
  std::int64_t number = -1;  ///< Of a system call or a signal.
  StackId stack = 0;
};

struct Switch {
  std::uint64_t position;  ///< Among the events.
  bool is_chosen;          ///< It was not the usual one.
};

struct Result {
  enum class Ending : std::uint8_t {
    none,
    finished,
    bug,
    cannot_check,
    script_misfit,
    blocked,       ///< In the graph search: it is no behaviour, or others cover it.
    needs_fibers,  ///< More than earlier executions did.
    needs_own_process,
  };
  Ending ending = Ending::none;
  const char* promise = "";
  std::uint64_t steps = 0;
  model::detail::Notes notes;
  unsigned threads = 1;
  unsigned racy_site_count = 0;
  unsigned stack_count = 1;
  unsigned finding_count = 0;
  unsigned switch_count = 0;
  unsigned traced_count = 0;
  unsigned gap_count = 0;
  unsigned leak_count = 0;
  std::array<Gap, 32> gaps{};
  std::array<Address, 32> leaks{};  ///< The sites that allocated them.
  std::uint64_t event_count = 0;
  std::uint64_t fingerprint = 0;  ///< Equal for two executions that behaved alike.
  bool unlocks_matter = false;
  bool cut_a_loop = false;
  bool has_weak_orders = false;
  /// Or run a command. An execution that was then given up would leave them for the next to find.
  bool has_made_files = false;
  bool made_files_first = false;  ///< Before some thread.
  bool could_reuse = false;       ///< An address or a thread's id, as the graph search does not.
  LoopSites loops{};              ///< That the plan lacks.
  unsigned most_rounds = 0;       ///< Of a loop that was not followed to its end.
  const char* not_in_graph = nullptr;  ///< What the graph search has met, and cannot follow.
  bool time_ran_early = false;
  bool child_has_threads = false;
  Event entropy{};  ///< The first call that returned something unrepeatable.
};

struct Channel {
  Baton to_launcher;
  Baton to_supervisor;
  Baton to_execution;
  std::atomic<pid_t> process;
  std::atomic<pid_t> running_thread;
  std::atomic<bool> ended;
  std::atomic<bool> waits_for_child;
  std::array<int, 2> output_files;  ///< That the supervisor reads.
  int wait_status;

  Plan plan;
  Result result;

  Segment segment;  ///< After the last decision.
  unsigned stack_size_count;
  std::array<std::size_t, 256> stack_sizes;  ///< That executions have needed, in order.

  model::detail::Profile profile;
  graph::Run graph;

  std::array<char, 1024> message;
  std::array<Address, max_racy_sites> racy_sites;  ///< The plan's, and then those newly found.
  std::array<Choice, max_choices> choices;
  std::array<Choice, max_choices> script;
  std::array<Switch, max_switches> switches;
  std::array<std::uint64_t, max_events> focus;
  std::array<Event, max_events> events;
  std::array<Event, max_threads + 2> findings;  ///< The rows that explain the ending.
  std::array<StackNode, 1U << 22> stacks;
};

}  // namespace ctlpool::check
