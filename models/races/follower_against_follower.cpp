// SPDX-License-Identifier: MIT
// Two threads attach to one future as it is completed. Each follower is told once, and sees the
// value.
#include <array>
#include <ctlpool/compose.hpp>
#include <ctlpool/model/model.hpp>

namespace ctlpool::model::follower_against_follower {

void run() {
  using ctlpool::detail::FutureAccess;
  Promise<int, ModelSync> promise;
  const Future<int, ModelSync> future = promise.future();
  std::array<Guarded<int>, 2> sums;
  const auto attach = [&](Guarded<int>& sum) {
    sum.write() = 10;
    ctlpool::detail::on_end(FutureAccess::state(future), [&] { sum.write() += future.get(); });
  };
  race(Actor("attacher a", [&] { attach(sums[0]); }), Actor("attacher b", [&] { attach(sums[1]); }),
       Actor("producer", [&] { promise.set_value(1); }));
  expect(sums[0].read() == 11 && sums[1].read() == 11, "OneFate: a follower was not told once");
}

const Model model({"follower_against_follower", "FuturesResolve OneFate", {.preemptions = 3}}, run);

}  // namespace ctlpool::model::follower_against_follower
