// SPDX-License-Identifier: MIT
// A graph of composed work, built from a recipe and judged against a sequential evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctlpool/compose.hpp>
#include <functional>
#include <future>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "harness.hpp"

namespace test::graph {

enum class Kind : std::uint8_t {
  task,       ///< Gives its own number.
  failure,    ///< A task that throws.
  promise,    ///< Is set by a thread outside the pool.
  then,       ///< a + 1
  unwrap,     ///< a + b, through a continuation that returns a future.
  recover,    ///< a, or else 0
  all,        ///< a + b
  any,        ///< a or b
  coroutine,  ///< a + b, with a hop between them.
  waiter,     ///< a + 1, by a task that calls get().
  group,      ///< a + b, by a task whose group has a waiting task and a coroutine.
  loop,       ///< a + b, by a task with a reduction.
  count,
};

struct Node {
  Kind kind = Kind::task;
  std::size_t a = 0;  ///< Each names an earlier node, modulo how many there are.
  std::size_t b = 0;
  bool is_cancelled = false;
};

struct Recipe {
  std::size_t workers = 1;
  Queue queue = Queue::unbounded();
  Rejection policy = Rejection::abort;
  std::size_t held_for = 0;  ///< Every worker is busy while so many nodes are made.
  bool waits_inside = false;
  std::vector<Node> nodes;
};

/// `below(n)` gives a random number.
inline Recipe random_recipe(const std::function<std::size_t(std::size_t)>& below) {
  const std::array queues{Queue::unbounded(), Queue::bounded(1), Queue::bounded(3),
                          Queue::handoff(), Queue::priority(2)};
  const std::array policies{Rejection::abort, Rejection::block, Rejection::caller_runs,
                            Rejection::discard, Rejection::discard_oldest};
  Recipe recipe{1 + below(3),
                queues.at(below(queues.size())),
                policies.at(below(policies.size())),
                below(12),
                below(2) == 1,
                std::vector<Node>(1 + below(24))};
  for (Node& node : recipe.nodes) {
    node = {static_cast<Kind>(below(static_cast<std::size_t>(Kind::count))), below(24), below(24),
            below(8) == 7};
  }
  return recipe;
}

/// A value, or one of these.
using Outcome = int;
inline constexpr Outcome failed = -1, cancelled = -2, rejected = -3, unexpected = -4;

struct Planned {};

inline Outcome outcome_of(const Future<int>& future) {
  try {
    return future.get();
  } catch (const Planned&) {
    return failed;
  } catch (const CancelledError&) {
    return cancelled;
  } catch (const RejectedError&) {
    return rejected;
  } catch (...) {
    return unexpected;
  }
}

inline int add(int a, int b) { return (a + b) % 1'000'003; }

// Not inline: clang 14 cannot compile such a coroutine with -fsanitize=function.
static Future<int> sum_of(Future<std::vector<int>> both) {
  const std::vector<int> values = co_await both;
  co_return add(values[0], values[1]);
}

static Future<int> first_of(std::vector<Future<int>> both) {
  const std::size_t first = co_await when_any(both);
  co_return both[first].is_done() ? co_await both[first] : unexpected;
}

static Future<int> sum_with_hop(ThreadPool& pool, Future<int> a, Future<int> b) {
  const int first = co_await a;
  co_await resume_on(pool);
  co_return add(first, co_await b);
}

static Future<void> store(Future<int> input, int& into) { into = co_await input; }

class Graph {
 public:
  explicit Graph(const Recipe& recipe)
      : recipe_(recipe),
        pool_({.core_size = recipe.workers, .queue = recipe.queue, .rejection = recipe.policy}) {}

  /// Says what was wrong, if anything was.
  [[nodiscard]] std::string play() {
    build();
    if (recipe_.waits_inside) {
      (void)outcome_of(submit([last = futures_.back()] { return last.get(); }));
    }
    for (const Future<int>& future : futures_) outcomes_.push_back(outcome_of(future));
    threads_.clear();
    pool_.wait_idle();  // one that lost a race may still be using the pool
    for (std::size_t at = 0; at < outcomes_.size(); ++at) {
      if (allowed(at).contains(outcomes_[at])) continue;
      return "node " + std::to_string(at) + " ended with " + std::to_string(outcomes_[at]);
    }
    return finish(pool_).largest_pool_size > recipe_.workers ? "too many workers" : "";
  }

 private:
  using Body = std::function<int()>;
  using Step = std::function<int(int)>;

  /// The builder may block, or run a task that does, so what it waits for also happens in time.
  void later(Action action) {
    threads_.emplace_back([cue = cue_, action = std::move(action)] {
      cue.wait_for(1ms);
      action();
    });
  }

