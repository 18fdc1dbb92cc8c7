// SPDX-License-Identifier: MIT
// Keep-alive expires at each step of a shutdown. Each thread is joined once; the hook runs once.
#include "trial.hpp"

namespace ctlpool::model::keep_alive_against_shutdown {

void run(std::size_t workers) {
  Trial trial({.core_size = workers, .allow_core_timeout = true});
  set_up([&] { trial->prestart_all_core_threads(); });
  trial->shutdown();
  trial.await_termination();
  trial.finish();
}

constexpr const char* promises = "Terminates Joined CountExact";

const Model plain_model(
    {"keep_alive_against_shutdown", promises, {.preemptions = 4, .timeouts = 1}}, [] { run(1); });
const Model two_workers_model({"keep_alive_against_shutdown.two_workers",
                               promises,
                               {.preemptions = 3, .timeouts = 1}},
                              [] { run(2); });

}  // namespace ctlpool::model::keep_alive_against_shutdown
