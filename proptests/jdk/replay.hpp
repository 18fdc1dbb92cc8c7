// SPDX-License-Identifier: MIT
// Plays a recorded script on any pool, and compares what it shows after each step.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "trace.hpp"

namespace jdk {

/// What a pool reports of itself. A field that it cannot report is not compared.
struct Snapshot {
  std::optional<std::string> state{};  ///< running, shutting-down or terminated
  std::optional<int> pool{};
  std::optional<int> largest{};
  std::optional<int> queued{};
  std::optional<int> completed{};

  /// False while a thread of the pool has something left to do.
  bool is_at_rest = true;
};

/// A task that the caller ran may be reported as any of these.
enum class Verdict { accepted, rejected, discarded };

/// A pool set up as a script's `pool` line says, with a keep-alive of one hour.
class Subject {
 public:
  virtual ~Subject() = default;

  /// `task` may throw.
  virtual Verdict execute(std::function<void()> task, int priority, int id) = 0;
  virtual void shutdown() = 0;

  /// `busy` tasks are holding a worker each.
  virtual Snapshot snapshot(std::size_t /*busy*/) { return {}; }

  virtual void remove(int /*id*/) { lacks("remove"); }
  virtual void set_core(int /*size*/) { lacks("set-core"); }
  virtual void set_max(int /*size*/) { lacks("set-max"); }
  virtual void core_timeout(bool /*allow*/) { lacks("core-timeout"); }
  virtual void set_keep_alive(std::chrono::nanoseconds /*span*/) { lacks("expire"); }
  virtual bool prestart() { lacks("prestart"); }
  virtual std::size_t shutdown_now() { lacks("shutdown-now"); }

 private:
  [[noreturn]] static void lacks(const std::string& verb) {
    throw std::logic_error("this pool has no " + verb);
  }
};

/// The script's tasks. Each holds its worker until it is released.
class HeldTasks {
 public:
  void run(int id) {
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() == driver_) {
      run_by_caller_.insert(id);
      return;
    }
    busy_.insert(id);
    released_.wait(lock, [&] { return is_over_ || !busy_.contains(id); });
    if (failing_.contains(id)) throw std::runtime_error("task " + std::to_string(id));
  }

  void release(int id, bool fails) {
    const std::lock_guard lock(mutex_);
    if (busy_.erase(id) == 0) throw std::logic_error("that task is not running");
    if (fails) failing_.insert(id);
    released_.notify_all();
  }

  /// Also those that start later, so that the pool can be destroyed.
  void release_all() {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
    released_.notify_all();
  }

  [[nodiscard]] std::vector<int> busy() {
    const std::lock_guard lock(mutex_);
    return {busy_.begin(), busy_.end()};
  }

  [[nodiscard]] bool was_run_by_caller(int id) {
    const std::lock_guard lock(mutex_);
    return run_by_caller_.contains(id);
  }

 private:
  const std::thread::id driver_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<int> busy_, failing_, run_by_caller_;
  bool is_over_ = false;
};

class Player {
 public:
  Player(Subject& subject, std::chrono::milliseconds patience)
      : subject_(subject), patience_(patience) {}
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { tasks_->release_all(); }

  /// What the pool did, if that is not what `step` says.
  std::optional<std::string> play(const Step& step) {
    Step seen = step;
    seen.outcome = perform(step);
    const bool settled = await(step.sight, seen.sight);
    if (settled && seen.outcome == step.outcome) return std::nullopt;
    return to_string(seen) + (!settled && seen.sight == step.sight ? " (never at rest)" : "");
  }

 private:
  std::string perform(const Step& step) {
    const std::string& verb = step.verb;
    const int argument = step.arguments.empty() ? 0 : step.arguments.front();
    if (verb == "execute") return execute(argument, step.arguments.back());
    if (verb == "prestart") return subject_.prestart() ? "yes" : "no";
    if (verb == "shutdown-now") return "returned:" + std::to_string(subject_.shutdown_now());
    if (verb == "finish" || verb == "fail") tasks_->release(argument, verb == "fail");
    if (verb == "remove") subject_.remove(argument);
    if (verb == "set-core") subject_.set_core(argument);
    if (verb == "set-max") subject_.set_max(argument);
    if (verb == "core-timeout") subject_.core_timeout(argument != 0);
    if (verb == "expire") expire(step.sight);
    if (verb == "shutdown") subject_.shutdown();
    return "ok";
  }

  std::string execute(int id, int priority) {
    const Verdict verdict =
        subject_.execute([tasks = tasks_, id] { tasks->run(id); }, priority, id);
    if (tasks_->was_run_by_caller(id)) return "caller-ran";
    if (verdict == Verdict::accepted) return "accepted";
    return verdict == Verdict::rejected ? "rejected" : "discarded";
  }

  void expire(const Sight& wanted) {
    subject_.set_keep_alive(std::chrono::nanoseconds(1));
    Sight seen;
    await(wanted, seen);
    subject_.set_keep_alive(std::chrono::hours(1));
  }

  /// Whether the pool came to rest showing `wanted`. Only a mismatch uses up the patience.
  bool await(const Sight& wanted, Sight& seen) {
    const auto deadline = std::chrono::steady_clock::now() + patience_;
    for (bool is_last_look = false; !is_last_look;) {
      is_last_look = std::chrono::steady_clock::now() > deadline;
      seen.busy = tasks_->busy();  // first: a task that starts after this spoils is_at_rest
      const Snapshot snapshot = subject_.snapshot(seen.busy.size());
      seen.state = snapshot.state.value_or(wanted.state);
      seen.pool = snapshot.pool.value_or(wanted.pool);
      seen.largest = snapshot.largest.value_or(wanted.largest);
      seen.queued = snapshot.queued.value_or(wanted.queued);
      seen.completed = snapshot.completed.value_or(wanted.completed);
      if (snapshot.is_at_rest && seen == wanted) return true;
      std::this_thread::sleep_for(std::chrono::microseconds(50));  // only to poll politely
    }
    return false;
  }

  Subject& subject_;
  const std::chrono::milliseconds patience_;
  const std::shared_ptr<HeldTasks> tasks_ = std::make_shared<HeldTasks>();
};

/// The first line that differs, as "FILE:LINE: ...", or nothing. It leaves every task released.
[[nodiscard]] inline std::optional<std::string> replay(
    const Script& script, Subject& subject,
    std::chrono::milliseconds patience = std::chrono::seconds(20)) {
  Player player(subject, patience);
  for (const Step& step : script.steps) {
    std::optional<std::string> instead;
    try {
      instead = player.play(step);
    } catch (const std::exception& error) {
      instead = std::string("an error: ") + error.what();
    }
    if (instead) {
      return script.file + ":" + std::to_string(step.line) +
             ": mismatch\n  recorded: " + to_string(step) + "\n  replayed: " + *instead;
    }
  }
  return std::nullopt;
}

}  // namespace jdk
