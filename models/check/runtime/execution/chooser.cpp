// SPDX-License-Identifier: MIT
#include "chooser.hpp"

#include <algorithm>

#include "../system/resident.hpp"
#include "scheduler.hpp"
#include "shadow.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

using Mode = Plan::Mode;
constexpr unsigned segment_threads = model::detail::max_threads;
constexpr unsigned end_of_segment = model::detail::no_thread;
constexpr unsigned most_options = 32;

constinit model::detail::Sampler sampler;

Thread& thread_of(const Candidate& candidate) { return *scheduler.threads()[candidate.thread]; }

std::uint64_t present_anchor() { return std::uint64_t{self->id} << 32 | self->decisions; }

const Candidate* find_candidate(std::span<const Candidate> candidates, unsigned thread) {
  const auto found = std::find_if(candidates.begin(), candidates.end(),
                                  [&](const Candidate& one) { return one.thread == thread; });
  return found != candidates.end() ? &*found : nullptr;
}

/// Whether the systematic search tries it.
bool is_option(const Candidate& candidate, Decision::Kind kind) {
  return candidate.kind != Candidate::Kind::resting ||
         (kind == Decision::Kind::preemption && thread_of(candidate).rest == Rest::tired);
}

}  // namespace

Candidate candidate_for(const Thread& thread, Candidate::Kind kind) {
  const bool is_spinning =
      thread.spin.is_spinning() && (&thread == self || !thread.spin.would_see_a_change());
  return {thread.id, kind, thread.site, thread.next_object, is_spinning};
}

void Chooser::begin() {
  if (std::exchange(has_begun_, true)) return;
  branch_here();
  learn_racy_sites();
  const Plan& plan = channel->plan;
  mode_ = plan.mode;
  if (mode_ == Mode::sample) sampler.begin(plan.seed, plan.expected_points, plan.weights);
  for (unsigned index = 0; mode_ == Mode::imitate && index < plan.script_size; ++index) {
    anchored_options_[channel->script[index].anchor] = channel->script[index].option + 1;
  }
}

void Chooser::finish() {
  segment.note_blocking_others();
  segment.switch_threads(self->id, end_of_segment);
  channel->segment = segment;
}

bool Chooser::considers_preempting(bool matters) {
  if (matters) ++channel->result.points;
  if (mode_ == Mode::systematic) return matters && channel->plan.search->may_preempt_at(number_);
  if (mode_ == Mode::sample) {
    return sampler.considers_preempting(candidate_for(*self, Candidate::Kind::ready),
                                        self->spin.round(), matters);
  }
  return scripted_option().has_value();
}

Thread& Chooser::pick(Decision::Kind kind, std::span<const Candidate> candidates, Thread& usual) {
  begin();
  Thread& picked = mode_ == Mode::systematic ? ask_for_thread(kind, candidates, usual)
                   : mode_ == Mode::sample   ? sample(candidates, usual)
                                             : follow_script(candidates, usual);
  if (&picked != &usual) {
    const bool is_fault = find_candidate(candidates, picked.id)->kind == Candidate::Kind::fault;
    note_choice(picked.id, kind == Decision::Kind::preemption || is_fault);
  }
  return picked;
}

unsigned Chooser::pick_value(unsigned count, bool others_are_faults) {
  begin();
  unsigned value = 0;
  if (mode_ == Mode::sample) {
    value = sampler.pick_value(count, others_are_faults);
  } else if (mode_ != Mode::systematic) {
    value = scripted_option().value_or(0);
    if (value >= count) value = 0;
  } else if (is_asking() && (!others_are_faults || channel->plan.search->may_preempt_at(number_))) {
    if (count > most_options) channel->result.dropped_options = true;
    const unsigned options = ~0U >> (most_options - std::min(count, most_options));
    value =
        ask({Decision::Kind::value, number_, options, 0, 0, others_are_faults ? options - 1 : 0});
  }
  if (value != 0) note_choice(value, others_are_faults);
  return value;
}

