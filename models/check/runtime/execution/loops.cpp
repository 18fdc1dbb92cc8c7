// SPDX-License-Identifier: MIT
#include "loops.hpp"

#include <unwind.h>

#include <algorithm>

#include "scheduler.hpp"

namespace ctlpool::check {

struct Loop {
  /// The last arrival at one load.
  struct Look {
    std::uint64_t signature = 0;
    unsigned number = 0;  ///< Of the arrival.
    AtomicCell cell{};
    Bits value = 0;
    unsigned repeats = 0;  ///< Of that value, since any load found something new.
    bool has_failed_spuriously = false;
    bool has_locals = false;
    unsigned lasting_depth = 0;  ///< Of the frames that the thread has not left since.
    std::uint64_t registers = 0;
    List<Address> stack;  ///< From the top down.
  };

  std::array<Look, 32> looks;
  unsigned count = 0;
  unsigned arrivals = 0;
  unsigned round_start = 0;
  unsigned silent_steps = 0;
  bool counts_rounds = false;
  Look* present = nullptr;
  List<Range> written_by_others;  ///< On its stack.

  [[nodiscard]] std::span<Look> known() { return std::span(looks).first(count); }
};

namespace {

using Look = Loop::Look;

constexpr unsigned most_silent_steps = 1U << 21;
constexpr Address largest_stack = 65536;

/// One of 64, and the same wherever the program is loaded.
std::uint64_t bit_of_site() {
  constexpr Address page = 4096;
  const CallStack& calls = self->calls;
  std::uint64_t hash = self->pc % page;
  for (unsigned level = std::max(calls.depth(), 4U) - 4; level < calls.depth(); ++level)
    hash = mix(hash, calls[level].caller % page);
  return std::uint64_t{1} << (mix(hash, 0) >> 58);
}

Address top_of_frames() { return self->calls[0].frame_pointer; }
Address word_at_depth(unsigned index) { return top_of_frames() - (index + 1) * sizeof(Address); }

/// The register that the load's result is moved to at once, by its number in unwinding tables.
/// Whatever the last round left there is dead.
int register_for_result() {
#ifdef __x86_64__
  const auto* code = reinterpret_cast<const std::uint8_t*>(self->pc);
  const bool has_prefix = (code[0] & 0xF6) == 0x40;
  const int high = has_prefix && (code[0] & 1) != 0 ? 8 : 0;
  if (has_prefix) ++code;
  if (code[0] == 0x89 && (code[1] & 0xF8) == 0xC0) return high + (code[1] & 7);  // mov from rax
#endif
  return -1;
}

std::uint64_t hash_of_registers() {
  struct Walk {
    std::uint64_t hash;
    int dead;
  } walk{0, register_for_result()};
  const auto visit = [](_Unwind_Context* context, void* argument) {
    const CallStack& calls = self->calls;
    if (_Unwind_GetCFA(context) < calls[calls.depth() - 1].bottom) return _URC_NO_REASON;
    auto& [hash, dead] = *static_cast<Walk*>(argument);
    for (const int number : callee_saved_registers)
      hash = mix(hash, number != dead ? _Unwind_GetGR(context, number) : 0);
    dead = -1;
    return _Unwind_GetCFA(context) < calls[0].bottom ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &walk);
  return walk.hash;
}

bool can_keep_locals() {
  const CallStack& calls = self->calls;
  return calls.depth() != 0 && top_of_frames() - calls[calls.depth() - 1].bottom <= largest_stack;
}

void keep_locals(Look& look, std::uint64_t registers) {
  look.registers = registers;
  look.stack.clear();
  const Address bottom = self->calls[self->calls.depth() - 1].bottom;
  for (unsigned index = 0; word_at_depth(index) >= bottom; ++index)
    look.stack.push_back(*reinterpret_cast<const Address*>(word_at_depth(index)));
}

// The frames that it has left and entered again hold what the runtime left there.
bool has_same_locals(const Loop& loop, const Look& look, std::uint64_t registers) {
  if (!look.has_locals || look.registers != registers || look.lasting_depth == 0) return false;
  const Address bottom = self->calls[look.lasting_depth - 1].bottom;
  for (unsigned index = 0; index < look.stack.size() && word_at_depth(index) >= bottom; ++index) {
    const Address word = word_at_depth(index);
    const Address change = *reinterpret_cast<const Address*>(word) ^ look.stack[index];
    for (Address byte = 0; byte < sizeof word && change != 0; ++byte) {
      const auto holds_it = [=](Range range) { return word + byte - range.start < range.size(); };
      if ((change >> 8 * byte & 0xFF) != 0 &&
          std::none_of(loop.written_by_others.begin(), loop.written_by_others.end(), holds_it))
        return false;
    }
  }
  return true;
}

/// The search then starts again, with the locals kept at that site.
[[noreturn]] void learn(std::uint64_t& sites, std::uint64_t bit) {
  sites |= bit;
  end_as_blocked();
}

void wait_in(Loop& loop, const Look& look, bool counts_rounds) {
  loop.round_start = look.number;
  loop.counts_rounds = counts_rounds;
  if (counts_rounds) channel->result.most_rounds = ~0U;
  pause_in_spin();
}

Bits repeat_silently(Loop& loop, Look& look) {
  Result& result = channel->result;
  ++result.steps;
  result.most_rounds = std::max(result.most_rounds, ++look.repeats);
  if (++loop.silent_steps > most_silent_steps) learn(result.loops.endless, bit_of_site());
  return look.value;
}

Look& new_look(Loop& loop, std::uint64_t signature) {
  Look& look =
      loop.count != loop.looks.size()
          ? loop.looks[loop.count++]
          : *std::min_element(loop.looks.begin(), loop.looks.end(),
                              [](auto& one, auto& other) { return one.number < other.number; });
  look.signature = signature;
  look.repeats = 0;
  return look;
}

}  // namespace

std::optional<Bits> arrive_at_load(AtomicCell cell, std::uint64_t operands) {
  Thread& thread = *self;
  if (thread.graph.loop == nullptr) thread.graph.loop = arena_new<Loop>();
  Loop& loop = *thread.graph.loop;
  const std::uint64_t signature =
      mix(mix(mix(thread.calls.hash(), thread.pc), address_of(cell.memory)), operands);
  const auto found = std::find_if(loop.known().begin(), loop.known().end(),
                                  [=](const Look& one) { return one.signature == signature; });
  Look* look = found != loop.known().end() ? &*found : nullptr;
  if (loop.silent_steps != 0 && look != nullptr) return repeat_silently(loop, *look);
  if (loop.silent_steps != 0) forget_loop();
  for (Look& one : loop.known())
    one.lasting_depth = std::min(one.lasting_depth, thread.calls.lasting_depth());
  thread.calls.mark();

  const std::uint64_t bit = bit_of_site();
  const LoopSites& sites = channel->plan.loops;
  if (look != nullptr && (sites.all & bit) == 0) learn(channel->result.loops.all, bit);
  const bool has_locals = (sites.all & bit) != 0 && can_keep_locals();
  const std::uint64_t registers = has_locals ? hash_of_registers() : 0;
  if (look != nullptr) {
    const bool is_same = has_locals && has_same_locals(loop, *look, registers);
    if (is_same || (sites.endless & bit) != 0) {
      wait_in(loop, *look, !is_same);
      look = nullptr;
    } else if (look->repeats >= sites.rounds) {
      return repeat_silently(loop, *look);
    }
  }
  if (look == nullptr) look = &new_look(loop, signature);
  look->number = ++loop.arrivals;
  look->cell = cell;
  look->lasting_depth = thread.calls.depth();
  look->has_locals = has_locals;
  if (has_locals) keep_locals(*look, registers);
  loop.present = look;
  return std::nullopt;
}

void note_loaded(Bits value, bool failed_spuriously) {
  Loop& loop = *self->graph.loop;
  Look& look = *loop.present;
  if (look.repeats != 0 && look.value != value) {
    for (Look& one : loop.known()) one.repeats = 0;
  }
  ++look.repeats;
  look.value = value;
  look.has_failed_spuriously = failed_spuriously;
}

void give_up_round() { wait_in(*self->graph.loop, *self->graph.loop->present, false); }

void forget_loop() {
  Loop* const loop = self->graph.loop;
  if (loop == nullptr) return;
  loop->count = loop->silent_steps = 0;
  loop->written_by_others.clear();
}

void note_hidden_counter() {
  if (self->graph.loop == nullptr) return;
  for (Look& look : self->graph.loop->known()) look.has_locals = false;
}

void note_write_to_stack(Address start, std::size_t size) {
  if (self->has_on_stack(start)) return;
  for (const Thread* const owner : scheduler.live_threads()) {
    Loop* const loop = owner->graph.loop;
    if (loop != nullptr && loop->count != 0 && owner->has_on_stack(start))
      loop->written_by_others.push_back({start, start + size});
  }
}

bool is_running_out_loop() {
  return is_in_graph && self->graph.loop != nullptr && self->graph.loop->silent_steps != 0;
}

bool would_leave_loop(const Thread& thread) {
  Loop& loop = *thread.graph.loop;
  return std::any_of(loop.known().begin(), loop.known().end(), [&](const Look& look) {
    return look.number >= loop.round_start &&
           (look.has_failed_spuriously || read_memory(look.cell) != look.value);
  });
}

bool may_count_rounds(const Thread& thread) { return thread.graph.loop->counts_rounds; }

}  // namespace ctlpool::check
