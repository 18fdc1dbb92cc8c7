// SPDX-License-Identifier: MIT
// What this layer keeps for one pool, from the first time that it needs any of it.
#pragma once

#include <chrono>
#include <memory>

#include "../exec/thread_pool.hpp"
#include "board.hpp"

namespace ctlpool::detail {

template <class Sync>
class Annex final : public Extension {
 public:
  template <class Shared>
  [[nodiscard]] static Annex& of(Shared& pool) {
    Extension* existing = pool.extension.load();
    return existing != nullptr ? static_cast<Annex&>(*existing) : add_to(pool);
  }

  bool flush() noexcept override {
    if (is_inside(ExecutorAccess::shared(courier)) || courier.wait_idle(Duration())) return false;
    return courier.wait_idle();
  }

  const Ref<Board<Sync>> board;

  /// Waits for room on behalf of continuations, under Rejection::block.
  BasicThreadPool<Sync> courier{
      {.core_size = 0, .keep_alive = std::chrono::seconds(1), .name = "ctlpool-then"}};

 private:
  explicit Annex(Ref<Board<Sync>> made) : board(std::move(made)) {}

  template <class Shared>
  [[gnu::cold, gnu::noinline]] static Annex& add_to(Shared& pool) {
    std::unique_ptr<Annex> made(new Annex(Ref(new Board<Sync>(*pool.link, pool.stop_token))));
    Extension* existing = nullptr;
    if (pool.extension.compare_exchange_strong(existing, made.get())) return *made.release();
    return static_cast<Annex&>(*existing);
  }
};

}  // namespace ctlpool::detail
