// SPDX-License-Identifier: MIT
// Random graphs of continuations, races, coroutines, groups and cancels, on any small pool.
#include <rapidcheck.h>

#include <cstddef>
#include <string>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/graph.hpp"

namespace test::graph {

TEST_CASE("Each future of a graph ends as a sequential evaluation allows", "[graphs]") {
  const auto below = [](std::size_t bound) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bound));
  };
  for (int batch = 0; batch < 5; ++batch) {
    REQUIRE(rc::check("and nothing stays allocated", [&] {
      for (int earlier = 0; earlier < batch; ++earlier) (void)below(2);  // each has the same seed
      const Recipe recipe = random_recipe(below);
      const AllocationMeter meter;
      const std::string fault = Graph(recipe).play();
      const std::size_t kept = meter.calls() - meter.frees();
      RC_ASSERT(fault == "");
      RC_ASSERT(kept == 0U);
    }));
  }
}

}  // namespace test::graph
