// SPDX-License-Identifier: MIT
// A coroutine has run on its new pool, which is destroyed while the co_await is still in the call.
#include <coroutine>
#include <ctlpool/exec/coroutine.hpp>
#include <optional>

#include "trial.hpp"

namespace ctlpool::model::destruction_against_hop {

struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { fail("the hop was refused"); }
  };
};

Detached hop(BasicThreadPool<ModelSync>& pool, Gate& arrived) {
  co_await resume_on(pool);
  arrived.open();
}

void run() {
  Gate arrived;
  std::optional<BasicThreadPool<ModelSync>> pool(Options{.core_size = 1});
  set_up([&] { pool->prestart_core_thread(); });
  race(Actor("coroutine", [&] { hop(*pool, arrived); }), Actor("owner", [&] {
         arrived.wait();
         pool.reset();
       }));
}

constexpr const char* promises = "Joined";
const Model plain_model({"destruction_against_hop", promises, {.preemptions = 3}}, run);

}  // namespace ctlpool::model::destruction_against_hop
