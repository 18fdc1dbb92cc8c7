// SPDX-License-Identifier: MIT
// Instructions that the compiler does not instrument: inline assembly, the cycle counter, and the
// atomics of prebuilt code that is linked in. Each is replaced by a trap, which makes it a step.
#pragma once

#include <cstdint>
#include <span>

#include "../channel.hpp"

namespace ctlpool::check {

struct Instruction {
  enum class Effect : std::uint8_t {
    locked,
    load,
    store,
    read,
    write,
    fence,
    cycles,
    cycles_and_cpu,
    entropy
  };
  static constexpr int no_register = -1;

  Address address = 0;
  Address next = 0;
  Effect effect = Effect::locked;
  bool is_inline_assembly = false;  ///< As compiler.py has marked it, so that none of it is unseen.
  std::uint8_t first_byte = 0;
  // Its operand in memory, with the registers numbered as in a signal's context.
  unsigned size = 0;
  int base = no_register;
  int index = no_register;
  unsigned scale = 1;
  Address offset = 0;
};

/// They are in the order of their addresses, and must last.
void trap_instructions(std::span<Instruction> instructions);
/// For a SIGILL. False if it is not one of these.
[[nodiscard]] bool emulate_instruction(void* context);

}  // namespace ctlpool::check
