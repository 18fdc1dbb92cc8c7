// SPDX-License-Identifier: MIT
// What a failure says, and that nothing ends a check quietly.
#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <ctlpool/core/lifecycle.hpp>
#include <ctlpool/model/ctl_word.hpp>
#include <latch>
#include <mutex>
#include <stop_token>
#include <thread>

#include "selftest.hpp"

namespace ctlpool::model::selftest::reports {

void reserves_twice() {
  Lifecycle<ModelSync> lifecycle;
  const auto reserve = [&] {
    if (lifecycle.load().count() == 0) (void)lifecycle.reserve_for_task(2);
  };
  race(Actor("a", reserve), Actor("b", reserve));
  expect(ctl::count_of(peek_ctl_word()) == 1, "WithinMax: two permits");
}

const Test columns("a failure has each thread's actions, kernel lines and words", [] {
  const Result result = search(reserves_twice);
  require(verdict(result) == "WithinMax: two permits", verdict(result));
  require(result.failure->threads == std::vector<std::string>{"scenario", "a", "b"}, "threads");
  std::string grants;
  for (const Step& step : result.failure->steps) {
    if (step.action == "ReserveCas") grants += step.file + ' ' + step.word + ' ';
  }
  require(grants == "core/lifecycle.hpp RUNNING/1 core/lifecycle.hpp RUNNING/2 ", grants);
});

const Test replays("a schedule replays its failure, and no other is taken for it", [] {
  const Model model({.name = "selftest"}, reserves_twice);
  const std::string schedule = check(model, {}).failure->schedule;
  require(verdict(replay(model, schedule)) == "WithinMax: two permits", schedule);
  require(verdict(replay(model, "0")) == "passes", "the usual schedule passes");
  for (const char* const wrong : {"", "x", "3", "3.1-", "-1.1", "4000.1", "1.40"}) {
    try {
      (void)replay(model, wrong);
    } catch (const std::invalid_argument&) {
      continue;
    }
    require(false, std::string("accepted '") + wrong + "'");
  }
});

const Test blame("a deadlock or a race names a promise too", [] {
  must_report("Default: deadlock", [] { Gate().wait(); });
  must_report("Terminates: deadlock", [] { relying_on("Terminates", [] { Gate().wait(); }); });
  must_report("Joined: data race", [] {
    Guarded<int> data;
    const auto write = [&] { relying_on("Joined", [&] { data.write() = 1; }); };
    race(Actor("a", write), Actor("b", write));
  });
  must_report("CountExact: ", [] { (void)Lifecycle<ModelSync>().give_back(); });
});

const Test unnamed("a model with no promises is told what kind it broke", [] {
  const Model model({.name = "selftest"}, [] { Gate().wait(); });
  require(check(model, {}).failure->promise == "NoDeadlock", verdict(check(model, {})));
});

bool has_step(const Result& result, const std::string& action, const std::string& thread) {
  return std::any_of(
      result.failure->steps.begin(), result.failure->steps.end(), [&](const Step& step) {
        return step.action == action && result.failure->threads[step.thread] == thread;
      });
}

const Test both_accesses("a race shows both of its accesses", [] {
  const Result result = search([] {
    Guarded<int> data;
    race(Actor("reader", [&] { (void)data.read(); }), Actor("writer", [&] { data.write() = 1; }));
  });
  require(has_step(result, "FIRST: reads", "reader") && has_step(result, "FAILS", "writer"),
          "rows");
  require(verdict(result).find("reader reads it at reports.cpp:") != std::string::npos,
          verdict(result));
});

const Test early_notify("a deadlock shows the notify that came too early", [] {
  const Result result = search([] {
    Mutex mutex;
    Condition condition;
    const auto notify = [&] {
      note("before");
      condition.notify_one();
      note("after");
    };
    const auto wait = [&] {
      Lock lock(mutex);
      condition.wait_until(lock, never);
    };
    race(Actor("notifier", notify), Actor("waiter", wait));
  });
  require(has_step(result, "notifies nobody", "notifier"), "its row");
  require(verdict(result).ends_with("came too early"), verdict(result));
});

const Test unseen("a real lock, condition, thread, latch or worker is refused", [] {
  must_report("CannotCheck: the model uses a std::mutex", [] {
    std::mutex mutex;
    const std::lock_guard lock(mutex);
  });
  must_report("a std::condition_variable", [] { std::condition_variable().notify_one(); });
  must_report("a real thread", [] { std::thread([] {}).join(); });
  must_report("a std::future", [] { std::latch(1).wait(); });
  must_pass([] {
    std::stop_source source;
    const std::stop_callback callback(source.get_token(), [] {});
    source.request_stop();
  });
  must_report("ctlpool-check", [] {
    StdSync::Thread thread;
    if (thread.start([](void*) {}, nullptr) == 0) thread.join();
  });
});

const Test twins("two models may not share a name, and so an evidence file", [] {
  const Model first({.name = "twin"}, [] {});
  const Model second({.name = "twin"}, [] {});
  try {
    (void)all_models();
  } catch (const std::invalid_argument&) {
    return;
  }
  require(false, "both were listed");
});

const Test word_rules("only the lifecycle's edges may change the ctl word", [] {
  const auto allows = [](CtlWord before, CtlWord after) {
    return ctl::judge_change(before.bits(), after.bits()) == nullptr;
  };
  using enum RunState;
  require(allows({running, 1}, {stop, 1}) && allows({shutdown, 0}, {tidying, 0}), "edges");
  require(!allows({stop, 1}, {shutdown, 1}) && !allows({running, 0}, {tidying, 0}), "no edges");
  require(!allows({stop, 1}, {tidying, 1}) && !allows({running, 2}, {shutdown, 1}), "counts");
  require(!allows({stop, 0}, {stop, 1}) && !allows({running, 0}, {running, 2}), "grants");
});

void recurse(int depth, Atomic<int>& point) {
  volatile char frame[1024] = {};
  point.store(frame[0]);
  if (depth != 0) recurse(depth - 1, point);
  frame[1] = 0;
}

const Test crashes("a crash, an uncaught exception and a deep stack are failures", [] {
  must_report("crashed", [] { std::raise(SIGSEGV); });
  must_report("uncaught exception", [] { throw 1; });
  must_report("KiB of stack", [] {
    Atomic<int> point;
    recurse(55, point);
  });
});

const Test determinism("a scenario that remembers earlier executions is refused", [] {
  const Result result = search([] {
    static int executions = 0;
    if (++executions % 2 == 0) Atomic<int>().store(1);
    (void)choose(2);
    (void)choose(2);
  });
  require(verdict(result).starts_with("Deterministic"), verdict(result));
});

const Test time_limit("reaching the time limit is a failure", [] {
  const Model endless({.name = "selftest"}, [] {
    for (int i = 0; i < 64; ++i) (void)choose(2);
  });
  require(verdict(check(endless, {.time_limit = 1})).starts_with("TimeLimit"), "a long search");
});

const Test observer("an observer sees each step of each execution, and may fail it", [] {
  struct Counter : Observer {
    std::uint64_t steps = 0;
    std::uint64_t ends = 0;
    void step(unsigned /*thread*/, const char* /*action*/, std::uint64_t value) override {
      ++steps;
      expect(value != 2, "Refinement: refused");
    }
    void end_execution() override { ++ends; }
  };
  static Counter counter;
  const Result result = search([] {
    observe(counter);
    ModelSync::step("Action", choose(2));
  });
  require(counter.steps == result.executions && counter.ends == result.executions, "counts");
  must_report("Refinement: refused", [] {
    observe(counter);
    ModelSync::step("Action", choose(3));
  });
});

}  // namespace ctlpool::model::selftest::reports
