// SPDX-License-Identifier: MIT
// cancel() races whoever else would settle a queued task. It returns true only if it won.
#include "trial.hpp"

namespace ctlpool::model::cancel_against_run {

template <class Rival>
void run(Rival rival) {
  Trial trial({.core_size = 1});
  Job& running = trial.held_job("running task");
  Job& job = trial.job("task");
  set_up([&] {
    trial.execute(running);
    trial.submit(job);
  });
  bool cancelled = false;
  race(Actor("canceller",
             [&] {
               cancelled = job.future.cancel();
               expect(!cancelled || job.has_ended(),
                      "NoUserCodeUnderLock: cancel() kept the captures");
             }),
       Actor("rival", [&] { rival(trial, running, job); }));
  trial.finish();
  expect(cancelled == (job.runs.read() == 0), "OneFate: cancel() gave the wrong answer");
}

void worker() {
  run([](Trial&, Job& running, Job& job) {
    running.released.open();
    relying_on("FuturesResolve", [&] { job.future.wait(); });
  });
}

void handed_back() {
  run([](Trial& trial, Job&, Job&) { trial.shutdown_now(); });
}

void two_cancellers() {
  Trial trial({.core_size = 1});
  Job& job = trial.job("task");
  set_up([&] {
    trial.execute(trial.held_job("running task"));
    trial.submit(job);
  });
  std::array<bool, 2> won{};
  race(Actor("canceller a", [&] { won[0] = job.future.cancel(); }),
       Actor("canceller b", [&] { won[1] = job.future.cancel(); }),
       Actor("stopper", [&] { (void)trial->shutdown_now(); }));
  expect(!won[0] || !won[1], "OneFate: two calls each cancelled the task");
  trial.finish();
}

/// The statistics agree with cancel() on who ended the task.
void discarded() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::discard_oldest},
              Spec::does_not_cover);
  Job& running = trial.held_job("running task");
  Future<void, ModelSync> oldest;
  set_up([&] {
    trial.execute(running);
    oldest = trial->submit([] {});
  });
  bool cancelled = false;
  race(Actor("canceller", [&] { cancelled = oldest.cancel(); }),
       Actor("submitter", [&] { trial->execute([] {}); }));
  wind_down();
  const Stats stats = trial->stats();
  expect(stats.cancelled == (cancelled ? 1 : 0) && stats.discarded == (cancelled ? 0 : 1),
         "OneFate: the statistics give the task another fate than cancel() does");
  running.released.open();
  trial.release_pool();
}

constexpr const char* promises = "OneFate FuturesResolve NoUserCodeUnderLock";

const Model plain_model({"cancel_against_run", promises, {.preemptions = 4}}, worker);
const Model handed_back_model({"cancel_against_run.handed_back", promises, {.preemptions = 4}},
                              handed_back);
const Model discarded_model({"cancel_against_run.discarded", promises, {.preemptions = 3}},
                            discarded);
const Model dropped_model({"cancel_against_run.dropped", promises, {.preemptions = 4}},
                          two_cancellers);

}  // namespace ctlpool::model::cancel_against_run
