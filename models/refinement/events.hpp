// SPDX-License-Identifier: MIT
// Joins each step event to the future or group that it names, and shows it to a tracker.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../relacy/observer.hpp"
#include "../relacy/scenario.hpp"

namespace ctlpool::model {

struct Event {
  unsigned thread = 0;
  std::string_view action;
  std::uint64_t value = 0;
  std::uint64_t subject = 0;  ///< From 1, if it names one.
  std::uint64_t clock = 0;    ///< The model's own, whatever the kernel has read.
};

/// Why a trace is not a behaviour of a spec.
using Protest = std::optional<std::string>;

/// A tracker has step(event), finish(), and the static `kind`, `subject_kind`, `promises`,
/// `reads(action)` and `is_named(event)`. It is made anew for each execution.
template <class AnyTracker>
class EventObserver final : public Observer {
 public:
  /// Is shown each trace that has been followed to its end.
  std::function<void(const std::vector<Event>&, const AnyTracker&)> tap;

  void begin_model() override { traces_ = steps_ = 0; }

  void begin_execution() override {
    tracker_.emplace();
    events_.clear();
    unnamed_.reset();
  }

  void step(unsigned thread, const char* action, std::uint64_t value) override {
    if (!AnyTracker::reads(action)) return;
    require_name();
    const auto clock = static_cast<std::uint64_t>(peek_clock().time_since_epoch().count());
    const Event event{.thread = thread, .action = action, .value = value, .clock = clock};
    if (!AnyTracker::is_named(event)) return follow(event);
    unnamed_ = event;
  }

  void name(unsigned /*thread*/, const char* /*verb*/, const char* kind,
            std::uint64_t number) override {
    if (!unnamed_ || kind != std::string_view(AnyTracker::subject_kind)) return;
    unnamed_->subject = number;
    follow(*unnamed_);
    unnamed_.reset();
  }

  void end_execution() override {
    require_name();
    if (const Protest protest = tracker_->finish()) fail("Refinement: " + *protest);
    if (events_.empty()) return;
    ++traces_;
    if (tap) tap(events_, *tracker_);
  }

  [[nodiscard]] Counts counts() const override {
    if (steps_ == 0) return {};
    const std::string kind = AnyTracker::kind;
    return {{kind + " traces", traces_}, {kind + " steps", steps_}};
  }

  [[nodiscard]] const char* promises() const override {
    return steps_ == 0 ? "" : AnyTracker::promises;
  }

 private:
  void follow(const Event& event) {
    ++steps_;
    events_.push_back(event);
    if (const Protest protest = tracker_->step(event)) {
      const std::string whose = event.subject == 0 ? ""
                                                   : std::string(" (") + AnyTracker::subject_kind +
                                                         " " + std::to_string(event.subject) + ")";
      fail("Refinement: " + *protest + whose);
    }
  }

  void require_name() const {
    if (unnamed_) fail("Refinement: " + std::string(unnamed_->action) + " names nothing");
  }

  std::optional<AnyTracker> tracker_;
  std::optional<Event> unnamed_;
  std::vector<Event> events_;
  std::uint64_t traces_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace ctlpool::model
