// SPDX-License-Identifier: MIT
#include "disassembly.hpp"

#include <ucontext.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <string>

#include "modules.hpp"
#include "system.hpp"

namespace ctlpool::check {
#ifdef __x86_64__
namespace {

using Effect = Instruction::Effect;

/// What compiler.py puts around inline assembly, as objdump prints it.
constexpr const char* assembly_begins = "[rax+0x61736d31]";
constexpr const char* assembly_ends = "[rax+0x61736d30]";

/// It is asked of millions of lines, and the supervisor is not optimised.
bool begins(const char* text, const char* two_letters) {
  return text[0] == two_letters[0] && text[1] == two_letters[1];
}

/// One term of "[rbx+rcx*4-0x8]". False if it is of another kind.
bool read_term(Instruction& instruction, const std::string& term) {
  static const std::map<std::string, int> registers{
      {"rax", REG_RAX}, {"rbx", REG_RBX}, {"rcx", REG_RCX}, {"rdx", REG_RDX},
      {"rsi", REG_RSI}, {"rdi", REG_RDI}, {"rbp", REG_RBP}, {"rsp", REG_RSP},
      {"r8", REG_R8},   {"r9", REG_R9},   {"r10", REG_R10}, {"r11", REG_R11},
      {"r12", REG_R12}, {"r13", REG_R13}, {"r14", REG_R14}, {"r15", REG_R15}};
  const std::string name = term.substr(1, term.find('*') - 1);
  if (name == "rip" || name.starts_with("0x")) {
    instruction.offset +=
        name == "rip" ? instruction.next : std::strtoull(term.c_str(), nullptr, 16);
    return true;
  }
  if (!registers.contains(name)) return false;
  const bool is_scaled = term.size() > name.size() + 1;
  (is_scaled ? instruction.index : instruction.base) = registers.at(name);
  if (is_scaled) instruction.scale = static_cast<unsigned>(term.back() - '0');
  return true;
}

bool read_operand(Instruction& instruction, const std::string& text) {
  static const std::map<std::string, unsigned> sizes{
      {"BYTE", 1},   {"WORD", 2},     {"DWORD", 4},    {"QWORD", 8},
      {"OWORD", 16}, {"XMMWORD", 16}, {"YMMWORD", 32}, {"ZMMWORD", 64}};
  const std::size_t pointer = text.find(" PTR [");
  if (pointer == std::string::npos) return false;
  const std::size_t start = text.find_last_of(" ,", pointer - 1) + 1;
  const auto size = sizes.find(text.substr(start, pointer - start));
  if (size == sizes.end()) return false;
  instruction.size = size->second;
  for (std::size_t at = text.find('[', pointer); text[at] != ']';) {
    const std::size_t end = text.find_first_of("+-]", at + 1);
    if (!read_term(instruction, text.substr(at, end - at))) return false;
    at = end;
  }
  return true;
}

/// The processor makes an aligned move atomic, and orders it as a release or an acquire.
std::optional<Effect> effect_in_assembly(const std::string& text, unsigned size) {
  const auto is_one_of = [&](std::initializer_list<const char*> names) {
    return std::any_of(names.begin(), names.end(),
                       [&](const char* name) { return text.starts_with(name); });
  };
  if (is_one_of({"nop", "prefetch", "call", "jmp", "clflush"})) return std::nullopt;
  const bool writes =
      text.find('[') < text.find(',') && !is_one_of({"cmp ", "test", "bt ", "push"});
  if (size > sizeof(Address)) return writes ? Effect::write : Effect::read;
  return !writes ? Effect::load : text.starts_with("mov") ? Effect::store : Effect::write;
}

/// Fills in the rest of it. False if it needs no trap.
bool read_instruction(Instruction& instruction, const std::string& text) {
  static const std::map<std::string, Effect> plain{{"mfence", Effect::fence},
                                                   {"rdtsc", Effect::cycles},
                                                   {"rdtscp", Effect::cycles_and_cpu},
                                                   {"rdrand", Effect::entropy},
                                                   {"rdseed", Effect::entropy}};
  if (const auto found = plain.find(text.substr(0, text.find(' '))); found != plain.end()) {
    instruction.effect = found->second;
    return true;
  }
  if (!read_operand(instruction, text)) return false;
  if (text.starts_with("lock") || text.starts_with("xchg")) {
    const bool only_fences = instruction.base == REG_RSP && text.find("],0x0") != std::string::npos;
    instruction.effect = only_fences ? Effect::fence : Effect::locked;
    return true;
  }
  const std::optional<Effect> effect = effect_in_assembly(text, instruction.size);
  instruction.effect = effect.value_or(Effect::read);
  return effect.has_value();
}

/// Each line of code is an address, a colon, a tab and the instruction.
void read_listing(std::string listing, Address base, std::vector<Instruction>& found) {
  Instruction last;
  const char* last_text = nullptr;
  bool is_in_assembly = false;
  char* rest = nullptr;
  for (char* line = strtok_r(listing.data(), "\n", &rest); line != nullptr;
       line = strtok_r(nullptr, "\n", &rest)) {
    const char* text = std::strchr(line, '\t');
    if (text++ == nullptr) continue;
    // An instruction that no function's unwinding table covers may be data.
    if (last_text != nullptr) {
      last.next = base + std::strtoull(line, nullptr, 16);
      const bool is_code =
          last.next - last.address <= 15 &&
          _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(last.next)) != nullptr;
      if (is_code && read_instruction(last, last_text)) found.push_back(last);
      last_text = nullptr;
    }
    if (begins(text, "no") && std::strstr(text, assembly_begins) != nullptr) is_in_assembly = true;
    if (begins(text, "no") && std::strstr(text, assembly_ends) != nullptr) is_in_assembly = false;
    if (is_in_assembly || begins(text, "lock") || begins(text, "xchg") || begins(text, "rd") ||
        begins(text, "mfence")) {
      last = {.address = base + std::strtoull(line, nullptr, 16),
              .is_inline_assembly = is_in_assembly};
      last_text = text;
    }
  }
}

}  // namespace
#endif

std::vector<Instruction> uninstrumented_instructions() {
  std::vector<Instruction> found;
#ifdef __x86_64__
  for (const Module& module : loaded_modules()) {
    if (module.author != Author::program) continue;
    read_listing(output_of({"objdump", "--disassemble", "--section=.text", "--no-show-raw-insn",
                            "--disassembler-options=intel", module.path}),
                 module.base, found);
  }
#endif
  std::sort(found.begin(), found.end(), [](const Instruction& one, const Instruction& other) {
    return one.address < other.address;
  });
  return found;
}

}  // namespace ctlpool::check
