// SPDX-License-Identifier: MIT
// A series whose first run is long and throws, while a second worker watches the clock. The clock
// moves only in that run and when all threads sleep, so every start has one right time.
#include "timer_trial.hpp"

namespace ctlpool::model::periodic_against_clock {

using Starts = std::array<std::chrono::seconds, 3>;
enum class Spacing : std::uint8_t { fixed_rate, fixed_delay };

/// The first run is due at 10 s and takes 25 s. The period is 10 s.
void run(Spacing spacing, Missed missed, const Starts& starts) {
  const Periodic choices{missed, choose(2) == 1 ? AfterError::go_on : AfterError::stop};
  const unsigned runs = choices.after_error == AfterError::go_on ? 3 : 1;
  TimerTrial trial({.core_size = 2});
  const TimePoint origin = ModelSync::now();
  Job& job = trial.job("periodic task");
  job.is_periodic = true;
  job.action = [&] {
    const unsigned run = job.runs.read();
    expect(run <= runs, "OneFate: the series went on after its end");
    expect(ModelSync::now() == origin + starts.at(run - 1), "NoStranding: a run was out of time");
    if (run == 3) job.future.cancel();
    if (run != 1) return;
    advance_clock(25s);
    throw 1;
  };
  set_up([&] {
    trial->prestart_all_core_threads();
    job.record(spacing == Spacing::fixed_rate
                   ? trial->schedule_at_fixed_rate(10s, 10s, job.body(), choices)
                   : trial->schedule_with_fixed_delay(10s, 10s, job.body(), choices));
  });
  relying_on("FuturesResolve", [&] { job.future.wait(); });
  trial.finish();
  expect(job.runs.read() == runs, "OneFate: the series ended early");
  expect(trial.errors() == 1, "on_error was not told of the error once");
  expect(job.future.is_cancelled() == (runs == 3), "FuturesResolve: the wrong end was recorded");
}

constexpr const char* promises = "NoStranding OneFate FuturesResolve";
constexpr Bounds bounds{.preemptions = 3, .time_passes = true};

const Model catch_up_model({"periodic_against_clock.catch_up", promises, bounds}, [] {
  run(Spacing::fixed_rate, Missed::catch_up, {10s, 35s, 35s});
});
const Model skip_model({"periodic_against_clock.skip", promises, bounds}, [] {
  run(Spacing::fixed_rate, Missed::skip, {10s, 40s, 50s});
});
const Model fixed_delay_model({"periodic_against_clock.fixed_delay", promises, bounds}, [] {
  run(Spacing::fixed_delay, Missed::catch_up, {10s, 45s, 55s});
});

}  // namespace ctlpool::model::periodic_against_clock
