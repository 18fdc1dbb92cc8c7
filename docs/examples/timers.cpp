// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>
#include <iostream>
#include <semaphore>

using namespace ctlpool;
using namespace std::chrono_literals;

int main() {
  std::counting_semaphore<> beats(0);

  ScheduledPool timers({.core_size = 1});
  Future<int> later = timers.schedule(5ms, [] { return 42; });
  Future<void> heartbeat =
      timers.schedule_at_fixed_rate(0ms, 2ms, [&] { beats.release(); },
                                    {.missed = Missed::skip, .after_error = AfterError::go_on});

  for (int beat = 0; beat < 3; ++beat) beats.acquire();
  heartbeat.cancel();
  heartbeat.wait();
  std::cout << later.get() << ' ' << std::boolalpha << heartbeat.is_cancelled() << '\n';
}
