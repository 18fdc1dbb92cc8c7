// SPDX-License-Identifier: MIT
// What a reviewer implements to run the conformance kit on a pool: a Pool, and adapter().
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <stdexcept>

namespace jdk {
class Subject;
struct Script;
}  // namespace jdk

namespace conformance {

using Task = std::function<void()>;

/// What a pool claims beyond a fixed number of workers on an unbounded queue.
enum class Feature {
  refusal,            ///< execute() may race or follow a shutdown, and then returns false.
  reentrant,          ///< A task, or a task's destructor, may call execute().
  throwing_tasks,     ///< The pool goes on after a task throws.
  shutdown_now,       ///< Pool::shutdown_now(), which may race shutdown().
  futures,            ///< Pool::submit().
  resize,             ///< Pool::resize().
  state,              ///< Pool::state().
  elastic,            ///< Shape::core may be below Shape::max, or 0; Shape::keep_alive.
  threads_first,      ///< Shape::threads_first.
  start_failure,      ///< Shape::before_thread_start, with threads that start on demand.
  termination_hook,   ///< Shape::on_terminated.
  concurrent_resize,  ///< Two calls of Pool::resize() may race.
  wait_idle,          ///< Pool::wait_idle(), from any number of threads.
};

/// The pool that a scenario asks for. Unless a feature says otherwise, only `max` matters.
struct Shape {
  unsigned core = 2;
  unsigned max = 2;
  std::chrono::microseconds keep_alive = std::chrono::hours(1);
  bool threads_first = false;  ///< Grow up to `max` before queueing.

  /// To be called before each thread is made. It may block, or fail that start by throwing.
  std::function<void()> before_thread_start = [] {};
  std::function<void()> on_terminated = [] {};
};

/// Scenarios call execute() from several threads, and end with a shutdown call and one join().
class Pool {
 public:
  virtual ~Pool() = default;

  /// False if the pool refused the task. Do not keep a copy of it.
  virtual bool execute(Task task) = 0;

  /// Asks the pool to end once its accepted tasks have run. Must not wait, and may be repeated.
  virtual void shutdown() = 0;

  /// Waits until the pool has terminated.
  virtual void join() = 0;

  /// Drops the tasks that the pool hands back, and returns how many they were.
  virtual std::size_t shutdown_now() { undeclared(); }

  /// Returns a function that waits until the task's future is done, in whichever way.
  virtual std::function<void()> submit(Task /*task*/) { undeclared(); }

  virtual void resize(unsigned /*core*/, unsigned /*max*/) { undeclared(); }

  /// Waits until the tasks accepted so far have finished. The pool stays open.
  virtual void wait_idle() { undeclared(); }

  /// The run state, numbered in the order in which the pool passes through its states.
  virtual int state() { undeclared(); }

 private:
  [[noreturn]] static void undeclared() {
    throw std::logic_error("the adapter declares a feature whose method it does not override");
  }
};

struct Adapter {
  std::set<Feature> supports;
  std::function<std::unique_ptr<Pool>(const Shape&)> make_pool;

  /// For a pool with the JDK's queues, policies and setters: see ../../jdk/replay.hpp. Without it
  /// the kit replays the parts of the traces that a fixed pool can follow.
  std::function<std::shared_ptr<jdk::Subject>(const jdk::Script&)> make_jdk_subject{};
};

/// Defined by the reviewer. The kit has main().
Adapter adapter();

}  // namespace conformance
