// SPDX-License-Identifier: MIT
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

#include "../workloads.hpp"

namespace {

class Adapter {
 public:
  explicit Adapter(std::size_t workers) : pool_(workers) {}

  template <class F>
  void execute(F body) {
    asio::post(pool_, std::move(body));
  }

 private:
  asio::thread_pool pool_;
};

const bool added = bench::add_workloads<Adapter>();

}  // namespace
