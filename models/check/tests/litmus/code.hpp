// SPDX-License-Identifier: MIT
// A litmus test of the C++ memory model, as threads separated by '|':
//
//   "Wx1:rel Ry:acq | Wy1:rel Rx:acq"
//
// W stores, R loads, S spins until it loads other than 0, A adds, C is a CAS from 0, F a fence; L
// and U lock and unlock, T tries to lock, P waits on the lock's condition for a while and N
// notifies it. The outcome is what each R, S, A, C, T and P returned, in the order written, and
// then the last values of x and y.
#pragma once

#include <atomic>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace litmus {

struct Instruction {
  char operation;
  std::size_t place;
  int operand;
  std::memory_order order;
};

using Code = std::vector<std::vector<Instruction>>;

inline Instruction parse_instruction(const std::string& word) {
  const std::memory_order order = word.ends_with(":rlx")   ? std::memory_order_relaxed
                                  : word.ends_with(":acq") ? std::memory_order_acquire
                                  : word.ends_with(":rel") ? std::memory_order_release
                                  : word.ends_with(":ar")  ? std::memory_order_acq_rel
                                                           : std::memory_order_seq_cst;
  if (word[0] == 'F') return {'F', 0, 0, order};
  return {word[0], static_cast<std::size_t>(word[1] - 'x'), std::atoi(word.c_str() + 2), order};
}

inline Code parse(const char* text) {
  Code code(1);
  std::istringstream in(text);
  for (std::string word; in >> word;)
    word == "|" ? (void)code.emplace_back() : code.back().push_back(parse_instruction(word));
  return code;
}

}  // namespace litmus
