// SPDX-License-Identifier: MIT
// Who decides the fate of a task that has a future.
//
//   queued -------> running ---------> done    Every arrow out of `queued` or `disowned` is one
//     | \                               ^      CAS, and whoever wins it decides: OneFate. A
//     |  disowned -> running_outside ---+      periodic task also goes from `running` back to
//     v    v                                   `queued`, or, if cancel() got there first, through
//    settling ---> cancelled                   `last_run` to `cancelled`.
//
// specs/futures/Futures.tla has an action for each step that is named here.
#pragma once

#include <exception>

#include "../core/os/compiler.hpp"
#include "../queues/concept.hpp"
#include "../task/tracked.hpp"
#include "future_outcome.hpp"

namespace ctlpool::detail {

template <class Sync>
class FutureCore : public Tracked, public FutureOutcome<Sync> {
 public:
  using FutureOutcome<Sync>::FutureOutcome;
  using FutureOutcome<Sync>::phase;

  [[nodiscard]] virtual TimePoint next_due() const noexcept { return due_now; }
  [[nodiscard]] virtual bool repeats() const noexcept { return false; }

  [[nodiscard]] virtual bool is_coroutine() const noexcept { return false; }
  /// Whether it is a Forwarding, in compose/.
  [[nodiscard]] virtual bool forwards() const noexcept { return false; }

  /// Only on a worker of its own pool. A periodic task is left to the queue, which has it again.
  [[nodiscard]] TimePoint runnable_from() const noexcept override {
    return helper() != nullptr ? next_due() : never;
  }

  bool run_here() override {
    Runner<Sync>* runner = helper();
    if (runner == nullptr || (next_due() != due_now && next_due() > Sync::now())) return false;
    runner->run_awaited(*this);
    return true;
  }

  void cancel_as_input() noexcept final { cancel(); }

  CTLPOOL_NOINLINE bool cancel() noexcept {
    if (this->is_over() || this->link().fork_watch.has_forked()) return false;
    const auto kept = Ref<FutureCore>::to(*this);  // the captures may own the caller's handle
    for (Phase seen = phase("Future.CancelRead");;) {
      if (is_unrun(seen)) {
        if (!replace("Future.CancelCas", seen, Phase::settling)) continue;
        if (seen == Phase::queued) {
          this->link().cancelled.increment();
          leave_queue();
        }
        end_with({Phase::cancelled});
        return answer(true);
      }
      if (seen > Phase::running_outside) return answer(false);
      if (repeats() && !replace("Future.LastRunCas", seen, Phase::last_run)) continue;
      return answer(cancel_running());
    }
  }

  [[nodiscard]] Needs needs() const noexcept override {
    const Phase seen = phase();
    if (seen >= Phase::done) return Needs::nothing;
    if (repeats()) return Needs::no_worker;  // only a cancel() is sure to end it
    if (seen == Phase::queued) return Needs::a_start;
    return seen == Phase::running ? Needs::an_end : Needs::no_worker;
  }

  [[nodiscard]] bool is_spent() const noexcept final { return phase() != Phase::queued; }

  [[nodiscard]] bool begin() noexcept final {
    return win("Future.BeginCas", Phase::queued, Phase::running);
  }

  [[nodiscard]] bool begin_early() noexcept final {
    if (!win("Future.BeginEarlyCas", Phase::queued, Phase::running)) return false;
    leave_queue();
    return true;
  }

  void conclude() noexcept override { this->seal(); }
  [[nodiscard]] bool finish() noexcept override {
    this->publish(Phase::done);
    return this->tell_end_unless_depended_on();
  }
  void tell_followers() noexcept final { this->tell_followers_of_end(); }

  bool disown() noexcept final {
    return advance("Future.DisownCas", Phase::queued, Phase::disowned);
  }

  CTLPOOL_COLD void run_disowned(const StopToken& token) noexcept final {
    if (!win("Future.OutsideCas", Phase::disowned, Phase::running_outside)) return;
    const bool threw = run_body(token) != nullptr;
    if (repeats()) return end_series(Phase::running_outside, threw, CancelReason::shutdown);
    announce(Phase::done);
  }

  bool try_drop(CancelReason reason, const std::exception_ptr& cause,
                Counter* tally) noexcept final {
    for (Phase seen = phase("Future.DropRead"); is_unrun(seen);) {
      if (replace("Future.DropCas", seen, Phase::settling)) {
        if (tally != nullptr) tally->increment();
        end_with({Phase::cancelled, reason, cause});
        return true;
      }
    }
    return false;
  }

  void release_entry() noexcept final {
    subject_.step("Future.ReleaseEntry");
    this->release();
  }

 protected:
  using FutureOutcome<Sync>::ending_;
  using FutureOutcome<Sync>::subject_;

  virtual void destroy_body() noexcept = 0;
  virtual void request_stop() noexcept = 0;

  virtual bool cancel_running() noexcept {
    request_stop();
    return repeats();
  }

  /// By whoever has won the task while its entry is still the pool's.
  virtual void leave_queue() noexcept = 0;

  bool advance(const char* action, Phase from, Phase to) noexcept {
    return replace(action, from, to);
  }

  /// After a periodic task's final run.
  void end_series(Phase run, bool threw, CancelReason otherwise) noexcept {
    if (!advance("Future.EndSeriesCas", run, Phase::settling)) return end_with({Phase::cancelled});
    end_with(threw ? Ending{Phase::done, {}, ending_.read().error}
                   : Ending{Phase::cancelled, otherwise});
  }

  bool win(const char* action, Phase from, Phase to) noexcept {
    if (!advance(action, from, to)) return false;
    this->hold();
    return true;
  }

  CTLPOOL_NOINLINE void end_with(Ending&& ending) noexcept {
    const Phase end = ending.phase;
    this->hold();
    ending_.write() = std::move(ending);
    subject_.step("Future.WriteEnding", end);
    destroy_body();
    announce(end);
  }

 private:
  using FutureOutcome<Sync>::phase_;

  static bool is_unrun(Phase seen) noexcept { return seen <= Phase::disowned; }

  [[nodiscard]] Runner<Sync>* helper() const noexcept {
    Runner<Sync>* runner = PermitHolder<Sync>::runner_here(this->link());
    const bool helps = runner != nullptr && runner->runs_awaited_tasks();
    return helps && !repeats() && !is_spent() ? runner : nullptr;
  }

  /// The one CAS. Either way it leaves in `seen` what it found.
  bool replace(const char* action, Phase& seen, Phase next) noexcept {
    const bool won = phase_.compare_exchange_strong(seen, next);
    subject_.step(action, seen);
    return won;
  }

  [[nodiscard]] bool answer(bool has_cancelled) const noexcept {
    subject_.step("Future.CancelReturns", has_cancelled);
    return has_cancelled;
  }

  void announce(Phase end) noexcept {
    this->seal();
    this->publish(end);
    this->tell_end();
  }
};

}  // namespace ctlpool::detail
