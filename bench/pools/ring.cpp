// SPDX-License-Identifier: MIT
// The floor, not a pool: a bare ring of 64-byte cells for any number of threads, with one CAS at
// each end and a yield when it is full, empty or contended. It never sleeps, grows or counts.
#include <new>

#include "../workloads.hpp"

namespace {

class Ring {  // each end has a cache line of its own
 public:
  Ring(std::size_t workers, std::size_t /*capacity*/) {
    for (std::size_t at = 0; at < cells_.size(); ++at) cells_[at].turn = at;
    while (threads_.size() < workers) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  template <class F>
  void execute(F body) {
    static_assert(sizeof(F) <= sizeof(Cell::body) && std::is_trivially_copyable_v<F>);
    std::size_t at = 0;
    while (!win(tail_, 0, at)) std::this_thread::yield();
    ::new (cell(at).body.data()) F(body);
    cell(at).run = [](void* stored) { (*static_cast<F*>(stored))(); };
    cell(at).turn.store(at + 1, std::memory_order_release);
  }

 private:
  struct alignas(64) Cell {
    std::array<std::byte, 48> body{};
    void (*run)(void*) = nullptr;
    std::atomic<std::size_t> turn{0};
  };

  Cell& cell(std::size_t at) { return cells_[at % bench::bounded_capacity]; }

  bool win(std::atomic<std::size_t>& end, std::size_t lag, std::size_t& at) {
    at = end.load();
    return cell(at).turn.load(std::memory_order_acquire) == at + lag &&
           end.compare_exchange_strong(at, at + 1);
  }

  void work(const std::stop_token& stop) {
    for (std::size_t at = 0; !stop.stop_requested(); std::this_thread::yield()) {
      while (win(head_, 1, at)) {
        cell(at).run(cell(at).body.data());
        cell(at).turn.store(at + bench::bounded_capacity, std::memory_order_release);
      }
    }
  }

  std::vector<Cell> cells_{bench::bounded_capacity};
  alignas(128) std::atomic<std::size_t> tail_{0};
  alignas(128) std::atomic<std::size_t> head_{0};
  alignas(128) std::vector<std::jthread> threads_;
};

const bool added = (bench::add_tiny_workloads<Ring>(), true);

}  // namespace
