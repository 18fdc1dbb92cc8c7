// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>

#include "../../jdk/ctlpool_subject.hpp"
#include "kit/adapter.hpp"

class CtlpoolPool : public conformance::Pool {
 public:
  explicit CtlpoolPool(const conformance::Shape& shape) : pool_(options_of(shape)) {}

  bool execute(conformance::Task task) override {
    return static_cast<bool>(pool_.try_execute(std::move(task)));
  }
  void shutdown() override { pool_.shutdown(); }
  void join() override { pool_.await_termination(); }
  std::size_t shutdown_now() override { return pool_.shutdown_now().size(); }
  void resize(unsigned core, unsigned max) override { pool_.resize(core, max); }
  void wait_idle() override { pool_.wait_idle(); }
  int state() override { return static_cast<int>(pool_.state()); }

  std::function<void()> submit(conformance::Task task) override {
    const auto future = std::make_shared<ctlpool::Future<void>>(pool_.submit(std::move(task)));
    return [future] { future->wait(); };
  }

 private:
  static ctlpool::Options options_of(const conformance::Shape& shape) {
    ctlpool::Options options;
    options.core_size = shape.core;
    options.max_size = shape.max;
    options.keep_alive = shape.keep_alive;
    if (shape.threads_first) options.growth = ctlpool::Growth::threads_first;
    options.thread_factory = [before = shape.before_thread_start](std::function<void()> body) {
      before();
      return std::thread(std::move(body));
    };
    options.on_error = [](const std::exception_ptr&) {};
    options.on_terminated = shape.on_terminated;
    return options;
  }

  ctlpool::ThreadPool pool_;
};

conformance::Adapter conformance::adapter() {
  using enum Feature;
  return {
      .supports = {refusal, reentrant, throwing_tasks, shutdown_now, futures, resize, state,
                   elastic, threads_first, start_failure, termination_hook, concurrent_resize,
                   wait_idle},
      .make_pool = [](const Shape& shape) { return std::make_unique<CtlpoolPool>(shape); },
      .make_jdk_subject =
          [](const jdk::Script& script) { return std::make_shared<jdk::CtlpoolSubject>(script); }};
}
