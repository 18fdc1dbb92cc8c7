// SPDX-License-Identifier: MIT
#include "graph_steps.hpp"

#include <algorithm>

#include "../system/resident.hpp"
#include "livelock.hpp"
#include "loops.hpp"
#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

using Pause = GraphThread::Pause;
using Trouble = graph::Run::Trouble;

/// A lock's own hold is one of the two bits below, by its half of the word.
constexpr std::uint8_t indivisible_hold = 4;

constexpr const char* other_calls = "files, signals and a few other calls";

graph::Actor actor_of(const Thread& thread) {
  return {thread.id, thread.clock.epochs(), thread.fence_released.epochs()};
}

void require_no_trouble(const graph::Run& run) {
  if (run.trouble == Trouble::must_wait) end_as_blocked();
  if (run.trouble == Trouble::too_large) leave_graph("an execution of more than 4,096 events");
  if (run.trouble == Trouble::diverged)
    leave_graph("a step that depends on an order it cannot see");
}

/// Makes an event, if there is a graph. What that returns is a decision, for the replay to follow.
template <class Make>
unsigned decide(unsigned options, bool is_fault, const Make& make) {
  graph::Run* const run = channel->plan.graph;
  const std::optional<unsigned> option = run != nullptr ? std::optional(make(*run)) : std::nullopt;
  if (run != nullptr) require_no_trouble(*run);
  return scheduler.note_decision(option, options, is_fault);
}

template <class Make>
void make_event(const Make& make) {
  if (graph::Run* const run = channel->plan.graph) {
    make(*run);
    require_no_trouble(*run);
  }
}

void mark() {
  forget_loop();
  make_event([](graph::Run& run) { run.mark(actor_of(*self), self->graph.follows); });
}

bool is_ready(const Thread& thread) {
  const GraphThread& its = thread.graph;
  if (its.is_due) return true;
  const bool is_barred = its.cause != nullptr && its.cause->is_busy && its.cause != its.holds;
  return its.pause == Pause::for_its_turn && !is_barred &&
         (its.wait == nullptr || its.wait->is_met(its.wait->context));
}

/// With `notes_waits`, each lower thread that waits for a lock gets an event that says so.
Thread* lowest_ready(bool notes_waits) {
  for (Thread* const thread : scheduler.live_threads()) {
    if (is_ready(*thread)) return thread;
    if (notes_waits && thread->graph.cause != nullptr)
      make_event([=](graph::Run& run) { run.note_wait(actor_of(*thread), thread->graph.access); });
  }
  return nullptr;
}

/// Each thread that this lets go on follows every event so far.
void pass_time_until(Nanoseconds time) {
  scheduler.set_clock(time);
  graph::View all;
  for (const Thread* const thread : scheduler.threads())
    make_event([&](graph::Run& run) { all.join(run.past_of(thread->id)); });
  for (Thread* const thread : scheduler.live_threads()) {
    GraphThread& its = thread->graph;
    if (its.deadline > time && its.pause != Pause::in_a_spin) continue;
    its.is_due = true;
    its.follows = all;
  }
}

/// No thread is ready. Afterwards one is.
void come_to_rest() {
  Nanoseconds next = never;
  Thread* finishing = nullptr;
  const Thread* spinning = nullptr;
  for (Thread* const thread : scheduler.live_threads()) {
    const Pause pause = thread->graph.pause;
    if (pause == Pause::in_a_spin && would_leave_loop(*thread)) end_as_blocked();
    if (pause == Pause::in_a_spin && (spinning == nullptr || may_count_rounds(*thread)))
      spinning = thread;
    if (pause == Pause::to_finish && finishing == nullptr) finishing = thread;
    next = std::min(next, thread->graph.deadline);
  }
  if (scheduler.next_timer() != never) leave_graph("a timer");
  if (finishing != nullptr) return void(finishing->graph.pause = Pause::for_its_turn);
  if (next != never) return pass_time_until(next);
  if (spinning != nullptr && may_count_rounds(*spinning)) leave_graph("a very long loop");
  spinning != nullptr ? end_as_livelock() : scheduler.fail_in_deadlock();
}

