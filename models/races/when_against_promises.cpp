// SPDX-License-Identifier: MIT
// when_all and when_any are made, or cancelled, as their inputs are completed.
#include <array>
#include <ctlpool/compose.hpp>
#include <ctlpool/model/model.hpp>
#include <tuple>
#include <vector>

#include "../refinement/parts.hpp"

namespace ctlpool::model::when_against_promises {

template <class Use>
void run(Use use) {
  refine_futures();
  std::array<Promise<int, ModelSync>, 2> promises;
  const std::vector futures{promises[0].future(), promises[1].future()};
  race(Actor("producer a", [&] { promises[0].set_value(1); }),
       Actor("producer b", [&] { promises[1].set_value(2); }),
       Actor("user", [&] { use(futures); }));
}

using Inputs = std::vector<Future<int, ModelSync>>;

void all(const Inputs& inputs) {
  const auto whole = when_all(inputs);
  if (choose(2) == 1 && whole.cancel()) return;
  expect(whole.get() == std::vector{1, 2}, "OneFate: when_all has the wrong values");
}

void tuple(const Inputs& inputs) {
  expect(when_all(inputs[0], inputs[1]).get() == std::tuple{1, 2},
         "OneFate: when_all has the wrong values");
}

void any(const Inputs& inputs) {
  expect(inputs.at(when_any(inputs).get()).is_done(), "OneFate: when_any names a pending future");
}

constexpr const char* promises = "FuturesResolve OneFate";

const Model all_model({"when_against_promises.all", promises, {.preemptions = 2}},
                      [] { run(all); });
const Model tuple_model({"when_against_promises.tuple", promises, {.preemptions = 2}},
                        [] { run(tuple); });
const Model any_model({"when_against_promises.any", promises, {.preemptions = 2}},
                      [] { run(any); });

}  // namespace ctlpool::model::when_against_promises
