// SPDX-License-Identifier: MIT
#include "check.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <stdexcept>

#include "execution.hpp"
#include "watchdog.hpp"

namespace ctlpool::model {
namespace {

using detail::execution;
using detail::Watchdog;
using Mode = detail::Course::Mode;

std::vector<const Model*>& registry() {
  static std::vector<const Model*> models;
  return models;
}

/// One search of one model.
class Run : public detail::relacy::Driver {
 public:
  /// A course that samples goes on until there have been `samples` executions.
  Run(const Model& model, detail::Course course, std::uint64_t& executions,
      std::uint64_t samples = 0, Counterexample* trace = nullptr)
      : model_(model), course_(course), executions_(executions), samples_(samples), trace_(trace) {}

  std::optional<Counterexample> find_failure() {
    using detail::relacy::Ending;
    execution.failure.reset();
    const Ending ending = detail::relacy::run(*this);
    execution.current = detail::no_thread;
    if (execution.failure) return execution.failure;
    if (ending == Ending::leak) return execution.blame("memory or a shared object leaked");
    if (ending == Ending::bad_free) return execution.blame("memory was freed twice");
    if (ending == Ending::abandoned) return execution.blame("Relacy ended the execution");
    if (!Watchdog::expired()) return std::nullopt;
    return Counterexample{"TimeLimit", "the search did not finish in time", "", {}, {}};
  }

 private:
  void begin_execution() override {
    ++executions_;
    execution.begin(model_, course_, trace_);
  }
  unsigned run_thread(unsigned thread) override { return execution.run_thread(thread); }
  bool read_older() override { return execution.inject(execution.left.stale_reads) != 0; }
  bool end_execution() override {
    if (Watchdog::expired()) return false;
    if (course_.search != nullptr) return course_.search->advance(execution.chooser.segment);
    ++course_.seed;
    course_.expected_points = execution.notes.points;
    return executions_ < samples_;
  }

  const Model& model_;
  detail::Course course_;
  std::uint64_t& executions_;
  std::uint64_t samples_;
  Counterexample* trace_;
};

Result replay_within(const Model& model, const detail::Schedule& schedule, unsigned cpu_seconds) {
  const Watchdog watchdog(cpu_seconds);
  Counterexample trace;
  Result result;
  result.failure = Run(model, {.script = schedule}, result.executions, 0, &trace).find_failure();
  if (execution.notes.followed != schedule.size()) return {};
  if (result.failure) {
    result.failure->threads = std::move(trace.threads);
    result.failure->steps = std::move(trace.steps);
  }
  return result;
}

/// Executions are not recorded as they run, so a failed one is run again.
void add_steps(const Model& model, Counterexample& failure) {
  if (failure.schedule.empty()) return;
  const Result again = replay_within(model, *detail::parse_schedule(failure.schedule), 1);
  if (again.failure && again.failure->promise == failure.promise) {
    failure.message = again.failure->message;
    failure.threads = again.failure->threads;
    failure.steps = abridge(again.failure->steps);
  } else {
    failure.message += " (not on replay, so something outlives an execution)";
  }
}

Result search(const Model& model, const Effort& effort) {
  const Watchdog watchdog(effort.time_limit);
  Result result;
  for (unsigned preemptions = 0; preemptions <= effort.preemptions; ++preemptions) {
    detail::SystematicSearch systematic(preemptions, effort.reduce);
    result.failure =
        Run(model, {.mode = Mode::systematic, .search = &systematic}, result.executions)
            .find_failure();
    result.states = systematic.states();
    if (result.failure) return result;
  }
  if (effort.random_executions != 0) {
    result.failure = Run(model, {.mode = Mode::sample, .seed = std::uint64_t{effort.seed} << 40},
                         result.random_executions, effort.random_executions)
                         .find_failure();
  }
  return result;
}

}  // namespace

Model::Model(Description description, void (*scenario)())
    : description_(description), scenario_(scenario) {
  registry().push_back(this);
}

Model::~Model() { std::erase(registry(), this); }

std::vector<const Model*> all_models() {
  std::vector<const Model*> models = registry();
  std::sort(models.begin(), models.end(), [](const Model* left, const Model* right) {
    return std::strcmp(left->description().name, right->description().name) < 0;
  });
  const auto twin = std::adjacent_find(models.begin(), models.end(), [](auto* left, auto* right) {
    return std::strcmp(left->description().name, right->description().name) == 0;
  });
  if (twin != models.end()) {
    throw std::invalid_argument(std::string("two models are named ") + (*twin)->description().name);
  }
  return models;
}

Result check(const Model& model, const Effort& effort) {
  if (effort.preemptions > detail::max_preemptions) {
    throw std::invalid_argument("a search takes at most 14 preemptions");
  }
  const std::clock_t start = std::clock();
  execution.model_observers.clear();
  Result result = search(model, effort);
  for (const Observer* observer : execution.model_observers) {
    if (!result.observed) result.observed.emplace();
    result.observed_promises.append(observer->promises()).append(" ");
    for (const auto& count : observer->counts()) result.observed->push_back(count);
  }
  if (result.failure) add_steps(model, *result.failure);
  result.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return result;
}

Result replay(const Model& model, std::string_view schedule) {
  const std::string quoted = '\'' + std::string(schedule) + '\'';
  const std::optional<detail::Schedule> parsed = detail::parse_schedule(schedule);
  if (!parsed) throw std::invalid_argument(quoted + " is not a schedule, such as 12.2-40.1");
  execution.model_observers.clear();
  Result result = replay_within(model, *parsed, Effort().time_limit);
  if (result.executions == 0) {
    throw std::invalid_argument(quoted + " does not fit " + model.description().name +
                                ": the code has changed since it was recorded");
  }
  return result;
}

}  // namespace ctlpool::model
