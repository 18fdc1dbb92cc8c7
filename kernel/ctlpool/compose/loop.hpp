// SPDX-License-Identifier: MIT
// How a loop is shared out. Each thread has a slice, from which it takes ever smaller bites. One
// that has finished its slice bites into the others', so a loop never waits for a helper that has
// not come.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../base/counter.hpp"
#include "task_group.hpp"

namespace ctlpool::detail {

/// `total` things in at most so many shares, none empty, which differ by at most one.
struct Shares {
  Shares(std::uint64_t total, std::uint64_t most) noexcept
      : count((std::min)(total, most)),
        least_(count == 0 ? 0 : total / count),
        longer_(total - least_ * count) {}

  [[nodiscard]] std::uint64_t start(std::uint64_t share) const noexcept {
    return share * least_ + (std::min)(share, longer_);
  }

  const std::uint64_t count;

 private:
  const std::uint64_t least_;
  const std::uint64_t longer_;
};

template <class Sync>
class Loop {
 public:
  explicit Loop(BasicThreadPool<Sync>& pool)
      : inside_(*ExecutorAccess::shared(pool).link, nullptr, nullptr), group_(pool) {}

  /// Calls `body(first, last)` for ranges that together make up `size`, or until one throws. Each
  /// of those stands for about `weight` of the user's iterations.
  template <class Body>
  void run(std::uint64_t size, std::uint64_t weight, const Body& body) {
    group_.require_open(inside_.enclosing());
    require_stack<Sync>(inside_.depth() - 1);
    if (size < least_timed) return share_out(0, size, Bites::fine, body);
    // Sharing costs more than a short loop takes. This is a guess from the same loop's last time,
    // and in case it is wrong the clock is read often, from the first iteration on.
    static History history;
    const TimePoint start = Sync::now();
    const Duration short_loop = history.short_loop_at(start);
    const bool was_short = history.took_less_than(short_loop);
    const std::uint64_t longest =
        (std::max)({std::uint64_t{1}, longest_unwatched / weight, size / 16});
    TimePoint now = start;
    std::uint64_t done = 0;
    for (std::uint64_t step = 1; was_short && done != size && now - start < short_loop;) {
      const std::uint64_t first = std::exchange(done, done + (std::min)(step, size - done));
      body(first, done);
      step = (std::min)(16 * step, longest);
      now = Sync::now();
    }
    if (done != size) {
      const bool is_brief = !was_short && history.took_less_than(brief_loop);
      share_out(done, size, is_brief ? Bites::eighths : Bites::fine, body);
      now = Sync::now();
    }
    history.note(start, now);
  }

 private:
  static constexpr std::uint64_t least_timed = 256;
  static constexpr std::uint64_t longest_unwatched = 192;
  static constexpr std::chrono::microseconds brief_loop{100};

  /// Fine ones balance best, but taking them would be much of a brief loop.
  enum class Bites : std::uint8_t { fine, eighths };

  /// Of one loop in the user's source, the last time that it ran.
  class History {
   public:
    [[nodiscard]] bool took_less_than(Duration limit) const noexcept {
      const std::chrono::nanoseconds took(nanoseconds_.get());
      return took.count() != 0 && took < limit;
    }

    /// Right after the last time its helpers are still spinning, and need no waking.
    [[nodiscard]] Duration short_loop_at(TimePoint now) const noexcept {
      const bool finds_them_awake = ticks(now) - ended_.get() < 5000;
      return std::chrono::microseconds(finds_them_awake ? 3 : 20);
    }

    void note(TimePoint start, TimePoint end) noexcept {
      nanoseconds_.set(1 + ticks(end) - ticks(start));
      ended_.set(ticks(end));
    }

   private:
    Counter nanoseconds_;  // 0 until it has run
    Counter ended_;
  };

  struct alignas(Sync::cache_line) Slice {
    typename Sync::template Atomic<std::uint64_t> taken{0};
  };

  /// The caller is one of them. From outside it is one more, if there is a CPU for that.
  [[nodiscard]] std::size_t wanted_threads() const noexcept {
    static const std::size_t cpus = os::affinity_cpus();
    const Limits limits = group_.pool_.load_limits();
    const std::size_t workers = std::clamp<std::size_t>(cpus, limits.core_or_one(), limits.max);
    return workers + (workers < cpus && !group_.is_on_worker() ? 1 : 0);
  }

  template <class Body>
  void share_out(std::uint64_t first, std::uint64_t last, Bites bites, const Body& body) {
    if (first == last) return;
    const Shares shares(last - first, wanted_threads());
    const auto slices = std::make_unique<Slice[]>(static_cast<std::size_t>(shares.count));
    Group<Sync>& shared = group_.shared();
    const auto work = [&](std::uint64_t own) {
      for (std::uint64_t turn = own; turn != own + shares.count; ++turn) {
        const std::uint64_t at = turn % shares.count;
        eat(slices[static_cast<std::size_t>(at)], first + shares.start(at),
            first + shares.start(at + 1), bites, shared, body);
      }
    };
    const std::exception_ptr error = capture([&] {
      for (std::uint64_t helper = 1; helper != shares.count; ++helper) {
        group_.add_helper([&work, helper] { work(helper); });
      }
      work(0);
    });
    if (error) shared.cancel(error);
    shared.withdraw_all();
    group_.wait();
  }

  template <class Body>
  static void eat(Slice& slice, std::uint64_t first, std::uint64_t last, Bites bites,
                  const Group<Sync>& shared, const Body& body) {
    const std::uint64_t length = last - first;
    std::uint64_t taken = slice.taken.load();
    while (taken != length && !shared.is_cancelled()) {
      const std::uint64_t bite = bites == Bites::eighths
                                     ? (std::min)(1 + (length - 1) / 8, length - taken)
                                     : 1 + (std::min)(length / 64, (length - taken) / 8);
      if (!slice.taken.compare_exchange_strong(taken, taken + bite)) continue;
      body(first + taken, first + taken + bite);
      taken = slice.taken.load();
    }
  }

  const InGroup<Sync> inside_;
  BasicTaskGroup<Sync> group_;
};

}  // namespace ctlpool::detail
