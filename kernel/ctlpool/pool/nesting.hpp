// SPDX-License-Identifier: MIT
// A task inside another, on a worker that would otherwise wait for it.
//
// Nesting may take an eighth of a worker's stack, so that the inner task has nearly all that it
// would have had by itself. Beyond that it runs on a *stand-in*: a thread with a fresh stack, which
// borrows the worker's permit while the worker waits to join it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <system_error>

#include "../core/os/compiler.hpp"
#include "admission.hpp"
#include "permits.hpp"
#include "pool.hpp"
#include "stack.hpp"
#include "task_runner.hpp"

namespace ctlpool::detail {

/// Whether `last(argument)` will be called when the thread ends, or when it calls exit().
template <class Sync>
bool call_at_thread_exit([[maybe_unused]] void (*last)(void*), [[maybe_unused]] void* argument) {
  if constexpr (requires { Sync::Thread::at_exit(last, argument); }) {
    Sync::Thread::at_exit(last, argument);
    return true;
  }
  return false;
}

/// Lives at the bottom of a thread's stack, for as long as the thread may run tasks.
template <class Sync, class Queue>
class Nesting final : public Runner<Sync> {
 public:
  Nesting(PoolWorker<Sync, Queue>& worker, TaskRunner<Sync, Queue>& tasks,
          PermitHolder<Sync>& presence, std::size_t extra_stack = 0,
          std::size_t stack_below = 0) noexcept
      : Runner<Sync>(extra_stack + stack_size(worker) / 8),
        worker_(worker),
        tasks_(tasks),
        presence_(presence),
        nested_stack_(stack_below + this->allowance_) {
    const Settings& settings = worker.pool.settings;
    presence.runner = this;
    if (!settings.name.empty()) {
      Sync::Thread::name_self(ThreadName(settings.name, worker.number).text);
    }
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { presence_.runner = nullptr; }

  [[nodiscard]] PoolLink<Sync>& link() const noexcept override { return *worker_.pool.link; }

  [[nodiscard]] bool runs_awaited_tasks() const noexcept override {
    return worker_.pool.settings.run_awaited_tasks;
  }

  void run_awaited(Tracked& task) override { run({.awaited = &task}); }
  void run_unqueued(const TaskSource& source) override { run({.source = &source}); }

  [[nodiscard]] bool hand_over(OverflowEntry<Task>& entry) noexcept override {
    return !worker_.pool.fork_watch.has_forked() &&
           Admitter(worker_.pool).admit_overflow(entry, {.after_shutdown = true});
  }

  CTLPOOL_COLD void desert() noexcept override {
    Pool<Sync, Queue>& pool = worker_.pool;
    presence_.role = Role::none;
    tasks_.busy.clear();
    pool.stalls.note_deserter();
    Permits(pool).resign();
    typename Sync::Lock lock(pool.mutex);
    pool.workers.forget(lock, worker_);
  }

 private:
  static constexpr std::size_t stand_in_extra_stack = std::size_t{8} << 20U;
  static constexpr std::size_t most_nested_stack = std::size_t{1} << 30U;

  struct Job {
    Tracked* awaited = nullptr;
    const TaskSource* source = nullptr;
  };

  struct StandIn {
    Nesting& principal;
    Job job;
    std::size_t extra_stack;
    typename Sync::Thread thread{};
    std::optional<PermitHolder<Sync>> presence{};  // outlasts the thread_local destructors
  };

  [[nodiscard]] static std::size_t stack_size(const PoolWorker<Sync, Queue>& worker) noexcept {
    const std::size_t chosen = worker.pool.settings.thread.stack_size;
    return chosen != 0 ? chosen : Sync::default_stack_size();
  }

  void run(Job job) {
    if (!this->has_stack()) return run_on_stand_in(job);
    run_here(job);
  }

  void run_here(Job job) noexcept {
    if (job.source != nullptr) return run_source(*job.source);
    if (job.awaited->begin_early()) tasks_.run_nested(nullptr, job.awaited);
  }

  CTLPOOL_RARE void run_source(const TaskSource& source) noexcept {
    Task task;
    source(task);
    worker_.pool.accepted_directly.increment();
    Tracked* tracked = TaskAccess::tracked(task);
    if (tracked == nullptr || tracked->begin()) tasks_.run_nested(&task, tracked);
  }

  CTLPOOL_RARE void run_on_stand_in(Job job) {
    if (nested_stack_ >= most_nested_stack) raise_too_deep(most_nested_stack);
    ThreadSetup setup = worker_.pool.settings.thread;
    StandIn stand_in{*this, job, setup.factory ? 0 : stand_in_extra_stack};
    if (!setup.factory) setup.stack_size = stack_size(worker_) + stand_in.extra_stack;
    if (const int code = stand_in.thread.start(&stand_in_main, &stand_in, setup)) {
      raise(std::system_error(code, std::generic_category(),
                              "ctlpool: a worker's stack is full of nested tasks, and no thread "
                              "could be started to go on"));
    }
    stand_in.thread.join();
  }

  CTLPOOL_RARE static void stand_in_main(void* argument) noexcept {
    StandIn& self = *static_cast<StandIn*>(argument);
    Nesting& principal = self.principal;
    Pool<Sync, Queue>& pool = principal.worker_.pool;
    self.presence.emplace(*pool.link, Role::worker, pool.stalls, 1);
    const bool ends_later = call_at_thread_exit<Sync>(&end_stand_in, &self);
    {
      Nesting nesting(principal.worker_, principal.tasks_, *self.presence, self.extra_stack,
                      principal.nested_stack_);
      pool.hooks.call(pool.settings.on_thread_start);
      nesting.run_here(self.job);
      pool.hooks.call(pool.settings.on_thread_exit);
    }
    if (!ends_later) end_stand_in(&self);
  }

  static void end_stand_in(void* argument) noexcept {
    std::optional<PermitHolder<Sync>>& presence = static_cast<StandIn*>(argument)->presence;
    presence->is_in_exit = presence->runner != nullptr;
    if (!presence->is_in_exit) presence.reset();
  }

  PoolWorker<Sync, Queue>& worker_;
  TaskRunner<Sync, Queue>& tasks_;
  PermitHolder<Sync>& presence_;
  const std::size_t nested_stack_;  // that the worker and its stand-ins, up to this one, may use
};

}  // namespace ctlpool::detail
