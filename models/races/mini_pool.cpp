// SPDX-License-Identifier: MIT
// The example pool that is built on core/ alone.
#include "../../docs/examples/mini_pool.hpp"

#include <ctlpool/model/model.hpp>

namespace ctlpool::model::mini_pool {

/// A task that is accepted must have run by the time that the pool is destroyed.
struct Account {
  void offer(MiniPool<ModelSync>& pool) {
    is_accepted = pool.execute([this] {
      expect(locks_held() == 0, "NoUserCodeUnderLock: a task ran under a lock");
      ++runs.write();
      ran.open();
    });
  }
  void audit() const {
    expect(runs.read() == (is_accepted ? 1 : 0), "OneFate: a task was lost, or ran though refused");
  }

  bool is_accepted = false;
  Guarded<int> runs;
  Gate ran;
};

void run(std::uint32_t max_workers, bool is_shut_down) {
  Account a;
  Account b;
  {
    MiniPool<ModelSync> pool(max_workers);
    race(Actor("submitter a", [&] { a.offer(pool); }), Actor("submitter b", [&] {
           b.offer(pool);
           if (is_shut_down) pool.shutdown();
         }));
    if (a.is_accepted) a.ran.wait();
    b.ran.wait();
  }
  a.audit();
  b.audit();
}

constexpr const char* promises = "NoStranding OneFate Drains Terminates Joined";

const Model plain_model({"mini_pool",
                         promises,
                         {.preemptions = 3, .spurious = 1, .start_failures = 1}},
                        [] { run(1, false); });
const Model shutdown_model({"mini_pool.shutdown",
                            promises,
                            {.preemptions = 3, .start_failures = 2}},
                           [] { run(2, true); });

}  // namespace ctlpool::model::mini_pool
