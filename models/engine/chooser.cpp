// SPDX-License-Identifier: MIT
#include "chooser.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::model::detail {
namespace {

constexpr unsigned most_options = 32;

const Candidate* find_candidate(std::span<const Candidate> candidates,
                                std::optional<unsigned> thread) {
  const auto found = std::find_if(candidates.begin(), candidates.end(),
                                  [&](const Candidate& one) { return one.thread == thread; });
  return found != candidates.end() ? &*found : nullptr;
}

/// Whether the systematic search tries it.
bool is_option(const Candidate& candidate, Decision::Kind kind) {
  return candidate.kind != Candidate::Kind::resting ||
         (kind == Decision::Kind::preemption && candidate.is_only_tired);
}

}  // namespace

void Chooser::begin(const Course& course, Notes& notes, std::span<Choice> choices) {
  course_ = course;
  notes_ = &notes;
  choices_ = choices;
  if (course.mode == Course::Mode::sample)
    sampler_.begin(course.seed, course.expected_points, course.weights);
}

unsigned Chooser::pick(Decision::Kind kind, std::span<const Candidate> candidates, unsigned usual) {
  unsigned picked = usual;
  if (course_.mode == Course::Mode::systematic) {
    picked = ask_for_thread(kind, candidates, usual);
  } else if (course_.mode == Course::Mode::sample) {
    const Candidate* const running = find_candidate(candidates, running_);
    const bool gives_way = running != nullptr && running->kind == Candidate::Kind::resting;
    picked = gives_way && sampler_.prolongs_spin() ? running_ : sampler_.pick(candidates, usual);
  } else if (const Candidate* const scripted = find_candidate(candidates, scripted_option())) {
    picked = scripted->thread;
  }
  if (picked != usual) {
    const bool is_fault = find_candidate(candidates, picked)->kind == Candidate::Kind::fault;
    note_choice(picked, kind == Decision::Kind::preemption || is_fault);
  }
  return picked;
}

unsigned Chooser::pick_value(unsigned count, bool others_are_faults) {
  const bool preempts = others_are_faults && course_.counts_faults;
  unsigned value = 0;
  if (course_.mode == Course::Mode::sample) {
    value = sampler_.pick_value(count, preempts);
  } else if (course_.mode != Course::Mode::systematic) {
    value = scripted_option().value_or(0);
    if (value >= count) value = 0;
  } else if (is_asking() && (!preempts || course_.search->may_preempt_at(number_))) {
    if (count > most_options) notes_->dropped_options = true;
    const unsigned options = ~0U >> (most_options - std::min(count, most_options));
    value = ask({Decision::Kind::value, number_, options, 0, 0, preempts ? options - 1 : 0});
  }
  if (value != 0) note_choice(value, preempts);
  return value;
}

unsigned Chooser::note_decision(std::optional<unsigned> option, bool preempts) {
  const unsigned value = option ? *option : scripted_option().value_or(0);
  if (value != 0) note_choice(value, preempts);
  return value;
}

std::optional<unsigned> Chooser::scripted_option() const {
  const std::span<const Choice> script = course_.script;
  if (course_.mode == Course::Mode::imitate) {
    const auto found = std::partition_point(
        script.begin(), script.end(), [&](const Choice& one) { return one.anchor < anchor(); });
    if (found == script.end() || found->anchor != anchor()) return std::nullopt;
    return found->option;
  }
  if (notes_->followed == script.size() || script[notes_->followed].number != number_)
    return std::nullopt;
  return script[notes_->followed].option;
}

// The search holds its options as 32 bits. They stand for threads, or in a crowd for ranks.
unsigned Chooser::ask_for_thread(Decision::Kind kind, std::span<const Candidate> candidates,
                                 unsigned usual) {
  Decision question{kind, number_, 0, 0, 0};
  std::array<std::uint16_t, most_options> threads{};
  unsigned rank = 0;
  for (const Candidate& candidate : is_asking() ? candidates : candidates.first(0)) {
    const bool is_usual = candidate.thread == usual;
    if (!is_usual && !is_option(candidate, kind)) continue;
    if (!is_usual && rank == most_options - 1) {
      notes_->dropped_options = true;
      continue;
    }
    const unsigned option = !course_.crowded ? candidate.thread : is_usual ? 0 : ++rank;
    threads[option] = static_cast<std::uint16_t>(candidate.thread);
    question.options |= 1U << option;
    if (is_usual) question.usual = option;
    if (candidate.kind == Candidate::Kind::fault && course_.counts_faults)
      question.faults |= 1U << option;
    if (course_.crowded) question.state += mix(option + 1, candidate.thread);
  }
  if ((question.options & (question.options - 1)) != 0) return threads[ask(question)];
  if (kind == Decision::Kind::hand_over)
    segment.switch_threads(running_, std::min(usual, no_thread));
  return usual;
}

unsigned Chooser::ask(Decision question) {
  question.state = mix(course_.state(), question.state);
  if (course_.crowded) segment.note_blocking_others();  // so no preemption is skipped
  segment.switch_threads(running_, no_thread);
  return course_.search->decide(question, std::exchange(segment, {}));
}

void Chooser::note_choice(unsigned option, bool preempts) {
  choices_[notes_->choice_count++] = {number_, option, anchor(), preempts};
  if (notes_->choice_count == choices_.size() / 2) sampler_.stop();  // nothing else makes so many
  if (course_.mode == Course::Mode::replay) ++notes_->followed;
}

}  // namespace ctlpool::model::detail
