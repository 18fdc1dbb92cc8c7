// SPDX-License-Identifier: MIT
// The actions of Futures.tla. One that reads the phase word, or tries to change it, reports the
// phase that it found there.
#pragma once

#include <array>
#include <utility>

#include "twin.hpp"

namespace ctlpool::spec::futures {

inline Outcome reported(Phase phase) { return static_cast<std::uint64_t>(phase); }

/// Each use has its own `if`, so that gcov sees each one win and lose.
inline Outcome change_to(const Move& m, Phase phase) {
  return reported(std::exchange(m.future.phase, phase));
}
inline Outcome found(const Move& m) { return reported(m.future.phase); }

// Running it: a worker, a waiter on a worker, or whoever was handed it back.

inline Outcome win(const Move& m, Phase phase) {
  m.me = {At::run_body, phase};
  return change_to(m, phase);
}

inline Outcome begin_cas(const Move& m) {
  if (m.future.entry != Entry::pooled) return disabled;
  m.future.entry = Entry::spent;
  return m.future.phase == Phase::queued ? win(m, Phase::running) : found(m);
}

inline Outcome begin_early_cas(const Move& m) {
  if (m.constants.periodic) return disabled;
  return m.future.phase == Phase::queued ? win(m, Phase::running) : found(m);
}

inline Outcome outside_cas(const Move& m) {
  if (m.future.entry != Entry::outside) return disabled;
  m.future.entry = Entry::spent;
  return m.future.phase == Phase::disowned ? win(m, Phase::running_outside) : found(m);
}

inline Outcome disown_cas(const Move& m) {
  if (m.future.entry != Entry::pooled && m.future.entry != Entry::outside) return disabled;
  m.future.entry = Entry::outside;
  return m.future.phase == Phase::queued ? change_to(m, Phase::disowned) : found(m);
}

inline Outcome run_body(const Move& m) {
  ++m.future.runs;
  m.me = m.constants.periodic ? Thread{At::run_ended, m.was.seen}
                              : Thread{At::write_ending, Phase::done};
  return 0;
}

inline Outcome rearm_cas(const Move& m) {
  if (m.was.seen != Phase::running) return disabled;
  if (m.future.phase != Phase::running) {
    m.me = {At::end_series_cas, Phase::running};
    return found(m);
  }
  m.future.entry = Entry::pooled;
  m.future.runs = 0;
  m.me = {At::release_last};
  return change_to(m, Phase::queued);
}

inline Outcome end_series_cas(const Move& m) {
  if (m.future.phase != m.was.seen) {
    m.me = {At::write_ending, Phase::cancelled};
    return found(m);
  }
  m.me = {At::write_either};
  return change_to(m, Phase::settling);
}

inline Outcome claim_cas(const Move& m) {
  if (!m.constants.composed) return disabled;
  if (m.future.phase != Phase::disowned) return found(m);
  m.future.entry = Entry::claimed;
  return change_to(m, Phase::running_outside);
}

// Keeping it from running.

inline Outcome cancel_read(const Move& m) {
  const Phase phase = m.future.phase;
  if (m.future.is_unrun()) {
    m.me = {At::cancel_cas, phase};
  } else if (phase > Phase::running_outside) {
    m.me = {At::say_false};
  } else if (m.constants.periodic) {
    m.me = {At::last_run_cas, phase};
  } else {
    m.me = {m.constants.composed ? At::say_either : At::say_false};
  }
  return found(m);
}

inline Outcome cancel_cas(const Move& m) {
  if (m.future.phase != m.was.seen) return cancel_read(m);
  m.me = {At::write_ending, Phase::cancelled, true};
  return change_to(m, Phase::settling);
}

inline Outcome last_run_cas(const Move& m) {
  if (m.future.phase != m.was.seen) return cancel_read(m);
  m.me = {At::say_true};
  return change_to(m, Phase::last_run);
}

inline Outcome say_true(const Move& m) {
  m.future.cancelled = true;
  return true;
}
inline Outcome say_false(const Move& /*m*/) { return false; }
inline Outcome say_either(const Move& m) { return m.choice != 0; }

inline Outcome drop_next(const Move& m) {
  if (m.future.is_unrun()) m.me = {At::drop_cas, m.future.phase};
  return found(m);
}

inline Outcome drop_read(const Move& m) {
  if (m.constants.composed) return drop_next(m);
  if (m.future.entry == Entry::gone) return disabled;
  m.future.entry = Entry::spent;
  return drop_next(m);
}

inline Outcome drop_cas(const Move& m) {
  if (m.future.phase != m.was.seen) return drop_next(m);
  m.me = {At::write_ending, Phase::cancelled};
  return change_to(m, Phase::settling);
}

inline Outcome release_entry(const Move& m) {
  const bool is_husk = m.future.entry == Entry::pooled && !m.future.is_unrun();
  if (m.future.entry != Entry::spent && !is_husk) return disabled;
  m.future.entry = Entry::gone;
  return 0;
}

inline Outcome release_last(const Move& /*m*/) { return 0; }

// The end.

inline Outcome write_down(const Move& m, Phase end) {
  m.future.result = end;
  m.me = {At::publish, end, m.was.cancels};
  return reported(end);
}

inline Outcome write_ending(const Move& m) { return write_down(m, m.was.seen); }

inline Outcome write_either(const Move& m) {
  return write_down(m,
                    m.choice == static_cast<Small>(Phase::done) ? Phase::done : Phase::cancelled);
}

inline Outcome complete(const Move& m) {
  if (m.future.entry != Entry::claimed) return disabled;
  m.future.entry = Entry::gone;
  return write_either(m);
}

inline Outcome publish(const Move& m) {
  m.future.phase = m.was.seen;
  if (m.was.cancels) m.me = {At::say_true};
  return found(m);
}

inline constexpr auto all_rules = std::to_array<Twin::Rule>({
    {At::idle, "BeginCas", begin_cas},
    {At::idle, "BeginEarlyCas", begin_early_cas},
    {At::idle, "OutsideCas", outside_cas},
    {At::idle, "DisownCas", disown_cas},
    {At::idle, "ClaimCas", claim_cas},
    {At::idle, "CancelRead", cancel_read},
    {At::idle, "DropRead", drop_read},
    {At::idle, "ReleaseEntry", release_entry},
    {At::idle, "WriteEnding", complete},
    {At::run_body, "RunBody", run_body},
    {At::run_ended, "RearmCas", rearm_cas},
    {At::run_ended, "EndSeriesCas", end_series_cas},
    {At::end_series_cas, "EndSeriesCas", end_series_cas},
    {At::release_last, "ReleaseEntry", release_last},
    {At::cancel_cas, "CancelCas", cancel_cas},
    {At::last_run_cas, "LastRunCas", last_run_cas},
    {At::say_true, "CancelReturns", say_true},
    {At::say_false, "CancelReturns", say_false},
    {At::say_either, "CancelReturns", say_either},
    {At::drop_cas, "DropCas", drop_cas},
    {At::write_ending, "WriteEnding", write_ending},
    {At::write_either, "WriteEnding", write_either},
    {At::publish, "Publish", publish},
});

}  // namespace ctlpool::spec::futures
