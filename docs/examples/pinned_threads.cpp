// SPDX-License-Identifier: MIT
// Linux only: a background pool whose workers stay on one CPU, at a low priority.
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <ctlpool/ctlpool.hpp>
#include <iostream>
#include <system_error>

using namespace ctlpool;

int main() {
  const auto cpu = static_cast<std::size_t>(sched_getcpu());

  Options options = presets::fixed(2);
  options.name = "indexer";
  options.stack_size = 256 * 1024;
  options.on_thread_start = [cpu] {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(cpu, &mask);
    if (sched_setaffinity(0, sizeof mask, &mask) != 0 ||
        setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 19) != 0) {
      throw std::system_error(errno, std::generic_category());  // goes to on_error
    }
  };

  ThreadPool pool(options);
  pool.execute([] {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    std::cout << name.data() << " on " << available_cpus() << " CPU at nice "
              << getpriority(PRIO_PROCESS, static_cast<id_t>(gettid())) << '\n';
  });
}
