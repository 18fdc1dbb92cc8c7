// SPDX-License-Identifier: MIT
// Makes an execution's decisions, and notes each that was not the usual one.
//
// Decisions are numbered alike in every mode, so any execution can be replayed from those notes.
#pragma once

#include <optional>
#include <span>

#include "sampler.hpp"
#include "systematic.hpp"

namespace ctlpool::model::detail {

/// How an execution is to decide.
struct Course {
  enum class Mode : std::uint8_t {
    systematic,  ///< Asks `search`.
    graph,       ///< Is told, by note_decision().
    sample,
    replay,   ///< Follows the script by number.
    imitate,  ///< Follows as much of the script as it can, by anchor. It is sorted by those.
  };
  Mode mode = Mode::replay;
  SystematicSearch* search = nullptr;
  /// Equal for two prefixes that differ only in independent steps.
  std::uint64_t (*state)() = nullptr;
  bool counts_faults = false;  ///< As preemptions.
  bool crowded = false;        ///< There are more threads than a Segment can tell apart.
  std::uint64_t seed = 0;
  unsigned expected_points = 0;
  Weights weights{};
  std::span<const Choice> script{};
};

struct Notes {
  unsigned points = 0;  ///< At which a preemption could matter.
  unsigned choice_count = 0;
  unsigned followed = 0;         ///< Entries of the script.
  bool dropped_options = false;  ///< A decision had more than the search can hold.
};

class Chooser {
 public:
  /// Decisions may have been opened already, if none has been made.
  void begin(const Course& course, Notes& notes, std::span<Choice> choices);
  /// For another execution.
  void rewind() {
    number_ = 0;
    segment = {};
  }
  /// There is a crowd, and the course is not for one. The search will have to start again.
  void stop_asking() { may_ask_ = false; }

  /// Comes before each of the calls below. `place` counts the thread's own decisions.
  void open_decision(unsigned thread, unsigned place) {
    ++number_;
    running_ = thread;
    place_ = place;
  }
  [[nodiscard]] unsigned number() const { return number_; }

  /// `matters` is false where the systematic search has no use for a preemption. `describe()` gives
  /// the running thread as a Candidate.
  template <class Describe>
  [[nodiscard]] bool considers_preempting(bool matters, const Describe& describe) {
    if (matters) ++notes_->points;
    if (course_.mode == Course::Mode::systematic)
      return matters && course_.search->may_preempt_at(number_);
    if (course_.mode == Course::Mode::sample)
      return sampler_.considers_preempting(describe(), matters);
    return scripted_option().has_value();
  }
  [[nodiscard]] unsigned pick(Decision::Kind kind, std::span<const Candidate> candidates,
                              unsigned usual);
  /// A number below `count`. The usual one is 0.
  [[nodiscard]] unsigned pick_value(unsigned count, bool others_are_faults);
  /// A decision of the graph search. Without `option`, the script has it.
  [[nodiscard]] unsigned note_decision(std::optional<unsigned> option, bool preempts);

  Segment segment;  ///< Since the last question to the search.

 private:
  [[nodiscard]] std::optional<unsigned> scripted_option() const;
  unsigned ask_for_thread(Decision::Kind kind, std::span<const Candidate> candidates,
                          unsigned usual);
  unsigned ask(Decision question);
  [[nodiscard]] bool is_asking() const {
    return may_ask_ && number_ >= course_.search->next_question();
  }
  [[nodiscard]] std::uint64_t anchor() const { return std::uint64_t{running_} << 32 | place_; }
  void note_choice(unsigned option, bool preempts);

  Course course_;
  Notes* notes_ = nullptr;
  std::span<Choice> choices_;
  bool may_ask_ = true;
  unsigned number_ = 0;
  unsigned running_ = 0;
  unsigned place_ = 0;
  Sampler sampler_;
};

}  // namespace ctlpool::model::detail
