// SPDX-License-Identifier: MIT
// One task of a model, and all that happened to it.
#pragma once

#include <chrono>
#include <ctlpool/exec/future.hpp>
#include <ctlpool/model/ctl_word.hpp>
#include <ctlpool/model/model.hpp>
#include <functional>
#include <utility>

namespace ctlpool::model {

using namespace std::chrono_literals;

inline void expect_no_lock(Site site = {}) {
  expect(locks_held() == 0, "NoUserCodeUnderLock: the pool ran the user's code under a lock", site);
}

[[nodiscard]] inline bool is_on_worker() {
  using Presence = ctlpool::detail::Presence<ModelSync>;
  const auto* presence = static_cast<const Presence*>(ModelSync::thread_slot());
  while (presence != nullptr && presence->role != ctlpool::detail::Role::worker) {
    presence = presence->outer();
  }
  return presence != nullptr;
}

class Job {
 public:
  using Result = Future<void, ModelSync>;
  enum class Fate : std::uint8_t { refused, ran, cancelled, abandoned };

  /// What the pool gets. Moving and destroying it count as the user's code.
  class Body {
   public:
    explicit Body(Job& job) : job_(&job) {}
    Body(Body&& other) noexcept : job_(std::exchange(other.job_, nullptr)) { expect_no_lock(); }
    ~Body() {
      expect_no_lock();
      if (job_ != nullptr) job_->end();
    }
    void operator()() const { job_->run(); }

   private:
    Job* job_;
  };

  explicit Job(const char* name) : name_(name) {}

  [[nodiscard]] Body body() { return Body(*this); }

  Admission record(Admission admission) {
    is_accepted_ = static_cast<bool>(admission);
    return admission;
  }
  Result& record(Result result) {
    is_accepted_ = true;
    return future = std::move(result);
  }

  /// A job that never starts is a deadlock here, which is laid to `promise`.
  void await_start(const char* promise, Site site = {}) const {
    relying_on(promise, [&] { started_.wait(site); });
  }
  void await_fate() const {
    if (is_accepted_) ended_.wait();
  }
  [[nodiscard]] bool is_accepted() const { return is_accepted_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// Once the pool has gone.
  Fate audit() {
    const bool ran = runs.read() != 0;
    expect(is_accepted_ || !ran, "OneFate: a refused task ran");
    if (!is_accepted_) return Fate::refused;
    expect(has_ended_, "OneFate: an accepted task was neither run nor destroyed");
    if (!future.valid()) return ran ? Fate::ran : Fate::abandoned;
    expect(future.is_done(), "FuturesResolve: a future outlived its pool, still pending");
    expect(is_periodic || future.is_cancelled() != ran, "OneFate: the future has the wrong fate");
    return ran ? Fate::ran : Fate::cancelled;
  }

  std::function<void()> action;  ///< What it does besides being counted.
  bool is_periodic = false;
  Gate released;
  Guarded<unsigned> runs;  ///< So two runs that overlap are a data race.
  Result future;

 private:
  void run() {
    note(name_);
    expect_no_lock();
    expect(!is_on_worker() || ctl::state_of(peek_ctl_word()) < ctl::tidying,
           "Drains: a task started on a worker after TIDYING");
    relying_on("OneFate", [&] { expect(++runs.write() == 1 || is_periodic, "a task ran twice"); });
    started_.open();
    if (action) action();
  }

  void end() {
    has_ended_ = true;
    ended_.open();
  }

  const char* name_;
  bool is_accepted_ = false;
  bool has_ended_ = false;
  Gate started_;
  Gate ended_;
};

}  // namespace ctlpool::model
