// SPDX-License-Identifier: MIT
// A shutdown closes the queue and reads the count; a failed start lowers the count and reads the
// queue. They share no lock. The queue is read twice, so missing the close takes two stale reads.
#include "trial.hpp"

namespace ctlpool::model::close_against_give_back {

void run() {
  Trial trial({.core_size = 1});
  race(Actor("starter", [&] { trial->prestart_core_thread(); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

constexpr const char* promises = "Terminates";
const Model plain_model({"close_against_give_back",
                         promises,
                         {.preemptions = 3, .start_failures = 1, .stale_reads = 2}},
                        run);

}  // namespace ctlpool::model::close_against_give_back
