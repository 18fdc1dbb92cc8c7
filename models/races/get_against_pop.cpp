// SPDX-License-Identifier: MIT
// A task waits for one that it submitted, and runs it itself unless another worker wins it.
#include "trial.hpp"

namespace ctlpool::model::get_against_pop {

void run(std::size_t workers, bool is_cancelled) {
  Trial trial({.core_size = workers});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& outer = trial.job("outer task");
  Job& inner = trial.job("inner task");
  Gate submitted;
  outer.action = [&] {
    trial.submit(inner);
    submitted.open();
    inner.future.wait();
  };
  trial.execute(outer);
  if (is_cancelled) {
    submitted.wait();
    inner.future.cancel();
  }
  trial.finish();
}

constexpr const char* promises = "FuturesResolve OneFate";

const Model one_worker_model({"get_against_pop.one_worker", promises, {.preemptions = 4}},
                             [] { run(1, true); });
const Model two_workers_model({"get_against_pop.two_workers", promises, {.preemptions = 4}},
                              [] { run(2, false); });

}  // namespace ctlpool::model::get_against_pop
