// SPDX-License-Identifier: MIT
// Calls whose effects the checker cannot control. Others that block are caught by the launcher.
#include <poll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "../execution/scheduler.hpp"
#include "../execution/trace.hpp"
#include "clocks.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constexpr const char* of_processes = "it follows one process only";
constexpr const char* of_signals = "it does not schedule signals";
constexpr const char* of_input = "it does not see what arrives through the kernel, or when";

[[noreturn]] void refuse(const char* call, const char* why) {
  give_up("the checker cannot control %s(): %s", call, why);
}

/// A file may be read. So may a pipe or a socket that has data, while there is one thread.
void check_input(const char* call, int file) {
  struct stat status {};
  if (fstat(file, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) return;
  pollfd source{.fd = file, .events = POLLIN, .revents = 0};
  const bool has_data = REAL(poll)(&source, 1, 0) > 0;
  if (!has_data || !(S_ISCHR(status.st_mode) || scheduler.is_alone())) refuse(call, of_input);
  const bool is_dev_null = status.st_rdev == makedev(1, 3);
  if (S_ISCHR(status.st_mode) && !is_dev_null) note_entropy("read() of a device");
}

}  // namespace

// These pass on whatever is in the six registers for arguments, whichever of them are in use.
#define GUARDED(name, guard)                                            \
  REPLACE(long, name, long a, long b, long c, long d, long e, long f) { \
    if (const Entry entry{CALLER}) (guard);                             \
    return REAL_AS(decltype(replaced_##name), #name)(a, b, c, d, e, f); \
  }
#define REFUSED(name, why) GUARDED(name, refuse(#name, why))
#define INPUT(name) GUARDED(name, check_input(#name, static_cast<int>(a)))
#define UNREPEATABLE(name, call) GUARDED(name, note_entropy(call))

REFUSED(fork, of_processes)
REFUSED(_Fork, of_processes)
REFUSED(daemon, of_processes)
REFUSED(system, of_processes)
REFUSED(popen, of_processes)
REFUSED(posix_spawn, of_processes)
REFUSED(posix_spawnp, of_processes)
REFUSED(execv, of_processes)
REFUSED(execve, of_processes)
REFUSED(execvp, of_processes)
REFUSED(execl, of_processes)
REFUSED(execlp, of_processes)
REFUSED(execle, of_processes)
REFUSED(sem_open, of_processes)
REFUSED(pthread_cancel, "it does not model cancellation")
REFUSED(kill, of_signals)
REFUSED(pthread_kill, of_signals)
REFUSED(pthread_sigqueue, of_signals)
REFUSED(alarm, of_signals)
REFUSED(setitimer, of_signals)
REFUSED(timer_create, of_signals)
REFUSED(pause, of_signals)
REFUSED(sigsuspend, of_signals)
REFUSED(sigwait, of_signals)
REFUSED(sigwaitinfo, of_signals)
REFUSED(sigtimedwait, of_signals)
REFUSED(accept, of_input)
REFUSED(accept4, of_input)
REFUSED(connect, of_input)
REFUSED(ppoll, of_input)
REFUSED(pselect, of_input)
REFUSED(epoll_wait, of_input)
REFUSED(epoll_pwait, of_input)
INPUT(read)
INPUT(readv)
INPUT(recv)
INPUT(recvfrom)
INPUT(recvmsg)
INPUT(eventfd_read)
UNREPEATABLE(getrandom, "getrandom()")
UNREPEATABLE(getentropy, "getentropy()")
UNREPEATABLE(arc4random, "arc4random()")
UNREPEATABLE(_ZNSt13random_device9_M_getvalEv, "std::random_device")

// No wrapper can return from it, and the supervisor never calls it.
REPLACE(int, vfork, void) {
  const Entry entry(CALLER);
  refuse("vfork", of_processes);
}

// With no file to watch, these are sleeps.
REPLACE(int, poll, pollfd* files, nfds_t count, int milliseconds) {
  ENTER_OR_FORWARD(poll, files, count, milliseconds);
  if (count != 0) refuse("poll", of_input);
  sleep_for(milliseconds < 0 ? never : Nanoseconds{milliseconds} * 1'000'000);
  return 0;
}
REPLACE(int, select, int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* time) {
  ENTER_OR_FORWARD(select, count, reads, writes, errors, time);
  if (count != 0 && (reads != nullptr || writes != nullptr || errors != nullptr))
    refuse("select", of_input);
  sleep_for(time != nullptr ? duration_of({time->tv_sec, time->tv_usec * 1000}) : never);
  return 0;
}

}  // namespace ctlpool::check
