// SPDX-License-Identifier: MIT
// An account of every task's fate that owes nothing to the pool's own statistics.
//
// Entries are plain data on purpose. Only the pool orders a submitter's writes, the task's and the
// auditor's reads, so ThreadSanitizer reports any ordering that the pool fails to give.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace stress {

inline void expect(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "FAILED: %s\n", promise);
  std::abort();
}

/// Told by where a task's capture was destroyed, and whether it had run.
enum class Fate : std::uint8_t {
  ran,          ///< On a worker.
  caller_ran,   ///< In the call that offered it.
  turned_away,  ///< Unrun, in that call.
  pushed_out,   ///< In another's call, by discard_oldest or for want of a thread.
  cancelled,    ///< By its future; or, for a periodic task, as its last run ended.
  shut_out,     ///< Handed back by shutdown_now, or a timer that a shutdown cancelled.
  lost,         ///< Anywhere else.
};
inline constexpr std::array fate_names{"ran",       "caller ran", "turned away", "pushed out",
                                       "cancelled", "shut out",   "lost"};

struct Entry {
  std::uint32_t runs = 0;
  std::uint32_t runs_on_workers = 0;
  std::uint8_t endings = 0;
  Fate fate = Fate::lost;
  bool is_offered = false;
  bool is_periodic = false;
  bool was_refused = false;  // its call said so
};

inline thread_local bool is_worker = false;

/// What this thread is doing, and so what it means if a task ends on it.
class Doing {
 public:
  explicit Doing(Fate meaning, const Entry* offered = nullptr)
      : meaning_(meaning), offered_(offered), outer_(std::exchange(current_, this)) {}
  Doing(const Doing&) = delete;
  Doing& operator=(const Doing&) = delete;
  ~Doing() { current_ = outer_; }

  [[nodiscard]] bool has_offer_ended() const { return has_offer_ended_; }

  static Fate fate_of(const Entry& entry) {
    if (current_ == nullptr) {
      if (!is_worker || entry.runs == 0) return Fate::lost;
      return entry.is_periodic ? Fate::cancelled : Fate::ran;
    }
    if (current_->offered_ != &entry) return current_->meaning_;
    current_->has_offer_ended_ = true;
    return entry.runs == 0 ? Fate::turned_away : Fate::caller_ran;
  }

 private:
  static inline thread_local Doing* current_ = nullptr;
  Fate meaning_;
  const Entry* offered_;
  Doing* outer_;
  bool has_offer_ended_ = false;
};

/// A move-only task that writes its runs and its end into its entry.
class Ticket {
 public:
  explicit Ticket(Entry& entry) : entry_(&entry) { entry.is_offered = true; }
  Ticket(Ticket&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  ~Ticket() {
    if (entry_ == nullptr) return;
    entry_->fate = Doing::fate_of(*entry_);
    ++entry_->endings;
  }

  const Entry* operator()() const {
    expect(entry_->is_offered && entry_->endings == 0, "a task runs between its offer and its end");
    ++entry_->runs;
    if (is_worker) ++entry_->runs_on_workers;
    return entry_;
  }

 private:
  Entry* entry_;
};

struct Totals {
  std::uint64_t offered = 0;
  std::uint64_t runs_on_workers = 0;
  std::uint64_t periodic_runs = 0;  // on workers
  std::array<std::uint64_t, fate_names.size()> fates{};

  [[nodiscard]] std::uint64_t operator[](Fate fate) const {
    return fates[static_cast<std::size_t>(fate)];
  }

  void audit(const Entry& entry) {
    if (!entry.is_offered) return;
    expect(entry.endings == 1, "OneFate: a task's capture is destroyed once");
    expect(entry.fate != Fate::lost, "OneFate: no task vanishes");
    expect(!entry.was_refused || entry.fate == Fate::turned_away,
           "OneFate: a call that reports failure never runs its task");
    if (!entry.is_periodic) {
      const bool must_run = entry.fate == Fate::ran || entry.fate == Fate::caller_ran;
      expect(entry.runs <= (must_run || entry.fate == Fate::shut_out ? 1U : 0U),
             "OneFate: a task runs at most once, and not after another fate");
    }
    ++offered;
    runs_on_workers += entry.runs_on_workers;
    if (entry.is_periodic) periodic_runs += entry.runs_on_workers;
    ++fates[static_cast<std::size_t>(entry.fate)];
  }
};

}  // namespace stress
