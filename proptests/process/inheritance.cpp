// SPDX-License-Identifier: MIT
// A worker takes after the thread that made its pool, whichever thread starts it.
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <cfenv>
#include <csignal>
#include <cstdio>
#include <functional>
#include <thread>

#include "support/catch.hpp"
#include "support/child.hpp"

namespace test::inheritance {

using Reading = std::function<int()>;

int own_cpus() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

void pin_self() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

int own_niceness() { return getpriority(PRIO_PROCESS, 0); }

int blocks(int signal) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, signal);
}

void block(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

struct Readings {
  int maker = 0;
  int starter = 0;
  int worker = 0;
  int starter_afterwards = 0;
};

template <class Pool>
Readings read(const Options& options, const Action& in_maker, const Action& in_starter,
              const Reading& reading) {
  Readings readings;
  std::optional<Pool> pool;
  std::jthread([&] {
    in_maker();
    readings.maker = reading();
    pool.emplace(options);
  }).join();
  std::jthread([&] {
    in_starter();
    readings.starter = reading();
    readings.worker = pool->submit(reading).get();
    readings.starter_afterwards = reading();
  }).join();
  CHECK(readings.starter_afterwards == readings.starter);
  return readings;
}

TEMPLATE_TEST_CASE("A worker has its pool's affinity, signal mask, priority and rounding",
                   "[inheritance]", ThreadPool, ScheduledPool) {
  Threads threads;
  Options options{.core_size = 1};
  if (GENERATE(false, true)) options.thread_factory = threads.factory();
  const auto follows_maker = [&](const Action& maker, const Action& starter,
                                 const Reading& reading) {
    const Readings readings = read<TestType>(options, maker, starter, reading);
    return readings.worker == readings.maker;
  };
  const Action use_batch_policy = [] {
    const sched_param parameters{};
    sched_setscheduler(0, SCHED_BATCH, &parameters);
  };
  CHECK(follows_maker(nothing, pin_self, own_cpus));
  CHECK(follows_maker(pin_self, nothing, own_cpus));
  CHECK(follows_maker([] { block(SIGUSR1); }, nothing, [] { return blocks(SIGUSR1); }));
  CHECK(follows_maker([] { setpriority(PRIO_PROCESS, 0, 19); }, nothing, own_niceness));
  CHECK(follows_maker(nothing, use_batch_policy, [] { return sched_getscheduler(0); }));
  const Action round_up = [] { std::fesetround(FE_UPWARD); };
  CHECK(follows_maker(nothing, round_up, std::fegetround));
  CHECK(follows_maker(round_up, nothing, std::fegetround));
}

TEST_CASE("A worker keeps to the CPUs that the whole process was moved to", "[inheritance]") {
  const bool moves_all = GENERATE(false, true);
  const ChildEnding child = run_in_child([&] {
    ThreadPool pool(presets::fixed(2));
    const Gate gate;
    if (!moves_all) gate.occupy(pool);  // a thread that stays where it was
    pin_self();
    std::fprintf(stderr, "%d", pool.submit(Reading(own_cpus)).get());
  });
  CHECK(child.errors == std::to_string(moves_all ? 1 : own_cpus()));
}

TEST_CASE("A signal that only the starter blocks is blocked too", "[inheritance]") {
  const Action starter = [] { block(SIGUSR2); };
  CHECK(read<ThreadPool>({}, nothing, starter, [] { return blocks(SIGUSR2); }).worker == 1);
}

TEST_CASE("What a factory sets stays", "[inheritance]") {
  const Options options{.thread_factory = [](const Action& body) {
    return std::thread([body] {
      pin_self();
      setpriority(PRIO_PROCESS, 0, 19);
      body();
    });
  }};
  CHECK(read<ThreadPool>(options, nothing, pin_self, own_cpus).worker == 1);
  CHECK(read<ThreadPool>(options, nothing, nothing, own_niceness).worker == 19);
}

}  // namespace test::inheritance
