// SPDX-License-Identifier: MIT
#include "isolate.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>
#include <system_error>

namespace conformance {
namespace {

// The child sends any number of heartbeats, then one verdict followed by its detail.
constexpr char heartbeat = '\0';
constexpr char pass_mark = '+';
constexpr char fail_mark = '-';
int to_parent = -1;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

void send(const std::string& bytes) {
  if (write(to_parent, bytes.data(), bytes.size()) < 0) _exit(1);
}

[[noreturn]] void conclude(char mark, const std::string& detail) {
  send(mark + detail + heartbeat);
  _exit(0);  // no destructors: the pool's threads may be stuck
}

/// False if the child fell silent before it ended.
bool listen(int from_child, std::chrono::milliseconds deadline, std::string& heard) {
  pollfd source{.fd = from_child, .events = POLLIN, .revents = 0};
  while (checked(poll(&source, 1, static_cast<int>(deadline.count())), "poll") > 0) {
    std::array<char, 4096> buffer{};
    const ssize_t size = read(from_child, buffer.data(), buffer.size());
    if (size <= 0) return true;
    heard.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return false;
}

}  // namespace

bool is_model_checked() { return false; }

void progress() { send({heartbeat}); }

void expect(bool holds, const std::string& otherwise) {
  if (!holds) conclude(fail_mark, otherwise);
}

Outcome isolate(const std::function<std::string()>& body, std::chrono::seconds deadline) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  std::fflush(nullptr);
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    to_parent = ends[1];
    try {
      conclude(pass_mark, body());
    } catch (const std::exception& error) {
      conclude(fail_mark, std::string("threw: ") + error.what());
    }
  }

  close(ends[1]);
  std::string heard;
  const bool ended = listen(ends[0], deadline, heard);
  if (!ended) kill(child, SIGKILL);
  int status = 0;
  checked(waitpid(child, &status, 0), "waitpid");
  close(ends[0]);

  if (!ended) return {false, "hung: no progress for " + std::to_string(deadline.count()) + " s"};
  if (WIFSIGNALED(status)) return {false, std::string("crashed: ") + strsignal(WTERMSIG(status))};
  const std::size_t verdict = heard.find_first_not_of(heartbeat);
  if (verdict == std::string::npos) return {false, "the process exited before the scenario ended"};
  return {heard[verdict] == pass_mark, heard.c_str() + verdict + 1};
}

}  // namespace conformance
