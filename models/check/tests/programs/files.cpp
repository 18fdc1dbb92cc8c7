// SPDX-License-Identifier: MIT
// Files, event loops and other processes.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "program.hpp"

namespace {

/// A failed execution leaves it behind, so the tests give it a $TMPDIR of their own.
struct Folder {
  Folder() { assert(mkdtemp(path.data()) != nullptr); }
  ~Folder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "XXXXXX";
};

std::array<int, 2> new_pipe() {
  std::array<int, 2> ends{};
  assert(pipe(ends.data()) == 0);
  return ends;
}

PROGRAM(file_check_then_create) {
  const Folder folder;
  const std::string path = folder.path + "/lock";
  std::atomic<int> winners = 0;
  const auto claim = [&] {
    if (buggy && access(path.c_str(), F_OK) == 0) return;
    if (open(path.c_str(), O_WRONLY | O_CREAT | (buggy ? 0 : O_EXCL), 0600) >= 0) ++winners;
  };
  together({claim, claim});
  assert(winners == 1);
}

PROGRAM(file_closed_twice) {
  together({[&] {
              const int file = open("/dev/null", O_RDONLY);
              close(file);
              if (buggy) close(file);  // <file_closed_twice>
            },
            [] { assert(close(open("/dev/null", O_RDONLY)) == 0); }});
}

PROGRAM(file_seek_then_write) {
  const int file = fileno(std::tmpfile());
  const auto store = [&](off_t slot, const char* record) {
    if (buggy) lseek(file, slot, SEEK_SET);
    assert((buggy ? write(file, record, 1) : pwrite(file, record, 1, slot)) == 1);
  };
  together({[&] { store(0, "a"); }, [&] { store(1, "b"); }});
  std::array<char, 4> all{};
  assert(pread(file, all.data(), 3, 0) == 2 && std::string_view(all.data()) == "ab");
}

// Its system calls are all inside the standard library.
PROGRAM(file_read_half_written) {
  const Folder folder;
  const std::string path = folder.path + "/settings";
  std::ofstream(path) << "old";
  together({[&] {
              std::ofstream(buggy ? path : path + "~") << "new";
              if (!buggy) std::filesystem::rename(path + "~", path);
            },
            [&] {
              std::string text;
              std::ifstream(path) >> text;
              assert(text.size() == 3);
            }});
}

PROGRAM(file_lock_shared) {
  const Folder folder;
  int count = 0;
  const auto add = [&] {
    const int file = open(folder.path.c_str(), O_RDONLY);
    assert(flock(file, buggy ? LOCK_SH : LOCK_EX) == 0);
    ++count;
    close(file);
  };
  together({add, add});
}

PROGRAM(pipe_wakes_first) {
  const std::array<int, 2> ends = new_pipe();
  std::atomic<bool> stops = false;
  together({[&] {
              for (char byte = 0; !stops;)
                assert(read(ends[0], &byte, 1) == 1);  // <pipe_wakes_first>
            },
            [&] {
              if (!buggy) stops = true;
              assert(write(ends[1], "x", 1) == 1);
              stops = true;
            }});
}

PROGRAM(pipe_overfilled) {
  const std::array<int, 2> ends = new_pipe();
  const std::string message(100'000, 'x');
  std::thread writer([&] {
    assert(write(ends[1], message.data(), message.size()) == std::ssize(message));
    close(ends[1]);
  });
  if (buggy) writer.join();
  std::vector<char> received(message.size() + 1);
  assert(std::fread(received.data(), 1, received.size(), fdopen(ends[0], "r")) == message.size());
  writer.join();
}

PROGRAM(pipe_closed_under_its_reader) {
  const std::array<int, 2> ends = new_pipe();
  char byte = 0;
  together({[&] { assert(read(ends[0], &byte, 1) <= 0); }, [&] { close(ends[buggy ? 0 : 1]); }});
}

/// The loop takes the jobs and clears its wake-up, in the right order or the wrong one.
void run_loop(bool buggy, int wake, const Body& await_wake) {
  std::atomic<int> queued = 0;
  const std::jthread poster([&] {
    for (int job = 0; job < 2; ++job) {
      ++queued;
      eventfd_write(wake, 1);
    }
  });
  for (int done = 0; done < 2;) {
    await_wake();
    if (buggy) done += queued.exchange(0);
    eventfd_t count = 0;
    eventfd_read(wake, &count);
    if (!buggy) done += queued.exchange(0);
  }
}

PROGRAM(loop_with_poll) {
  pollfd source{eventfd(0, EFD_NONBLOCK), POLLIN, 0};
  run_loop(buggy, source.fd, [&] { assert(poll(&source, 1, -1) == 1); });
}

PROGRAM(loop_with_select) {
  const int wake = eventfd(0, EFD_NONBLOCK);
  run_loop(buggy, wake, [&] {
    fd_set set{};
    FD_SET(wake, &set);
    assert(select(wake + 1, &set, nullptr, nullptr, nullptr) == 1 && FD_ISSET(wake, &set));
  });
}

PROGRAM(loop_with_epoll) {
  const int wake = eventfd(0, EFD_NONBLOCK);
  const int epoll = epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  assert(epoll_ctl(epoll, EPOLL_CTL_ADD, wake, &event) == 0);
  run_loop(buggy, wake, [&] { assert(epoll_wait(epoll, &event, 1, -1) == 1); });
}

PROGRAM(loop_with_epoll_pwait2) {
  const int wake = eventfd(0, EFD_NONBLOCK);
  const int epoll = epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  assert(epoll_ctl(epoll, EPOLL_CTL_ADD, wake, &event) == 0);
  run_loop(buggy, wake, [&] { assert(syscall(441, epoll, &event, 1, nullptr, nullptr, 0) == 1); });
}

PROGRAM(socket_hands_over) {
  std::array<int, 2> ends{};
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  int payload = 0;
  together({[&] {
              if (!buggy) payload = 1;
              assert(send(ends[0], "x", 1, 0) == 1);
              if (buggy) payload = 1;
            },
            [&] {
              char byte = 0;
              assert(recv(ends[1], &byte, 1, 0) == 1 && payload == 1);
            }});
}

PROGRAM(timer_file_as_a_lock) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const auto start = std::chrono::steady_clock::now();
  const itimerspec hourly{{3600, 0}, {3600, 0}};
  assert(timerfd_settime(timer, 0, &hourly, nullptr) == 0);
  std::atomic<bool> done = false;
  const std::jthread worker([&] { done = true; });
  for (std::uint64_t rings = 0, more = 0; rings < 2; rings += more)
    assert(read(timer, &more, sizeof more) == sizeof more);
  assert(std::chrono::steady_clock::now() - start >= 2h && (done || !buggy));
}

PROGRAM(set_up_runs_commands) {
  assert(WEXITSTATUS(std::system("exit 3")) == 3);
  std::FILE* const output = popen("echo 7", "r");
  assert(std::fgetc(output) == '7' && pclose(output) == 0);
  int status = 0;
  if (fork() == 0) _exit(4);
  assert(wait(&status) > 0 && WEXITSTATUS(status) == 4);
  std::array<int, 2> counts{};
  together({[&] { ++counts[0]; }, [&] { ++counts[buggy ? 0 : 1]; }});
}

}  // namespace
