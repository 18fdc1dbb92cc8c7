// SPDX-License-Identifier: MIT
// The maker of a flat group feeds it as its readers leave, as it is cancelled, or as the pool
// stops.
#include <array>
#include <ctlpool/compose.hpp>
#include <optional>

#include "trial.hpp"

namespace ctlpool::model::feed_against_reader {

using ctlpool::detail::capture;

/// A group whose next tasks go through its feed.
struct Fed {
  explicit Fed(std::size_t workers = 1) : trial({.core_size = workers}, Spec::does_not_cover) {
    set_up([&] {
      for (std::size_t task = 0; task != ModelSync::block_cells; ++task) group->run([] {});
    });
  }

  void add(std::size_t task) {
    group->run([this, task] { ++runs.at(task).write(); });
  }

  [[nodiscard]] unsigned total() const { return runs[0].read() + runs[1].read() + runs[2].read(); }

  void finish() {
    group.reset();
    trial.finish();
  }

  Trial trial;
  std::array<Guarded<unsigned>, 3> runs;
  std::optional<BasicTaskGroup<ModelSync>> group{std::in_place, *trial};
};

void leaving() {
  Fed fed;
  for (std::size_t task = 0; task != 3; ++task) fed.add(task);
  fed.group->wait();
  expect(fed.total() == 3, "GroupWaits: a wait left a task behind");
  fed.finish();
}

/// The pool has just shrunk, so its maker is content with two readers that may both be leaving.
void both_leaving() {
  Fed fed(2);
  std::array<Gate, 2> started;
  std::array<Gate, 2> ended;
  Gate may_end;
  set_up([&] {
    for (std::size_t reader = 0; reader != 2; ++reader) {
      fed.group->run([&, reader] {
        started.at(reader).open();
        may_end.wait();
        ended.at(reader).open();
      });
      started.at(reader).wait();
    }
    fed.trial->set_core_size(1);
  });
  may_end.open();
  for (Gate& one : ended) one.wait();
  fed.add(0);
  wind_down();
  fed.group->wait();
  expect(fed.total() == 1, "GroupWaits: a wait left a task behind");
  fed.finish();
}

void stopping() {
  Fed fed;
  fed.add(0);
  fed.add(1);
  const bool runs_the_rest = choose(2) == 1;
  for (Task& task : fed.trial->shutdown_now()) {
    if (runs_the_rest) task();
  }
  const bool has_failed = capture([&] { fed.group->wait(); }) != nullptr;
  expect(has_failed || fed.total() == 2, "SeesFailure: a task was lost, and nobody told");
  fed.finish();
}

/// No task of the cancelled round may run in the next.
void cancelling() {
  Fed fed;
  fed.add(0);
  fed.add(1);
  fed.group->cancel();
  fed.group->join().get();
  const unsigned before = fed.total();
  fed.add(2);
  fed.group->wait();
  expect(fed.total() == before + 1, "GroupWaits: a cancelled task ran after the wait");
  fed.finish();
}

constexpr const char* promises = "GroupWaits SeesFailure";

const Model leaving_model({"feed_against_reader.leaving", promises, {.preemptions = 2}}, leaving);
const Model both_model({"feed_against_reader.both_leaving", promises, {.preemptions = 2}},
                       both_leaving);
const Model stopping_model({"feed_against_reader.stopping", promises, {.preemptions = 2}},
                           stopping);
const Model cancelling_model({"feed_against_reader.cancelling", promises, {.preemptions = 1}},
                             cancelling);

}  // namespace ctlpool::model::feed_against_reader
