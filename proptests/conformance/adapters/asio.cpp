// SPDX-License-Identifier: MIT
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

#include "kit/adapter.hpp"

class AsioPool : public conformance::Pool {
 public:
  explicit AsioPool(const conformance::Shape& shape) : pool_(shape.max) {}

  bool execute(conformance::Task task) override {
    asio::post(pool_, std::move(task));
    return true;
  }
  void shutdown() override {}  // asio has no such step: join() waits for the work to run out
  void join() override { pool_.join(); }

 private:
  asio::thread_pool pool_;
};

conformance::Adapter conformance::adapter() {
  return {.supports = {Feature::reentrant},
          .make_pool = [](const Shape& shape) { return std::make_unique<AsioPool>(shape); }};
}
