// SPDX-License-Identifier: MIT
// What every pool model shares: a real pool, and an account of each task's fate.
#pragma once

#include <array>
#include <ctlpool/exec/thread_pool.hpp>
#include <ctlpool/model/ctl_word.hpp>
#include <ctlpool/model/model.hpp>
#include <optional>

#include "../refinement/parts.hpp"
#include "../refinement/refinement.hpp"
#include "job.hpp"

namespace ctlpool::model {

/// The pool's spec has no timers, no purge and no allocation failure.
enum class Spec : std::uint8_t { follows, does_not_cover };

/// A pool without a start hook counts a new worker as free at once.
enum class StartHook : std::uint8_t { checks, none };

template <class AnyPool>
class BasicTrial {
 public:
  template <class... More>
  BasicTrial(Options options, Spec spec, StartHook start_hook = StartHook::checks, More... more)
      : most_workers_(options.max_size.value_or(std::max<std::size_t>(*options.core_size, 1))),
        grows_first_(options.growth == Growth::threads_first) {
    if (spec == Spec::follows) refine(options);
    refine_futures();
    add_hooks(options);
    if (start_hook == StartHook::none) options.on_thread_start = nullptr;
    pool_.emplace(std::move(options), more...);
  }

  AnyPool& operator*() { return *pool_; }
  AnyPool* operator->() { return &*pool_; }

  /// `name` is its line in a counterexample.
  Job& job(const char* name) { return jobs_.at(job_count_++).emplace(name); }

  /// On a worker it stays in its body until it is released, at the latest by finish().
  Job& held_job(const char* name) {
    Job& held = job(name);
    held.action = [&held] {
      if (is_on_worker()) held.released.wait();
    };
    return held;
  }

  Admission offer(Job& job, Priority priority = {}) {
    return job.record(pool_->try_execute(priority, job.body()));
  }

  void execute(Job& job, Site site = {}) {
    expect(static_cast<bool>(offer(job)), "OneFate: a pool that had room refused a task", site);
  }

  Job::Result& submit(Job& job) { return job.record(pool_->submit(job.body())); }

  void resize(std::size_t core, std::size_t max) {
    most_workers_ = std::max(most_workers_, max);
    pool_->resize(core, max);
  }

  void submit_unless_refused(Job& job) {
    try {
      submit(job);
    } catch (const RejectedError&) {
      note("is refused");
    }
  }

  /// Runs what is handed back, so that a task both handed back and run on a worker runs twice.
  void shutdown_now() {
    for (Task& task : pool_->shutdown_now()) task();
  }

  void await_termination() {
    relying_on("Terminates", [&] { pool_->await_termination(); });
    expect_terminated();
  }

  void destroy() {
    relying_on("Terminates", [&] { pool_.reset(); });
    expect_terminated();
  }

  /// Destroys the pool, which another thread may still be keeping or using.
  void release_pool() { pool_.reset(); }

  /// Ends the race, and checks every promise that holds at rest. A lost task is a deadlock here.
  void finish() {
    wind_down();
    if (pool_) expect_nothing_waits_needlessly();
    for_each_job([](Job& job) { job.released.open(); });
    if (pool_) finish_pool();

    std::size_t abandoned = 0;
    for_each_job([&](Job& job) { abandoned += job.audit() == Job::Fate::abandoned ? 1U : 0U; });
    expect(abandoned <= errors_, "OneFate: an accepted task was destroyed unrun, and nobody told");
    expect(abandoned == 0 || failed_starts_ != 0, "Drains: a task was given up for no reason");
  }

  [[nodiscard]] static unsigned permits() { return ctl::count_of(peek_ctl_word()); }
  [[nodiscard]] std::size_t errors() const { return errors_; }

 private:
  void add_hooks(Options& options) {
    options.thread_factory = [](const auto& /*body*/) { return std::thread(); };  // never called
    options.on_error = [this](const std::exception_ptr& /*error*/) {
      expect_no_lock();
      ++errors_;
    };
    options.on_thread_start = [this] {
      expect_no_lock();
      expect(permits() <= most_workers_, "WithinMax: there are more permits than max_size");
    };
    options.on_thread_exit = [] { expect_no_lock(); };
    options.on_terminated = [this] {
      expect_no_lock();
      expect(++terminations_.write() == 1, "Terminates: the hook ran twice");
    };
  }

  /// With held jobs still on their workers. Timers wait for the clock, so they are left out.
  void expect_nothing_waits_needlessly() {
    const Stats stats = pool_->stats();
    if (stats.queued == 0 || !std::is_same_v<AnyPool, BasicThreadPool<ModelSync>>) return;
    expect(stats.idle == 0, "NoStranding: a task stays queued beside a sleeping worker");
    const bool may_grow = stats.state == RunState::running && stats.failed_starts == 0;
    expect(!grows_first_ || !may_grow || stats.pool_size >= stats.max_size,
           "GrowsFirst: a task stays queued although the pool may grow");
  }

  void finish_pool() {
    const bool is_running = ctl::state_of(peek_ctl_word()) == ctl::running;
    relying_on(is_running ? "NoStranding" : "Drains",
               [&] { for_each_job([](Job& job) { job.await_fate(); }); });
    if (is_running) {
      settle();
      expect(permits() == pool_->stats().idle, "CountExact: a permit has no worker");
      pool_->shutdown();
    }
    await_termination();

    const Stats stats = pool_->stats();
    expect(
        stats.submitted == stats.completed + stats.cancelled + stats.discarded + stats.handed_back,
        "OneFate: stats() does not count each accepted task once");
    failed_starts_ = stats.failed_starts;
    pool_.reset();
  }

  void expect_terminated() {
    expect(workers_alive() == 0, "Joined: a worker thread outlived the wait for termination");
    relying_on("Joined", [&] {
      expect(terminations_.read() == 1, "Terminates: the hook did not run");
      for_each_job([](Job& job) { (void)job.runs.read(); });
    });
  }

  template <class Visit>
  void for_each_job(Visit visit) {
    for (std::size_t index = 0; index < job_count_; ++index) visit(*jobs_[index]);
  }

  std::size_t most_workers_;
  bool grows_first_;
  std::size_t errors_ = 0;
  std::uint64_t failed_starts_ = 0;
  Guarded<unsigned> terminations_;
  std::array<std::optional<Job>, 5> jobs_;
  std::size_t job_count_ = 0;
  std::optional<AnyPool> pool_;
};

struct Trial : BasicTrial<BasicThreadPool<ModelSync>> {
  explicit Trial(Options options, Spec spec = Spec::follows,
                 StartHook start_hook = StartHook::checks)
      : BasicTrial(std::move(options), spec, start_hook) {}
};

}  // namespace ctlpool::model
