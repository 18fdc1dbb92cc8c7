// SPDX-License-Identifier: MIT
// What the checker must refuse, stop or name.
#include <netinet/in.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <random>

#include "program.hpp"

namespace {

PROGRAM(accepts_a_connection) {
  accept(socket(AF_UNIX, SOCK_STREAM, 0), nullptr, nullptr);  // <accepts_a_connection>
}

PROGRAM(reads_from_outside) {
  const int events = inotify_init1(0);
  char byte = 0;
  together({[&] { assert(read(events, &byte, 1) == 1); }});  // <reads_from_outside>
}

PROGRAM(forks_beside_a_thread) {
  together({[] {
    if (fork() == 0) _exit(0);  // <forks_beside_a_thread>
  }});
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

PROGRAM(allocates_for_ever) {
  constexpr std::size_t size = 1 << 20;
  for (;;) std::memset(new char[size], 1, size);
}

PROGRAM(prints_at_length) {
  const std::string line(999, 'x');
  std::puts("first");
  for (int count = 0; count < 20'000; ++count) std::puts(line.c_str());
  std::puts("last");
}

PROGRAM(calls_the_unknown) {
  together({[] { assert(inotify_init1(0) >= 0); }});  // <calls_the_unknown>
}

}  // namespace
