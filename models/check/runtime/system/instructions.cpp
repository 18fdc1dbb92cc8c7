// SPDX-License-Identifier: MIT
#include "instructions.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>

#include "../execution/atomics.hpp"
#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/trace.hpp"
#include "../execution/unseen.hpp"

namespace ctlpool::check {
namespace {

using Effect = Instruction::Effect;

constexpr std::uint8_t trap = 0x06;  // no instruction in 64-bit mode

constinit std::span<Instruction> trapped;
/// The one that is running for real, and what the trap after it has replaced.
constinit const Instruction* running = nullptr;
constinit std::uint8_t byte_after = 0;

std::uint8_t& byte_at(Address address) { return *reinterpret_cast<std::uint8_t*>(address); }

#ifdef __x86_64__
void make_step(const Instruction& instruction, const greg_t* registers) {
  const auto value_of = [&](int name) {
    return name == Instruction::no_register ? 0 : static_cast<Address>(registers[name]);
  };
  const Address address = value_of(instruction.base) +
                          value_of(instruction.index) * instruction.scale + instruction.offset;
  const AtomicCell cell{reinterpret_cast<void*>(address), instruction.size};
  const Effect effect = instruction.effect;
  if (effect == Effect::entropy) return note_entropy("the processor's random numbers");
  if (effect == Effect::read || effect == Effect::write)
    return access(cell.memory, cell.size, effect == Effect::read ? Touch::read : Touch::write);
  if (scheduler.is_alone()) return;
  if (effect == Effect::fence) return full_fence();
  before_unseen(cell, effect == Effect::locked ? Unseen::update
                      : effect == Effect::load ? Unseen::load
                                               : Unseen::store);
  if (instruction.is_inline_assembly) return;
  note_unseen_lock(address);
  note_gap("An atomic instruction that was not compiled for the checker was taken for seq_cst");
}
#endif

}  // namespace

void trap_instructions(std::span<Instruction> instructions) {
  constexpr Address page = 4096;
  trapped = instructions;
  for (Instruction& instruction : instructions) {
    const Address start = instruction.address & ~(page - 1);
    mprotect(reinterpret_cast<void*>(start), instruction.next + 1 - start,
             PROT_READ | PROT_WRITE | PROT_EXEC);
    instruction.first_byte = std::exchange(byte_at(instruction.address), trap);
  }
}

// Only one thread runs at a time, so no other meets the instruction while its trap is away.
bool emulate_instruction([[maybe_unused]] void* context) {
#ifdef __x86_64__
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto pc = static_cast<Address>(registers[REG_RIP]);
  if (running != nullptr && running->next == pc) {
    byte_at(pc) = byte_after;
    byte_at(std::exchange(running, nullptr)->address) = trap;
    return true;
  }
  const auto found =
      std::lower_bound(trapped.begin(), trapped.end(), pc,
                       [](const Instruction& one, Address at) { return one.address < at; });
  if (found == trapped.end() || found->address != pc) return false;
  if (const Entry entry{reinterpret_cast<void*>(found->next)}) {
    const int callers_errno = errno;
    const bool reads_clock =
        found->effect == Effect::cycles || found->effect == Effect::cycles_and_cpu;
    constexpr greg_t gigahertz = 3;
    const greg_t cycles =
        reads_clock ? scheduler.read_clock() * gigahertz : (make_step(*found, registers), 0);
    errno = callers_errno;
    if (reads_clock) {
      registers[REG_RAX] = cycles & 0xFFFFFFFF;
      registers[REG_RDX] = cycles >> 32;
      if (found->effect == Effect::cycles_and_cpu)
        registers[REG_RCX] = self->id % channel->plan.rules.cpus;
      registers[REG_RIP] = static_cast<greg_t>(found->next);
      return true;
    }
  }
  running = &*found;
  byte_at(pc) = found->first_byte;
  byte_after = std::exchange(byte_at(found->next), trap);
  return true;
#else
  return false;
#endif
}

}  // namespace ctlpool::check
