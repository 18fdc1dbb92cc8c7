// SPDX-License-Identifier: MIT
#include <taskflow/taskflow.hpp>

#include "../workloads.hpp"

namespace {

class Adapter {
 public:
  explicit Adapter(std::size_t workers) : executor_(workers) {}

  template <class F>
  void execute(F body) {
    executor_.silent_async(std::move(body));
  }

  template <class F>
  int call(F body) {
    return executor_.async(std::move(body)).get();
  }

 private:
  tf::Executor executor_;
};

const bool added = bench::add_workloads<Adapter>();

}  // namespace