unsigned Chooser::note_decision(std::optional<unsigned> option, unsigned count, bool preempts) {
  open_decision();
  const unsigned value = option ? *option : scripted_option().value_or(0);
  if (value >= count && option) leave_graph("a step that depends on an order it cannot see");
  if (value >= count) end_execution(Result::Ending::script_misfit);
  if (value != 0) note_choice(value, preempts);
  return value;
}

std::optional<unsigned> Chooser::scripted_option() const {
  if (mode_ == Mode::imitate) {
    const unsigned found = anchored_options_.find(present_anchor());
    return found != 0 ? std::optional(found - 1) : std::nullopt;
  }
  const unsigned next = channel->result.followed;
  if (next == channel->plan.script_size || channel->script[next].number > number_) return {};
  if (channel->script[next].number < number_) end_execution(Result::Ending::script_misfit);
  return channel->script[next].option;
}

Thread& Chooser::sample(std::span<const Candidate> candidates, Thread& usual) {
  if (channel->result.choice_count > max_choices / 2) sampler.stop();
  const bool gives_way = self->rest != Rest::none && self->wait == nullptr && !self->finished;
  if (gives_way && !candidates.empty() && sampler.prolongs_spin()) return *self;
  return *scheduler.threads()[sampler.pick(candidates, usual.id)];
}

Thread& Chooser::follow_script(std::span<const Candidate> candidates, Thread& usual) {
  const Candidate* const scripted = find_candidate(candidates, scripted_option().value_or(nobody));
  return scripted != nullptr ? thread_of(*scripted) : usual;
}

// The search holds its options as 32 bits. They stand for thread ids, or in a crowd for ranks.
Thread& Chooser::ask_for_thread(Decision::Kind kind, std::span<const Candidate> candidates,
                                Thread& usual) {
  Decision question{kind, number_, 0, 0, 0};
  std::array<Thread*, most_options> threads{};
  unsigned rank = 0;
  for (const Candidate& candidate : is_asking() ? candidates : candidates.first(0)) {
    const bool is_usual = candidate.thread == usual.id;
    if (!is_usual && !is_option(candidate, kind)) continue;
    if (!is_usual && rank == most_options - 1) {
      channel->result.dropped_options = true;
      continue;
    }
    const unsigned option = !channel->plan.crowded ? candidate.thread : is_usual ? 0 : ++rank;
    threads[option] = &thread_of(candidate);
    question.options |= 1U << option;
    if (is_usual) question.usual = option;
    if (candidate.kind == Candidate::Kind::fault) question.faults |= 1U << option;
    if (channel->plan.crowded) question.state += mix(option + 1, candidate.thread);
  }
  if (std::popcount(question.options) > 1) return *threads[ask(question)];
  if (kind == Decision::Kind::hand_over) {
    segment.switch_threads(self->id, std::min(usual.id, end_of_segment));
  }
  return usual;
}

bool Chooser::is_asking() const {
  // Otherwise the supervisor will start again, for a crowd.
  const bool fits = channel->plan.crowded || channel->result.threads <= segment_threads;
  return fits && number_ >= channel->plan.search->next_question();
}

unsigned Chooser::ask(Decision question) {
  question.state = mix(scheduler.state(), question.state);
  if (channel->plan.crowded) segment.note_blocking_others();  // so no preemption is skipped
  segment.switch_threads(self->id, end_of_segment);
  return channel->plan.search->decide(question, std::exchange(segment, {}));
}

void Chooser::note_choice(unsigned option, bool preempts) {
  Result& result = channel->result;
  if (result.choice_count == max_choices) {
    give_up("a limit was passed: a schedule has at most %u choices", max_choices);
  }
  channel->choices[result.choice_count++] = {number_, option, present_anchor(), preempts};
  if (mode_ == Mode::replay) ++result.followed;
}

}  // namespace ctlpool::check
