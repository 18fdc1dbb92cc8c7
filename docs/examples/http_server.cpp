// SPDX-License-Identifier: MIT
// Serves cpp-httplib's requests from a pool, and answers 503 at once when the pool is full.
#include <httplib.h>

#include <ctlpool/ctlpool.hpp>
#include <functional>
#include <iostream>
#include <latch>
#include <thread>
#include <utility>

namespace {

thread_local bool is_shedding = false;

/// cpp-httplib's task is a whole connection, and only running it closes the socket. So one that the
/// pool refuses goes to a second pool, whose threads do nothing but refuse its request.
class Connections : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> connection) override {
    if (!workers_.try_execute(std::move(connection)))
      shedders_.execute(
          std::move(connection));  // NOLINT(bugprone-use-after-move): a refusal leaves it whole
  }

  void shutdown() override {
    for (ctlpool::ThreadPool* pool : {&workers_, &shedders_}) {
      pool->shutdown();
      pool->await_termination();
    }
  }

 private:
  ctlpool::ThreadPool workers_{{.core_size = 1, .queue = ctlpool::Queue::handoff()}};
  ctlpool::ThreadPool shedders_{{.core_size = 1,
                                 .queue = ctlpool::Queue::bounded(64),
                                 .rejection = ctlpool::Rejection::block,
                                 .on_thread_start = [] { is_shedding = true; }}};
};

int status_of_request(int port) {
  const httplib::Result result = httplib::Client("127.0.0.1", port).Get("/work");
  return result ? result->status : 0;
}

}  // namespace

int main() {
  std::latch has_begun(1);
  std::latch may_end(1);
  httplib::Server server;
  server.new_task_queue = [] { return new Connections; };
  server.set_keep_alive_max_count(1);  // or an idle connection would keep its thread
  server.set_pre_routing_handler([](const httplib::Request&, httplib::Response& response) {
    if (!is_shedding) return httplib::Server::HandlerResponse::Unhandled;
    response.status = 503;
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Get("/work", [&](const httplib::Request&, httplib::Response& response) {
    has_begun.count_down();
    may_end.wait();
    response.set_content("done\n", "text/plain");
  });
  const int port = server.bind_to_any_port("127.0.0.1");
  if (port < 0) return 1;
  const std::jthread listener([&] { server.listen_after_bind(); });

  // One request keeps the only worker, so the next is shed.
  ctlpool::ThreadPool clients(ctlpool::presets::single_thread());
  const ctlpool::Future<int> served = clients.submit([&] { return status_of_request(port); });
  has_begun.wait();
  const int shed = status_of_request(port);
  may_end.count_down();
  std::cout << served.get() << ' ' << shed << '\n';
  server.stop();
  return served.get() == 200 && shed == 503 ? 0 : 1;
}
