// SPDX-License-Identifier: MIT
// The Asio adapter, against the installed Asio.
#include <asio/any_io_executor.hpp>
#include <asio/bind_executor.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <ctlpool/adapters/asio.hpp>
#include <memory>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace test::asio_adapter {

TEST_CASE("The executor says that it never blocks", "[asio]") {
  ThreadPool pool({.core_size = 1});
  const AsioExecutor executor(pool);
  asio::execution::blocking_t (*const query)(asio::execution::blocking_t) = &AsioExecutor::query;
  CHECK((query(asio::execution::blocking) == asio::execution::blocking_t::never));
  CHECK((executor.require(asio::execution::blocking_t::never) == executor));
}

TEST_CASE("A completion handler runs on the pool", "[asio]") {
  Journal journal;
  ThreadPool pool({.core_size = 1, .on_error = journal.error_handler()});
  const asio::any_io_executor executor = AsioExecutor(pool);
  CHECK(executor == asio::any_io_executor(AsioExecutor(pool)));
  asio::io_context io;
  asio::steady_timer timer(io, 0s);
  timer.async_wait(asio::bind_executor(AsioExecutor(pool), [](asio::error_code) { throw 1; }));
  io.run();
  asio::post(executor, journal.task("posted"));
  CHECK(finish(pool).completed == 2);
  CHECK(journal.lines() == Lines{"int 1", "posted"});
}

TEST_CASE("A strand finishes its handlers in a pool that is full, or being destroyed", "[asio]") {
  constexpr int handlers = 5000;
  auto pool = std::make_unique<ThreadPool>(
      Options{.core_size = 1, .queue = GENERATE(Queue::unbounded(), Queue::handoff())});
  const auto strand = asio::make_strand(AsioExecutor(*pool));
  int ran = 0;
  const Action again = [&] {
    if (++ran < handlers) asio::post(strand, again);
  };
  Gate gate;
  asio::post(strand, gate.task());
  asio::post(strand, again);
  if (GENERATE(false, true)) pool->shutdown();
  gate.open();
  pool.reset();
  CHECK(ran == handlers);

  const auto capture = std::make_shared<int>();
  asio::post(strand.get_inner_executor(), [capture] { ++*capture; });
  CHECK(capture.use_count() + *capture == 1);
}

Options full_under_any_policy() {
  return {.core_size = 1,
          .queue = Queue::bounded(1),
          .rejection = GENERATE(Rejection::abort, Rejection::block, Rejection::caller_runs,
                                Rejection::discard, Rejection::discard_oldest)};
}

TEST_CASE("In a full pool a handler runs later, under any policy", "[asio]") {
  Journal journal;
  ThreadPool pool(full_under_any_policy());
  const AsioExecutor executor(pool);
  const auto strand = asio::make_strand(executor);
  asio::steady_timer timer(executor, 0s);
  Gate gate;
  gate.occupy(pool);
  pool.execute(journal.task("queued"));
  asio::post(executor, journal.task("posted"));
  asio::post(strand, journal.task("stranded"));
  timer.async_wait([&](asio::error_code) { journal.add("expired"); });
  CHECK(eventually([&] { return pool.stats().queued == 4; }));
  CHECK(journal.lines().empty());
  gate.open();
  pool.wait_idle();
  asio::post(strand, journal.task("again"));
  CHECK(finish(pool).rejected == 0);
  CHECK(journal.lines() == Lines{"queued", "posted", "stranded", "expired", "again"});
}

TEST_CASE("discard_oldest drops no handler", "[asio]") {
  Journal journal;
  ThreadPool pool(
      {.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::discard_oldest});
  Gate gate;
  asio::post(AsioExecutor(pool), [&] {
    asio::post(AsioExecutor(pool), journal.task("handler"));
    gate.task()();
  });
  gate.await_arrivals(1);
  pool.execute(journal.task("old"));
  pool.execute(journal.task("new"));
  gate.open();
  finish(pool);
  CHECK(journal.lines() == Lines{"handler", "new"});
}

TEST_CASE("A handler that throws takes no handler along that it has posted", "[asio]") {
  Journal journal;
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff(), .on_error = journal.error_handler()});
  const bool is_shut_down = GENERATE(false, true);
  asio::post(AsioExecutor(pool), [&] {
    if (is_shut_down) pool.shutdown();
    asio::post(AsioExecutor(pool), Action([] { throw 2; }));
    asio::post(AsioExecutor(pool), journal.task("posted"));
    throw 1;
  });
  pool.wait_idle();
  finish(pool);
  CHECK(journal.lines() == Lines{"int 1", "int 2", "posted"});
}

TEST_CASE("A pool that can start no thread says so", "[asio]") {
  Threads threads;
  threads.fail = true;
  ThreadPool pool({.thread_factory = threads.factory()});
  CHECK(refusal_of([&] { asio::post(AsioExecutor(pool), nothing); }) == Refusal::no_thread);
}

TEST_CASE("From outside, a pool that is shut down destroys the handler", "[asio]") {
  ThreadPool pool({.core_size = 1});
  pool.shutdown();
  const auto capture = std::make_shared<int>();
  CHECK_NOTHROW(asio::post(AsioExecutor(pool), [capture] { ++*capture; }));
  CHECK(capture.use_count() + *capture == 1);
}

}  // namespace test::asio_adapter
