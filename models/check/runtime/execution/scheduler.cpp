// SPDX-License-Identifier: MIT
#include "scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "../system/resident.hpp"
#include "leaks.hpp"
#include "livelock.hpp"
#include "shadow.hpp"
#include "signals.hpp"
#include "stacks.hpp"
#include "trace.hpp"
#include "unseen.hpp"

namespace ctlpool::check {
namespace {

bool is_met(const Wait& wait) { return wait.is_met(wait.context); }

Rest rest_of(const Thread& thread) {
  return thread.rest == Rest::spinning && thread.spin.would_see_a_change() ? Rest::none
                                                                           : thread.rest;
}

}  // namespace

constinit Scheduler scheduler;

void Scheduler::begin() {
  now_ = start_time;
  left = channel->plan.rules;
  left.faults = 0;  // until main(), since nothing could handle one
  self = &add_thread();
  self->system_id = gettid();
  channel->running_thread = self->system_id;
  self->has_begun = true;
}

void Scheduler::begin_choosing() {
  if (std::exchange(is_choosing_, true)) return;
  branch_here();
  learn_racy_sites();
  const Plan& plan = channel->plan;
  chooser.begin({.mode = plan.mode,
                 .search = plan.search,
                 .state = [] { return scheduler.state(); },
                 .counts_faults = true,
                 .crowded = plan.crowded,
                 .seed = plan.seed,
                 .expected_points = plan.expected_points,
                 .weights = plan.weights,
                 .script = std::span(channel->script).first(plan.script_size)},
                channel->result.notes, channel->choices);
}

Thread& Scheduler::add_thread() {
  if (threads_.size() == max_threads) {
    give_up("a limit was passed: an execution may have at most %u threads", max_threads);
  }
  Thread& thread = *arena_new<Thread>();
  thread.id = threads_.size();
  thread.ending.bit = std::uint64_t{1} << (61 - thread.id % 62);
  if (self != nullptr) {
    modify(thread_ids_);
    self->release(thread.clock);
    thread.history = mix(self->history, thread.id);
    thread.time = self->time;
    thread.site = self->site;
    thread.blocked = self->blocked;
    thread.last_ran = channel->result.steps;
    channel->result.made_files_first = channel->result.has_made_files;
    if (channel->plan.is_graph) {
      if (thread.id == graph::max_threads) leave_graph("more than 32 threads");
      if (!std::exchange(is_in_graph, true)) ++graph_era;
      lead_in_graph(thread);
    }
  }
  if (thread.id == model::detail::max_threads && !channel->plan.crowded) chooser.stop_asking();
  thread.clock.set(thread.id, 1);
  threads_.push_back(&thread);
  live_.push_back(&thread);
  ++unjoined_;
  channel->result.threads = threads_.size();
  return thread;
}

void Scheduler::step_to_start_thread() {
  begin_choosing();
  step({.cause = is_in_graph ? &thread_ids_ : nullptr,
        .finds = threads_.size(),
        .publishes = true,
        .preemptible = false});
}

void Scheduler::end_thread() {
  if (is_in_graph && self->id == 0) leave_graph("pthread_exit() in main()");
  handle_signals();
  end_stack();
  modify(self->ending);
  for (Cause* const mutex : self->robust_mutexes) modify(*mutex);
  record(Role::notable, "ends");
  if (live_.size() == 1) {  // main() called pthread_exit()
    for (const Thread* const thread : threads_) self->acquire(thread->clock);
    *self->in_program = true;
    std::exit(0);
  }
  self->finished = true;
  live_.erase(std::find(live_.begin(), live_.end(), self));
  if (is_in_graph) return hand_over_in_graph();
  switch_threads(Decision::Kind::hand_over);  // so that glibc's clean-up races nothing
}

void Scheduler::finish() {
  if (is_in_graph) pause_to_finish();
  step({});
  chooser.segment.current.writes = ~std::uint64_t{0};
  chooser.segment.note_blocking_others();
  chooser.segment.switch_threads(self->id, model::detail::no_thread);
  channel->segment = chooser.segment;
  look_for_leaks();
  channel->result.fingerprint = state();
  channel->result.ending = Result::Ending::finished;
}

void Scheduler::conflict_with_everything() {
  if (is_in_graph) leave_graph("signals and membarrier");
  chooser.segment.current.writes = ~std::uint64_t{0};
}

void Scheduler::step(const Operation& operation) {
  if (is_in_graph) return step_in_graph(operation);
  announce(operation, 1);
  offer_switch(operation.preemptible);
  handle_signals();
}

void Scheduler::step_after_accesses() {
  constexpr unsigned weight = 64;
  self->accesses = 0;
  if (is_alone()) return count_steps(weight);
  if (is_in_graph) return count_in_graph(weight);
  announce({.finds = self->decisions}, weight);
  offer_switch(false);
  handle_signals();
}

void Scheduler::yield() {
  constexpr unsigned weight = 8;
  if (is_in_graph) return count_in_graph(weight);
  ++self->pauses;
  announce({}, self->spin.is_spinning() ? 1 : weight);
  offer_switch(false);
  handle_signals();
}

void Scheduler::announce(const Operation& operation, unsigned weight) {
  Thread& thread = *self;
  thread.accesses = 0;
  if (operation.cause != nullptr) ++thread.operations;
  thread.next_object = operation.cause != nullptr ? operation.cause->bit : 0;
  digest_last_write();
  thread.site = mix(thread.calls.hash(), thread.pc);
  thread.history = mix(thread.history, thread.site);
  std::uint64_t signature = mix(mix(thread.site, address_of(operation.cause)), operation.finds);
  if (operation.publishes) {
    signature = mix(signature, std::exchange(thread.written, 0));
    if (!is_watching_for_livelock()) thread.calls.mark();
  }
  thread.spin.step(signature, operation.cause);
  if (thread.spin.is_spinning()) {
    thread.spin_steps += weight;
    if (live_.size() > 1) channel->result.cut_a_loop = true;
  } else {
    if (channel->plan.makes_profile) channel->profile.count(thread.id, thread.next_object);
    thread.spin_steps = 0;
    thread.turn_steps += weight;
    if (thread.rest == Rest::spinning) {
      thread.rest = Rest::none;
      busy_rounds_ = 0;
    }
    busy_steps_ += is_alone() ? 0 : weight;
    if (busy_steps_ >= longest_turn) let_time_pass();
  }
  count_steps(weight);
  open_decision();
}

void Scheduler::offer_switch(bool preemptible) {
  Thread& thread = *self;
  if (thread.spin_steps >= longest_spin || thread.turn_steps >= longest_turn) {
    const Rest rest = thread.spin.is_spinning() ? Rest::spinning : Rest::tired;
    if (std::exchange(thread.rest, rest) != rest && live_.size() > 1) {
      record(Role::notable, rest == Rest::spinning ? "spins" : "gives way after a long run");
      channel->result.cut_a_loop = true;
    }
    thread.spin_steps = thread.turn_steps = 0;
    switch_threads(Decision::Kind::hand_over);
  } else if (Thread* const starved = starved_thread()) {
    record(Role::notable, "gives way after a long run");
    channel->result.cut_a_loop = true;
    starved->rest = Rest::none;
    hand_baton_to(thread_with(chooser.pick(Decision::Kind::hand_over, {}, starved->id)), false);
  } else if (live_.size() > 1) {
    const bool matters = preemptible && !thread.just_resumed && !thread.spin.is_spinning();
    if (chooser.considers_preempting(matters,
                                     [&] { return describe(thread, Candidate::Kind::ready); }))
      switch_threads(Decision::Kind::preemption);
  }
  thread.just_resumed = false;
}

// Turns alone are not fair: a spinner may hold a lock at the end of each. So now and then, for
// some steps in a row, a thread that has long been left out runs the moment that it can.
Thread* Scheduler::starved_thread() const {
  constexpr unsigned period = 4096;
  const std::uint64_t steps = channel->result.steps;
  if (steps % period >= period / 16) return nullptr;
  const std::uint64_t patience = std::uint64_t{2} * longest_spin * (live_.size() + 1);
  Thread* starved = nullptr;
  for (Thread* const thread : live_) {
    const bool is_older = starved == nullptr || thread->last_ran < starved->last_ran;
    if (thread != self && steps - thread->last_ran > patience && is_older && can_run(*thread))
      starved = thread;
  }
  return starved;
}

Wake Scheduler::step_and_wait(const Operation& operation, Wait& wait) {
  if (is_in_graph) return await_in_graph(operation, wait);
  while (true) {
    if (wait.is_cancellation_point && wait.queue == nullptr) act_if_cancelled();
    if (left.faults != 0 && may_get_eintr(wait.on_signal) && !is_met(wait) &&
        inject(left.faults) != 0) {
      record(Role::notable, "gets EINTR");
      return Wake::interrupted;
    }
    const Wake wake = wait_once(operation, wait);
    if (wake != Wake::interrupted) return wake;
    if (wait.queue != nullptr) return Wake::spurious;
    const Handled handled = handle_signals();
    const bool fails = wait.on_signal == OnSignal::fails
                           ? handled != Handled::none
                           : wait.on_signal == OnSignal::fails_unless_restarted &&
                                 handled == Handled::interrupting;
    if (fails && !is_met(wait)) return Wake::interrupted;
  }
}

Wake Scheduler::wait_once(const Operation& operation, Wait& wait) {
  Thread& thread = *self;
  announce(operation, 1);
  thread.wait = &wait;
  const std::array causes{operation.cause, wait.next_cause};
  for (Cause* const cause : causes) {
    if (cause != nullptr) ++cause->waiters;
  }
  if (wait.deadline != never && local_time() >= wait.deadline) wait.deadline = 0;

  if (can_run(thread)) {
    offer_switch(operation.preemptible);
  } else {
    if (operation.cause != nullptr) chooser.segment.current.reads |= operation.cause->bit;
    if (wait.deadline != never) ++thread.pauses;
    thread.spin_steps = thread.turn_steps = 0;
    thread.rest = Rest::none;
    switch_threads(Decision::Kind::hand_over);
    thread.just_resumed = false;
  }

  thread.wait = nullptr;
  for (Cause* const cause : causes) {
    if (cause != nullptr) --cause->waiters;
  }
  if (is_interrupted(thread, wait)) return Wake::interrupted;
  return is_met(wait) ? Wake::met : end_unmet_wait(wait);
}

Wake Scheduler::end_unmet_wait(const Wait& wait) {
  using model::detail::WaitEnding;
  const WaitEnding ending = end_wait(wait, false);
  if (ending == WaitEnding::spurious) {
    record(Role::notable, "wakes spuriously");
    return Wake::spurious;
  }
  if (ending == WaitEnding::due) busy_rounds_ = 0;
  const bool is_early = ending == WaitEnding::early || std::exchange(jumped_early_, false);
  record(is_early ? Role::early_timeout : Role::routine, "its time is up");
  return Wake::timed_out;
}

bool Scheduler::has_what_it_needs(const Thread& thread) {
  return is_met(*thread.wait) || is_interrupted(thread, *thread.wait);
}

Candidate Scheduler::describe(const Thread& thread, Candidate::Kind kind) {
  const bool is_spinning =
      thread.spin.is_spinning() && (&thread == self || !thread.spin.would_see_a_change());
  if (kind == Candidate::Kind::ready && thread.rest != Rest::none) kind = Candidate::Kind::resting;
  return {thread.id,
          kind,
          thread.site,
          thread.next_object,
          is_spinning ? thread.spin.round() : 0,
          thread.rest == Rest::tired};
}

void Scheduler::fail_in_deadlock() const {
  explain_waits();
  found_bug("NoDeadlock", "deadlock: no thread can run");
}

Thread& Scheduler::next_thread(Decision::Kind kind) {
  begin_choosing();
  for (Thread* const thread : live_) {
    const bool has_given_way = thread != self && kind == Decision::Kind::hand_over;
    thread->rest = has_given_way && thread->rest == Rest::tired ? Rest::none : rest_of(*thread);
  }
  const Candidate* usual = list_candidates();
  if (kind == Decision::Kind::hand_over && usual != nullptr &&
      usual->kind == Candidate::Kind::resting) {
    let_time_pass();
    usual = list_candidates();
  }
  return pick_thread(kind, usual);
}

void Scheduler::switch_threads(Decision::Kind kind) {
  if (tracing()) self->waiting_at = tracing_now() ? unwound_stack() : quick_stack();
  const unsigned choices = channel->result.notes.choice_count;
  Thread& next = next_thread(kind);
  if (&next == self) return;
  if (kind == Decision::Kind::preemption) record(Role::notable, "is preempted");
  hand_baton_to(next, channel->result.notes.choice_count != choices);
}

void Scheduler::hand_baton_to(Thread& next, bool is_chosen) {
  Thread& thread = *self;
  Result& result = channel->result;
  if (result.switch_count != max_switches)
    channel->switches[result.switch_count++] = {result.event_count, is_chosen};
  thread.last_ran = result.steps;
  __builtin_unwind_init();  // its registers go on the stack, where the search for leaks looks
  const volatile char lowest = 0;
  thread.paused_at = address_of(&lowest);
  watch_prebuilt_code();
  if (is_resident) return switch_context(thread.context, next.context);
  next.baton.pass();
  thread.baton.take();
  if (!thread.finished) channel->running_thread.store(thread.system_id, std::memory_order_relaxed);
}

bool Scheduler::reuses() {
  begin_choosing();
  if (channel->plan.is_graph) return !(channel->result.could_reuse = true);
  if (unsigned budget = 1; reuse_ == Reuse::undecided)
    reuse_ = inject(budget) != 0 ? Reuse::yes : Reuse::no;
  return is_reusing();
}

unsigned Scheduler::choose(unsigned count) {
  if (count <= 1) return 0;
  begin_choosing();
  return channel->plan.is_graph ? choose_in_graph(count, graph::Fault::none) : Turns::choose(count);
}

unsigned Scheduler::inject(unsigned& budget, unsigned faults) {
  // The graph search keeps the budgets itself, since what is left depends on the order of the run.
  const bool is_timeout = &budget == &left.timeouts;
  const Rules& rules = channel->plan.rules;
  const bool is_of_graph =
      is_timeout ? rules.timeouts != 0 : &budget == &left.spurious && rules.spurious != 0;
  if (faults == 0 || (budget == 0 && !is_of_graph)) return 0;
  begin_choosing();
  if (!channel->plan.is_graph) return Turns::inject(budget, faults);
  return is_of_graph ? choose_in_graph(faults + 1,
                                       is_timeout ? graph::Fault::timeout : graph::Fault::spurious)
                     : 0;
}

unsigned Scheduler::note_decision(std::optional<unsigned> option, unsigned count, bool preempts) {
  if (option >= count) leave_graph("a step that depends on an order it cannot see");
  open_decision();
  const unsigned value = chooser.note_decision(option, preempts);
  if (value >= count) end_execution(Result::Ending::script_misfit);
  return value;
}

void Scheduler::depend_on(const Cause& cause) {
  if (is_in_graph && !touch_in_graph(cause)) return;
  note_use(cause);
  self->time = std::max(self->time, cause.time);
  self->just_resumed = false;
  self->last_cause = &cause;
}

void Scheduler::modify(Cause& cause) {
  depend_on(cause);
  note_change(cause);
  cause.time = self->time;
  if (self->spin.is_new_step()) ++cause.version;
  if (cause.waiters != 0) chooser.segment.note_blocking_others();
}

std::uint64_t Scheduler::state() const {
  std::uint64_t hash = mix(static_cast<std::uint64_t>(now_), busy_steps_);
  for (const Thread* const thread : threads_) {
    hash = mix(hash, thread->history + static_cast<unsigned>(rest_of(*thread)));
  }
  return hash;
}

void Scheduler::explain_waits() const {
  for (const Thread* const thread : live_) {
    const Wait* const wait = can_run(*thread) ? nullptr : thread->wait;
    Event event = check::describe(Role::stuck, "goes round a loop");
    if (wait != nullptr) {
      const unsigned holder = wait->holder != nullptr ? wait->holder(wait->object) : nobody;
      event = check::describe(Role::stuck, wait->what,
                              {wait->object, wait->joins != nobody ? wait->joins : holder});
    }
    event.thread = thread->id;
    event.stack = thread == self ? unwound_stack() : thread->waiting_at;
    add_finding(event);
  }
}

}  // namespace ctlpool::check