/// Null if the graph leaves it open.
Thread* given_thread(graph::Run& run) {
  while (const std::optional<unsigned> given = run.next_thread()) {
    Thread* const thread =
        *given < scheduler.threads().size() ? scheduler.threads()[*given] : nullptr;
    if (thread != nullptr && !thread->finished && is_ready(*thread)) return thread;
    if (thread != nullptr && !run.is_next_a_mark() && thread->graph.cause != nullptr) {
      run.note_wait(actor_of(*thread), thread->graph.access);
    } else if (run.is_next_a_mark() && lowest_ready(false) == nullptr) {
      come_to_rest();
    } else {
      run.trouble = Trouble::diverged;
    }
    require_no_trouble(run);
  }
  return nullptr;
}

Thread& pick_thread() {
  graph::Run* const run = channel->plan.graph;
  Thread* picked = run != nullptr ? given_thread(*run) : nullptr;
  while (picked == nullptr && (picked = lowest_ready(true)) == nullptr) come_to_rest();
  const bool could_go_on = !self->finished && (picked == self || is_ready(*self));
  Thread& usual = could_go_on ? *self : *lowest_ready(false);
  const unsigned option = decide(scheduler.threads().size() + 1, could_go_on, [&](graph::Run&) {
    return picked == &usual ? 0 : picked->id + 1;
  });
  if (option == 0) return usual;
  Thread& next = *scheduler.threads()[option - 1];
  if (next.finished || !is_ready(next)) end_execution(Result::Ending::script_misfit);
  if (could_go_on) record(Role::notable, "is preempted");
  return next;
}

/// True if it is time that has ended the pause, and the thread's turn has gone to saying so.
bool pause(Pause kind, const Wait* wait = nullptr, const Cause* cause = nullptr) {
  GraphThread& own = self->graph;
  own.pause = kind;
  own.wait = wait;
  own.cause = cause;
  own.may_touch = own.was_told_by = nullptr;
  self->accesses = 0;
  ++channel->result.steps;
  hand_over_in_graph();
  own.pause = Pause::for_its_turn;
  own.wait = nullptr;
  own.cause = nullptr;
  own.deadline = never;
  if (!std::exchange(own.is_due, false)) return false;
  mark();
  return true;
}

/// False if time passed first.
bool update(const Cause& cause, const Wait* wait, std::uint8_t ends_holds) {
  const bool is_in_arena = address_of(&cause) - layout::arena < layout::arena_size;
  if (cause.word == 0 && is_in_arena) leave_graph(other_calls);
  GraphThread& own = self->graph;
  own.access = {
      .location = mix(cause.word != 0 ? cause.word : address_of(&cause), 1) | 1,
      .writes = graph::Access::Writes::always,
      .may_wait = true,
      .waits_for_holds = static_cast<std::uint8_t>((own.holds != &cause ? indivisible_hold : 0) |
                                                   (wait != nullptr ? hold_of(wait->object) : 0)),
      .ends_holds = ends_holds};
  forget_loop();
  ++self->operations;
  if (pause(Pause::for_its_turn, wait, &cause)) return false;
  make_event([&](graph::Run& run) { run.load(actor_of(*self), own.access); });
  own.may_touch = &cause;
  return true;
}

/// Until `wait` is met or time passes, which makes it false.
bool wait_patiently(const Operation& operation, const Wait& wait, bool is_queued) {
  if (operation.cause != nullptr && !is_queued) return update(*operation.cause, &wait, 0);
  if (pause(Pause::for_its_turn, &wait)) return false;
  mark();
  self->graph.was_told_by = operation.cause;
  return true;
}

void join(const Operation& operation, const Wait& wait) {
  if (wait.deadline != never) leave_graph("a join with a time-out");
  pause(Pause::for_its_turn, &wait);
  make_event([&](graph::Run& run) { self->graph.follows = run.past_of(wait.joins); });
  mark();
  self->graph.may_touch = operation.cause;
}

}  // namespace

void leave_graph(const char* for_what) {
  channel->result.not_in_graph = for_what;
  end_as_blocked();
}

void end_as_blocked() {
  if (channel->plan.graph == nullptr) end_execution(Result::Ending::script_misfit);
  channel->result.ending = Result::Ending::blocked;
  rest_and_go_back();
  end_execution(Result::Ending::blocked);
}

