// SPDX-License-Identifier: MIT
// An entry goes to the overflow as the pool shuts down, as its worker parks or times out, or as a
// task goes to the queue; or it is withdrawn as the last worker leaves.
#include "trial.hpp"

namespace ctlpool::model::overflow_against_shutdown {

using Entry = ctlpool::detail::OverflowEntry<Task>;

void offer(Trial& trial, Job& job, Entry& entry) {
  entry.item = job.body();
  auto& pool = ctlpool::detail::ExecutorAccess::shared(*trial);
  if (!job.record(pool.admit_overflow(entry, {}))) entry.item = Task();
}

template <class Rival>
void run(Options options, Rival rival) {
  Entry entry;
  Trial trial(std::move(options), Spec::does_not_cover);
  Job& job = trial.job("overflowing task");
  trial->prestart_core_thread();
  race(Actor("submitter", [&] { offer(trial, job, entry); }),
       Actor("rival", [&] { rival(trial); }));
  trial.finish();
}

void shut_down(Trial& trial) { choose(2) == 0 ? trial->shutdown() : trial.shutdown_now(); }
void nothing(Trial& /*trial*/) {}
void submit(Trial& trial) { (void)trial.offer(trial.job("queued task")); }

void is_withdrawn() {
  Entry entry;
  Trial trial({.core_size = 1, .queue = Queue::handoff()}, Spec::does_not_cover);
  Job& running = trial.held_job("running task");
  auto& pool = ctlpool::detail::ExecutorAccess::shared(*trial);
  set_up([&] {
    trial.execute(running);
    entry.item = [] {};
    expect(static_cast<bool>(pool.admit_overflow(entry, {})), "OneFate: the overflow refused");
    trial->shutdown();
  });
  running.released.open();
  (void)ctlpool::detail::Backlog(pool).withdraw(entry);
  trial.await_termination();
}

constexpr const char* promises = "OneFate NoStranding Drains Terminates";

const Model plain_model({"overflow_against_shutdown", promises, {.preemptions = 2}},
                        [] { run({.core_size = 1}, shut_down); });
const Model retiring_model({"overflow_against_shutdown.retiring",
                            promises,
                            {.preemptions = 2, .timeouts = 1}},
                           [] { run({.core_size = 1, .allow_core_timeout = true}, shut_down); });
const Model queue_model({"overflow_against_shutdown.queue", promises, {.preemptions = 2}},
                        [] { run({.core_size = 1, .queue = Queue::bounded(1)}, submit); });
const Model timeout_model({"overflow_against_shutdown.keep_alive",
                           promises,
                           {.preemptions = 2, .timeouts = 1}},
                          [] { run({.core_size = 1, .allow_core_timeout = true}, nothing); });
const Model withdrawn_model({"overflow_against_shutdown.withdrawn", promises, {.preemptions = 3}},
                            is_withdrawn);

}  // namespace ctlpool::model::overflow_against_shutdown
