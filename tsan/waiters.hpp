// SPDX-License-Identifier: MIT
// Batches and coroutines against shutdown_now. Whoever waits must get an answer, once.
#pragma once

#include <chrono>
#include <coroutine>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "dice.hpp"
#include "ledger.hpp"
#include "round.hpp"

namespace stress {

template <class Pool>
void stop_after(Pool& pool, std::size_t tasks) {
  while (pool.stats().submitted < tasks) std::this_thread::yield();
  pool.shutdown_now();
}

template <class Pool>
void invoke_until_refused(Pool& pool, Dice dice) {
  const std::string answer(40, 'x');  // on the heap, where ThreadSanitizer watches it
  using Job = std::function<std::string(std::stop_token)>;
  const Job returns = [answer](const std::stop_token&) { return std::string(answer); };
  const Job throws = [](const std::stop_token&) -> std::string { throw Planned(); };
  for (;;) {
    const auto timeout = dice.pick<ctlpool::Duration>({20us, ctlpool::Duration::max()});
    try {
      if (dice.one_in(2)) {
        const std::string got = pool.invoke_any(std::vector{throws, returns, returns}, timeout);
        expect(got == answer, "invoke_any returns a task's value");
        continue;
      }
      for (const auto& future : pool.invoke_all(std::vector(3, returns), timeout)) {
        expect(future.is_done() || timeout != ctlpool::Duration::max(), "invoke_all waits for all");
        expect(future.get() == answer, "invoke_all returns the tasks' values");
      }
    } catch (const ctlpool::TimeoutError&) {
    } catch (const ctlpool::CancelledError&) {
    } catch (const ctlpool::RejectedError&) {
      return;
    }
  }
}

template <class Pool>
void race_batches(Dice& dice) {
  Pool pool(ctlpool::presets::fixed(1 + dice.below(3)));
  const std::jthread first(invoke_until_refused<Pool>, std::ref(pool), dice.split());
  const std::jthread second(invoke_until_refused<Pool>, std::ref(pool), dice.split());
  stop_after(pool, dice.below(60));
}

struct Journey {
  struct promise_type {
    static Journey get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };

  struct Log {
    std::size_t hops = 0;
    int endings = 0;
  };

  static Journey hop_until_stopped(ctlpool::ThreadPool& pool, Log& log) {
    try {
      for (;; ++log.hops) co_await ctlpool::resume_on(pool);
    } catch (const ctlpool::CancelledError&) {
    } catch (const ctlpool::RejectedError&) {
    }
    ++log.endings;
  }
};

inline void race_coroutines(Dice& dice) {
  std::vector<Journey::Log> logs(4);
  ctlpool::ThreadPool pool(ctlpool::presets::fixed(1 + dice.below(3)));
  for (Journey::Log& log : logs) Journey::hop_until_stopped(pool, log);
  stop_after(pool, dice.below(100));
  pool.await_termination();
  std::size_t hops = 0;
  for (const Journey::Log& log : logs) {
    expect(log.endings == 1, "a coroutine whose task is refused or dropped resumes, once");
    hops += log.hops;
  }
  expect(hops == pool.stats().completed, "each hop is one task");
}

}  // namespace stress