void count_in_graph(unsigned steps) {
  if ((channel->result.steps += steps) > 4 * std::uint64_t{long_execution})
    leave_graph("a very long loop");
}

void hand_over_in_graph() {
  if (tracing()) self->waiting_at = tracing_now() ? unwound_stack() : quick_stack();
  const unsigned choices = channel->result.notes.choice_count;
  if (Thread& next = pick_thread(); &next != self)
    scheduler.hand_baton_to(next, channel->result.notes.choice_count != choices);
}

void pause_for_turn() { pause(Pause::for_its_turn); }

void pause_in_spin() {
  const graph::Run* const run = channel->plan.graph;
  if (run != nullptr && run->is_pinned(self->id) && !run->next_thread()) end_as_blocked();
  record(Role::notable, "spins");
  pause(Pause::in_a_spin);
}

void pause_to_finish() { pause(Pause::to_finish); }

unsigned load_in_graph(const graph::Access& access, unsigned stores) {
  return decide(stores, true, [&](graph::Run& run) { return run.load(actor_of(*self), access); });
}

unsigned store_in_graph(const graph::Access& access, unsigned stores) {
  return decide(stores, true, [&](graph::Run& run) { return run.store(actor_of(*self), access); });
}

void begin_thread_in_graph() { mark(); }

void fence_in_graph(bool is_seq_cst) {
  if (is_running_out_loop()) return;
  pause_for_turn();
  make_event([=](graph::Run& run) { run.fence(actor_of(*self), is_seq_cst); });
}

unsigned choose_in_graph(unsigned options, graph::Fault fault) {
  if (is_running_out_loop()) return 0;
  if (is_in_graph) pause_for_turn();
  return decide(options, fault != graph::Fault::none,
                [=](graph::Run& run) { return run.choose(actor_of(*self), options, fault); });
}

void step_in_graph(const Operation& operation) {
  if (operation.cause != nullptr) update(*operation.cause, nullptr, operation.ends_holds);
}

// Whether a wait is to end early is chosen as it begins. When it does is then the place of one more
// update among the others of its cause.
Wake await_in_graph(const Operation& operation, Wait& wait) {
  Thread& thread = *self;
  thread.wait = &wait;
  forget_loop();
  const Wait asked = wait;  // a notification changes it
  Wake ending = Wake::timed_out;
  bool is_met = false;
  if (asked.joins != nobody) {
    join(operation, wait);
    is_met = true;
  } else if (asked.deadline == never ||
             (scheduler.local_time() < asked.deadline &&
              !scheduler.is_held_up_until(asked.deadline, "is held up until its deadline"))) {
    if (asked.may_end_spuriously && scheduler.inject(scheduler.left.spurious) != 0) {
      ending = Wake::spurious;
    } else {
      thread.graph.deadline = asked.deadline;
      is_met = wait_patiently(operation, wait, asked.queue != nullptr);
    }
  }
  if (!is_met && operation.cause != nullptr) update(*operation.cause, nullptr, 0);
  thread.wait = nullptr;
  if (is_met || wait.is_met(wait.context)) return Wake::met;
  ending == Wake::spurious ? record(Role::notable, "wakes spuriously")
                           : record(Role::routine, "its time is up");
  return ending;
}

void lead_in_graph(Thread& other) {
  if (graph::Run* const run = channel->plan.graph; run != nullptr && !other.graph.is_due)
    other.graph.follows = run->past_of(self->id);
}

bool touch_in_graph(const Cause& cause) {
  const GraphThread& own = self->graph;
  if (&cause == own.was_told_by) return false;
  if (&cause != own.may_touch && &cause != own.holds && &cause != &self->ending)
    leave_graph(other_calls);
  return true;
}

Indivisible::Indivisible(Cause& cause, bool is_needed)
    : cause_(is_in_graph && is_needed ? &cause : nullptr) {
  if (cause_ == nullptr) return;
  cause.is_busy = true;
  self->graph.holds = &cause;
}

Indivisible::~Indivisible() {
  if (cause_ == nullptr) return;
  update(*cause_, nullptr, indivisible_hold);
  cause_->is_busy = false;
  self->graph.holds = nullptr;
}

}  // namespace ctlpool::check
