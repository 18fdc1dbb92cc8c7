// SPDX-License-Identifier: MIT
// A task that waits for its stop token is cancelled, or the pool stopped, just as it starts.
#include <stop_token>

#include "trial.hpp"

namespace ctlpool::model::stop_against_start {

template <class Stop>
void run(Stop stop) {
  Trial trial({.core_size = 1});
  const std::stop_token pool_token = ctlpool::detail::ExecutorAccess::shared(*trial).stop_token;
  // Tokens are outside the seam. Both sides touch this, so the search sees that their order
  // matters.
  Gate token_used;
  const std::stop_callback on_pool_stop(pool_token, [&] { token_used.open(); });
  Gate stopped;
  const auto future = trial->submit([&](const std::stop_token& token) {
    token_used.open();
    const std::stop_callback on_stop(token, [&] { stopped.open(); });
    stopped.wait();
  });
  stop(trial, future);
  relying_on("FuturesResolve", [&] { future.wait(); });
  trial.finish();
}

void by_cancel() {
  run([](Trial&, const auto& future) { future.cancel(); });
}
void by_shutdown_now() {
  run([](Trial& trial, const auto&) { trial.shutdown_now(); });
}

constexpr const char* promises = "FuturesResolve Terminates";

const Model cancel_model({"stop_against_start.cancel", promises, {.preemptions = 4}}, by_cancel);
const Model shutdown_now_model({"stop_against_start.shutdown_now", promises, {.preemptions = 4}},
                               by_shutdown_now);

}  // namespace ctlpool::model::stop_against_start