  void build() {
    std::promise<void> cue;
    cue_ = cue.get_future().share();
    if (recipe_.held_for != 0) {
      gate_.occupy(pool_, recipe_.workers);
      later([this] { gate_.open(); });
    }
    const std::size_t size = recipe_.nodes.size();
    for (std::size_t at = 0; at < size; ++at) {
      futures_.push_back(make(at));
      if (at >= 2 && recipe_.nodes[at - 2].is_cancelled) futures_[at - 2].cancel();
      if (at == std::min(recipe_.held_for, size - 1)) cue.set_value();
    }
  }

  Future<int> submit(const Body& body) {
    try {
      return pool_.submit(body);
    } catch (const RejectedError&) {
      Promise<int> refusal;
      refusal.set_exception(std::current_exception());
      return refusal.future();
    }
  }

  [[nodiscard]] Kind kind_of(std::size_t at) const {
    return at == 0 ? std::min(recipe_.nodes[0].kind, Kind::promise) : recipe_.nodes[at].kind;
  }

  Future<int> make(std::size_t at) {
    const int own = static_cast<int>(at) + 1;
    const Future<int> a = at != 0 ? futures_[recipe_.nodes[at].a % at] : Future<int>();
    const Future<int> b = at != 0 ? futures_[recipe_.nodes[at].b % at] : Future<int>();
    switch (kind_of(at)) {
      case Kind::task:
        return submit([own] { return own; });
      case Kind::failure:
        return submit([]() -> int { throw Planned(); });
      case Kind::promise:
        return promised(own);
      case Kind::then:
        return a.then(pool_, Step([](int value) { return add(value, 1); }));
      case Kind::unwrap:
        return a.then(pool_, [this, b](int first) {
          return b.then(pool_, Step([first](int second) { return add(first, second); }));
        });
      case Kind::recover:
        return a.recover(pool_, [](const std::exception_ptr&) { return 0; });
      case Kind::all:
        return sum_of(when_all(std::vector{a, b}));
      case Kind::any:
        return first_of({a, b});
      case Kind::coroutine:
        return sum_with_hop(pool_, a, b);
      case Kind::waiter:
        return submit([a] { return add(a.get(), 1); });
      case Kind::group:
        return submit([this, a, b] { return sum_in_group(a, b); });
      default:
        return submit([this, a, b] { return sum_in_loop(a, b); });
    }
  }

  Future<int> promised(int value) {
    const auto promise = std::make_shared<Promise<int>>();
    later([promise, value] { promise->set_value(value); });
    return promise->future();
  }

  int sum_in_group(const Future<int>& a, const Future<int>& b) {
    int first = 0;
    int second = 0;
    TaskGroup group(pool_);
    group.run(Action([&] { first = a.get(); }));
    group.run([&] { return store(b, second); });
    group.wait();
    return add(first, second);
  }

  int sum_in_loop(const Future<int>& a, const Future<int>& b) {
    return parallel_reduce(pool_, std::array{a, b}, 0, std::mem_fn(&Future<int>::get), add);
  }

  /// Given how its inputs really ended. No value is excused unless something can have caused that.
  [[nodiscard]] std::set<Outcome> allowed(std::size_t at) const {
    std::set<Outcome> all = evaluated(at);
    const Kind kind = kind_of(at);
    if (recipe_.nodes[at].is_cancelled) all.insert(cancelled);
    const bool meets_policy = kind != Kind::promise && kind != Kind::all && kind != Kind::any;
    if (!meets_policy || recipe_.queue.capacity() > 3) return all;
    if (recipe_.policy == Rejection::abort) all.insert(rejected);
    if (recipe_.policy == Rejection::discard || recipe_.policy == Rejection::discard_oldest) {
      all.insert(cancelled);
    }
    return all;
  }

  [[nodiscard]] std::set<Outcome> evaluated(std::size_t at) const {
    const Outcome a = at != 0 ? outcomes_[recipe_.nodes[at].a % at] : 0;
    const Outcome b = at != 0 ? outcomes_[recipe_.nodes[at].b % at] : 0;
    const Outcome in_order = a < 0 ? a : b < 0 ? b : add(a, b);
    switch (kind_of(at)) {
      case Kind::task:
      case Kind::promise:
        return {static_cast<int>(at) + 1};
      case Kind::failure:
        return {failed};
      case Kind::then:
      case Kind::waiter:
        return {a < 0 ? a : add(a, 1)};
      case Kind::recover:
        return {std::max(a, 0)};
      case Kind::any:
        return {a, b};
      case Kind::group:
      case Kind::loop:
        return {in_order, b < 0 ? b : in_order};
      default:
        return {in_order};
    }
  }

  const Recipe& recipe_;
  ThreadPool pool_;
  Gate gate_;
  std::shared_future<void> cue_;
  std::vector<Future<int>> futures_;
  std::vector<Outcome> outcomes_;
  std::vector<std::jthread> threads_;
};

}  // namespace test::graph
