// SPDX-License-Identifier: MIT
// A scheduler for stdexec, the reference implementation of std::execution.
#include <ctlpool/ctlpool.hpp>
#include <iostream>
#include <memory>
#include <stdexec/execution.hpp>

namespace ex = stdexec;

struct Scheduler {
  template <class Receiver>
  struct Operation {
    using operation_state_concept = ex::operation_state_t;

    /// A task that the pool refuses or drops is destroyed unrun, which stops the operation.
    void start() noexcept {
      const auto stop = [](Receiver* unserved) { ex::set_stopped(std::move(*unserved)); };
      std::unique_ptr<Receiver, decltype(stop)> owed(&receiver, stop);
      (void)pool->try_execute(
          [own = std::move(owed)]() mutable { ex::set_value(std::move(*own.release())); });
    }

    ctlpool::ThreadPool* pool;
    Receiver receiver;
  };

  struct Sender {
    using sender_concept = ex::sender_t;
    using completion_signatures = ex::completion_signatures<ex::set_value_t(), ex::set_stopped_t()>;

    template <class Receiver>
    Operation<Receiver> connect(Receiver receiver) const {
      return {pool, std::move(receiver)};
    }
    Scheduler query(ex::get_completion_scheduler_t<ex::set_value_t> /*query*/) const noexcept {
      return {pool};
    }
    const Sender& get_env() const noexcept { return *this; }

    ctlpool::ThreadPool* pool;
  };

  Sender schedule() const noexcept { return {pool}; }
  bool operator==(const Scheduler&) const = default;

  ctlpool::ThreadPool* pool;
};

int main() {
  ctlpool::ThreadPool pool;
  const auto answer = ex::schedule(Scheduler{&pool}) | ex::then([] { return 6 * 7; });
  std::cout << std::get<0>(ex::sync_wait(answer).value()) << '\n';
  pool.shutdown();
  std::cout << (ex::sync_wait(answer) ? "ran" : "stopped") << '\n';
}
