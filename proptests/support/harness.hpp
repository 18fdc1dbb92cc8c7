// SPDX-License-Identifier: MIT
// Ways to hold, await and observe a pool's threads without sleeping in the hope that they got
// there.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace test {

using namespace ctlpool;
using namespace std::chrono_literals;

using Action = std::function<void()>;
using Lines = std::vector<std::string>;

/// Only a failing test ever waits this long.
inline constexpr std::chrono::seconds patience{30};

inline void nothing() {}

[[nodiscard]] inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (std::chrono::steady_clock::now() < deadline) {
    if (holds()) return true;
    std::this_thread::sleep_for(50us);  // only to poll politely
  }
  return holds();
}

/// Holds whoever runs its task until it is opened. Declare it after the pool: it opens when it is
/// destroyed, so a failed assertion does not hang the pool's destructor.
class Gate {
 public:
  Gate() = default;
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  [[nodiscard]] Action task() const {
    return [state = state_] {
      std::unique_lock lock(state->mutex);
      ++state->arrivals;
      state->opened.wait(lock, [&] { return state->is_open; });
    };
  }

  void open() {
    const std::lock_guard lock(state_->mutex);
    state_->is_open = true;
    state_->opened.notify_all();
  }

  [[nodiscard]] std::size_t arrivals() const { return state_->arrivals; }

  void await_arrivals(std::size_t count) const {
    if (!eventually([&] { return arrivals() >= count; })) {
      throw std::runtime_error(std::to_string(arrivals()) + " tasks reached the gate, not " +
                               std::to_string(count));
    }
  }

  /// Returns once `count` more of the pool's workers are held here.
  template <class Pool>
  void occupy(Pool& pool, std::size_t count = 1) const {
    for (std::size_t held = arrivals(); count != 0; --count) {
      pool.execute(task());
      await_arrivals(++held);
    }
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable opened;
    bool is_open = false;
    std::atomic<std::size_t> arrivals{0};
  };
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

[[nodiscard]] inline std::string describe(const std::exception_ptr& error) {
  if (!error) return "no error";
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (int number) {
    return "int " + std::to_string(number);
  }
}

/// What happened, in order. Any thread may write; Catch2's assertions are for the main thread only.
class Journal {
 public:
  void add(std::string line) {
    const std::lock_guard lock(mutex_);
    lines_.push_back(std::move(line));
  }

  [[nodiscard]] Action task(const std::string& line) {
    return [this, line] { add(line); };
  }

  [[nodiscard]] std::function<void(std::exception_ptr)> error_handler() {
    return [this](const std::exception_ptr& error) { add(describe(error)); };
  }

  [[nodiscard]] Lines lines() const {
    const std::lock_guard lock(mutex_);
    return lines_;
  }

 private:
  mutable std::mutex mutex_;
  Lines lines_;
};

/// The statistics once `busy` workers are in a task and all others are parked.
template <class Pool>
[[nodiscard]] Stats at_rest(const Pool& pool, std::size_t busy = 0) {
  Stats stats;
  const bool is_at_rest = eventually([&] {
    stats = pool.stats();
    return stats.active == busy && stats.idle + busy == stats.pool_size;
  });
  if (!is_at_rest) throw std::runtime_error("the pool never came to rest: " + to_string(stats));
  return stats;
}

template <class Pool>
[[nodiscard]] bool reaches_size(const Pool& pool, std::size_t size) {
  return eventually([&] { return pool.stats().pool_size == size; });
}

/// Shuts the pool down, and returns its last statistics, which must account for every task.
template <class Pool>
Stats finish(Pool& pool) {
  pool.shutdown();
  const bool has_terminated = pool.await_termination(Duration::max());
  const Stats stats = pool.stats();
  const auto ended = stats.completed + stats.cancelled + stats.discarded + stats.handed_back;
  if (!has_terminated || stats.submitted != ended || stats.pool_size + stats.active != 0) {
    throw std::runtime_error("the counts do not add up: " + to_string(stats));
  }
  return stats;
}

/// The `Error` that `action` throws.
template <class Error>
[[nodiscard]] Error thrown(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::runtime_error("nothing was thrown");
}

template <class Error>
[[nodiscard]] std::string message_of(const Action& action) {
  return thrown<Error>(action).what();
}

[[nodiscard]] inline Refusal refusal_of(const Action& action) {
  return thrown<RejectedError>(action).reason();
}

/// Why a future, which must be done already, was cancelled.
template <class T, class Sync>
[[nodiscard]] CancelReason cancel_reason(const Future<T, Sync>& future) {
  if (!future.is_cancelled()) throw std::runtime_error("the future is not cancelled");
  return thrown<CancelledError>([&] { future.get(); }).reason();
}

/// Returns once a stop has been requested.
inline void await_stop(const std::stop_token& token) {
  if (!eventually([&] { return token.stop_requested(); })) throw std::runtime_error("no stop came");
}

/// A thread factory that counts its threads and can be made to fail.
struct Threads {
  std::atomic<bool> fail{false};
  std::atomic<int> started{0};
  std::atomic<int> ended{0};

  [[nodiscard]] ThreadFactory factory() {
    return [this](Action body) {
      if (fail) throw std::runtime_error("out of threads");
      ++started;
      return std::thread([this, run = std::move(body)] {
        run();
        ++ended;
      });
    };
  }
};

}  // namespace test
