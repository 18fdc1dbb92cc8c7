// SPDX-License-Identifier: MIT
// What the checker must refuse.
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <random>

#include "program.hpp"

namespace {

PROGRAM(reads_a_socket) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  char byte = 0;
  together({[&] { assert(read(ends[0], &byte, 1) == 1); },  // <reads_a_socket>
            [&] { assert(write(ends[1], "x", 1) == 1); }});
}

PROGRAM(blocks_inside_libc) {
  std::array<int, 2> ends{};
  assert(pipe(ends.data()) == 0);
  std::array<char, 8> line{};
  assert(std::fgets(line.data(), line.size(), fdopen(ends[0], "r")));  // <blocks_inside_libc>
}

PROGRAM(forks) {
  if (fork() == 0) _exit(0);  // <forks>
}

PROGRAM(throws_dice) {
  std::mutex mutex;
  together({[&] {
    if (std::random_device()() % 2 == 0) const std::lock_guard lock(mutex);  // <throws_dice>
  }});
}

PROGRAM(starts_too_many_threads) {
  for (;;) std::thread([] {}).join();  // <starts_too_many_threads>
}

PROGRAM(counts_for_ever) {
  std::atomic<unsigned long> count = 1;
  while (++count != 0) {  // <counts_for_ever>
  }
}

}  // namespace
