// SPDX-License-Identifier: MIT
// Makes an execution's decisions as its plan says, and notes each that was not the usual one.
//
// Decisions are numbered alike in every mode, so any execution can be replayed from those notes.
#pragma once

#include <optional>
#include <span>

#include "thread.hpp"

namespace ctlpool::check {

using model::detail::Candidate;

[[nodiscard]] Candidate candidate_for(const Thread& thread, Candidate::Kind kind);

class Chooser {
 public:
  /// Before the first thread. The first decision calls it too, and no later call does anything.
  void begin();
  void finish();

  /// Comes before each of the three calls below.
  void open_decision() {
    ++number_;
    ++self->decisions;
  }
  /// `matters` is false where the systematic search has no use for a preemption.
  [[nodiscard]] bool considers_preempting(bool matters);
  [[nodiscard]] Thread& pick(Decision::Kind kind, std::span<const Candidate> candidates,
                             Thread& usual);
  /// A number below `count`. The usual one is 0.
  [[nodiscard]] unsigned pick_value(unsigned count, bool others_are_faults);
  /// A decision of the graph search. Without `option`, the script has it.
  [[nodiscard]] unsigned note_decision(std::optional<unsigned> option, unsigned count,
                                       bool preempts);

  Segment segment;  ///< Since the last question to the search.

 private:
  [[nodiscard]] std::optional<unsigned> scripted_option() const;
  Thread& sample(std::span<const Candidate> candidates, Thread& usual);
  Thread& follow_script(std::span<const Candidate> candidates, Thread& usual);
  Thread& ask_for_thread(Decision::Kind kind, std::span<const Candidate> candidates, Thread& usual);
  unsigned ask(Decision question);
  [[nodiscard]] bool is_asking() const;
  void note_choice(unsigned option, bool preempts);

  Plan::Mode mode_ = Plan::Mode::replay;
  bool has_begun_ = false;
  unsigned number_ = 0;
  Table<unsigned> anchored_options_;  ///< Each plus one.
};

}  // namespace ctlpool::check
