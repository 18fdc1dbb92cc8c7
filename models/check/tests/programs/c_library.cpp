// SPDX-License-Identifier: MIT
// The heap, and the memory that the C library touches.
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <mutex>
#include <string_view>
#include <version>
#ifdef __cpp_lib_print
#include <print>
#endif

#include "program.hpp"

namespace {

PROGRAM(overflow_after_count) {
  std::atomic<std::size_t> count = 2;
  together({[&] { ++count; },
            [&] {
              const std::size_t room = count;
              void* const copy = std::malloc(room);
              std::memset(copy, 0, buggy ? count.load() : room);  // <overflow_after_count>
              std::free(copy);
            }});
}

PROGRAM(address_as_version) {
  std::mutex mutex;
  int* total = new int(0);
  std::uintptr_t replacements = 0;
  const auto version = [&] {
    return buggy ? reinterpret_cast<std::uintptr_t>(total) : replacements;
  };
  const auto add = [&] {
    std::unique_lock lock(mutex);
    const std::uintptr_t seen = version();
    int value = *total;
    lock.unlock();
    lock.lock();
    if (version() != seen) value = *total;
    delete total;
    total = new int(value + 1);
    ++replacements;
  };
  together({add, add});
  assert(*total == 2);
  delete total;
}

PROGRAM(loser_leaks_its_table) {
  static std::atomic<int*> table = nullptr;
  const auto ensure = [&] {
    if (table != nullptr) return;
    int* const fresh = new int[16];  // <loser_leaks_its_table>
    if (int* none = nullptr; !table.compare_exchange_strong(none, fresh) && !buggy) delete[] fresh;
  };
  static_cast<void>(std::malloc(1) != nullptr);  // as in every schedule
  together({ensure, ensure});
}

PROGRAM(static_time_buffer) {
  const auto check = [&] {
    const std::time_t epoch = 0;
    std::tm own{};
    std::tm* parts = gmtime_r(&epoch, &own);
    if (buggy) parts = std::gmtime(&epoch);  // <static_time_buffer>
    assert(parts->tm_year == 70);
  };
  together({check, check});
}

PROGRAM(static_tokeniser) {
  const auto split = [&] {
    std::string text = "a b";
    char* rest = nullptr;
    assert(*(buggy ? std::strtok(text.data(), " ") : strtok_r(text.data(), " ", &rest)) == 'a');
  };
  together({split, split});
}

PROGRAM(formatted_into_shared) {
  std::array<std::array<char, 16>, 2> names{};
  char* const first = names[0].data();
  const char* const shown = names[buggy ? 0 : 1].data();
  together({[&] { std::snprintf(first, 16, "%.1f", 0.5); },     // <formatted_into_shared>
            [&] { std::printf("%*g %.3s", 4, 2.0, shown); }});  // <formatted_into_shared>
}

PROGRAM(stream_lock_guards_a_count) {
  int line = 0;
  const auto log = [&] {
    flockfile(stdout);
    std::printf("%d\n", line);
    if (!buggy) ++line;
    funlockfile(stdout);
    if (buggy) ++line;  // <stream_lock_guards_a_count>
  };
  together({log, log, [] { std::puts("waits for the lock"); }});
}

PROGRAM(prints_from_threads) {
  std::array<int, 2> totals{};
  const auto work = [&](std::size_t own) {
    std::cout << "worker " << own << '\n';
#ifdef __cpp_lib_print
    std::println("worker {}", own);
#endif
    ++totals[buggy ? 0 : own];  // <prints_from_threads>
  };
  together({[&] { work(0); }, [&] { work(1); }});
}

}  // namespace
