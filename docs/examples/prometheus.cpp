// SPDX-License-Identifier: MIT
// A pool's statistics through prometheus-cpp. To serve them, pass a shared_ptr to the collector to
// prometheus::Exposer::RegisterCollectable.
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <ctlpool/ctlpool.hpp>
#include <iostream>
#include <string>
#include <vector>

using namespace ctlpool;

class PoolCollector : public prometheus::Collectable {
 public:
  explicit PoolCollector(const ThreadPool& pool) : pool_(pool) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    using Seconds = std::chrono::duration<double>;
    const Stats stats = pool_.stats();
    return {gauge("threads", "Workers", stats.pool_size),
            gauge("active", "Workers in a task", stats.active),
            gauge("queued", "Tasks in the queue", stats.queued),
            counter("submitted", "Tasks accepted", stats.submitted),
            counter("completed", "Tasks run", stats.completed),
            counter("failed", "Tasks that threw", stats.failed),
            counter("cancelled", "Tasks cancelled", stats.cancelled),
            counter("rejected", "Calls refused", stats.rejected),
            counter("queue_wait_seconds", "Time queued", Seconds(stats.total_queue_wait).count()),
            counter("run_seconds", "Time running", Seconds(stats.total_run_time).count())};
  }

 private:
  template <class Number>
  static prometheus::MetricFamily gauge(const std::string& name, const char* help, Number value) {
    prometheus::ClientMetric metric;
    metric.gauge.value = static_cast<double>(value);
    return {"ctlpool_" + name, help, prometheus::MetricType::Gauge, {metric}};
  }

  template <class Number>
  static prometheus::MetricFamily counter(const std::string& name, const char* help, Number value) {
    prometheus::ClientMetric metric;
    metric.counter.value = static_cast<double>(value);
    return {"ctlpool_" + name + "_total", help, prometheus::MetricType::Counter, {metric}};
  }

  const ThreadPool& pool_;
};

int main() {
  ThreadPool pool({.core_size = 2, .measure_time = true});
  for (int task = 0; task < 100; ++task) pool.execute([] {});
  pool.wait_idle();
  std::cout << prometheus::TextSerializer().Serialize(PoolCollector(pool).Collect());
}
