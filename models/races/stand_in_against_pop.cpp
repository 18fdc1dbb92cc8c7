// SPDX-License-Identifier: MIT
// A task whose stack is full waits for another, which a stand-in thread runs unless a worker wins.
#include <array>
#include <ctlpool/exec/thread_pool.hpp>
#include <ctlpool/model/model.hpp>
#include <system_error>

#include "../refinement/parts.hpp"

namespace ctlpool::model::stand_in_against_pop {

using Pool = BasicThreadPool<ModelSync>;
constexpr std::size_t stack_size = std::size_t{128} * 1024;

[[gnu::noinline]] void wait_deep_in_the_stack(const Future<void, ModelSync>& future) {
  std::array<char, stack_size / 8> ballast;
  volatile char* volatile const seen = ballast.data();  // or clang keeps only the bytes in use
  try {
    future.wait();
  } catch (const std::system_error&) {
    note("has no stand-in");
  }
  *seen = 0;
}

void run(std::size_t workers) {
  refine_futures();
  Guarded<unsigned> runs;
  Guarded<const void*> waiter;
  Gate done;
  Pool pool({.core_size = workers, .stack_size = stack_size});
  set_up([&] { pool.prestart_all_core_threads(); });
  pool.execute([&] {
    waiter.write() = &ModelSync::thread_slot();
    wait_deep_in_the_stack(pool.submit([&] {
      ++runs.write();
      expect(waiter.read() != &ModelSync::thread_slot(), "OneFate: a task ran on a full stack");
    }));
    waiter.write() = nullptr;
    done.open();
  });
  done.wait();
  wind_down();
  pool.wait_idle();
  expect(runs.read() == 1, "OneFate: the awaited task did not run once");
}

constexpr const char* promises = "OneFate FuturesResolve";

const Model alone_model({"stand_in_against_pop.alone",
                         promises,
                         {.preemptions = 3, .start_failures = 1}},
                        [] { run(1); });
const Model plain_model({"stand_in_against_pop", promises, {.preemptions = 2}}, [] { run(2); });

}  // namespace ctlpool::model::stand_in_against_pop
