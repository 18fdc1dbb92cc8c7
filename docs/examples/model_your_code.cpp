// SPDX-License-Identifier: MIT
// Application code under the model checker. counter.racy fails, and counter.fixed passes.
#include <ctlpool/ctlpool.hpp>
#include <ctlpool/model/model.hpp>

// Whoever finishes the last part of an upload commits it. Production uses ctlpool::StdSync.
template <class Sync>
struct Upload {
  typename Sync::template Atomic<int> parts_left{2};

  bool finish_part_racy() {
    parts_left.fetch_sub(1);
    return parts_left.load() == 0;
  }
  bool finish_part_fixed() { return parts_left.fetch_sub(1) == 1; }
};

using namespace ctlpool::model;

template <auto FinishPart>
void two_parts() {
  Upload<ModelSync> upload;
  Atomic<int> commits;
  ctlpool::BasicThreadPool<ModelSync> pool({.core_size = 2});
  for (int part = 0; part < 2; ++part) {
    pool.execute([&] {
      if ((upload.*FinishPart)()) commits.fetch_add(1);
    });
  }
  pool.wait_idle();
  expect(commits.load() == 1, "CommitsOnce: the upload was not committed exactly once");
}

const Model racy_model({"counter.racy"}, two_parts<&Upload<ModelSync>::finish_part_racy>);
const Model fixed_model({"counter.fixed"}, two_parts<&Upload<ModelSync>::finish_part_fixed>);
