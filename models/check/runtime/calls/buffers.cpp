// SPDX-License-Identifier: MIT
// The caller's buffers that the C library reads and writes, and its own static ones.
#include <dirent.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <span>

#include "../execution/livelock.hpp"
#include "../execution/scheduler.hpp"
#include "../execution/trace.hpp"
#include "touches.hpp"

namespace ctlpool::check {
namespace {

constexpr Register int_size = sizeof(int);
constexpr Register pointer_size = sizeof(void*);
constexpr Register tm_size = sizeof(std::tm);

/// These stand for state that the library keeps to itself, with no lock.
constinit char tokeniser = 0;
constinit char environment = 0;
constinit char generator_48 = 0;
constinit Cause generator{.bit = std::uint64_t{1} << 62};

Register state(const char& stand_in) { return reinterpret_cast<Register>(&stand_in); }
Register as_int(Register value) { return static_cast<int>(value); }

void copies(Register to, Register from, Register size) {
  reads(from, size);
  writes(to, size);
}

/// Up to the first difference.
void compares(Register one, Register other, Register most, int (*fold)(int) = nullptr) {
  std::size_t size = 0;
  const auto letter = [&](Register text) {
    const int plain = static_cast<unsigned char>(text_at(text)[size]);
    return fold != nullptr ? fold(plain) : plain;
  };
  const auto limit = static_cast<std::size_t>(most);
  while (size < limit && letter(one) == letter(other) && letter(one) != 0) ++size;
  reads(one, static_cast<Register>(std::min(size + 1, limit)));
  reads(other, static_cast<Register>(std::min(size + 1, limit)));
}

/// A search reads no further than what it finds.
void searched(Register text, Register found, Register otherwise) {
  reads(text, found != 0 ? found - text + 1 : otherwise);
}

/// A number may be followed by anything, with no terminator.
void parses(Register text, Register end) {
  reads(text, 1);
  writes(end, pointer_size);
}

void visits_vectors(Register vectors, Register count, Register bytes,
                    void (*touch)(Register, Register)) {
  for (const iovec& one : std::span(reinterpret_cast<const iovec*>(vectors),
                                    static_cast<std::size_t>(std::max(as_int(count), 0L)))) {
    const Register size = std::min(bytes, static_cast<Register>(one.iov_len));
    touch(reinterpret_cast<Register>(one.iov_base), size);
    bytes -= size;
  }
}

/// It has a lock, but what each caller gets depends on their order.
void draws() {
  if (is_watching_for_livelock()) note_write(address_of(&generator), channel->result.steps);
  if (scheduler.is_alone()) return;
  scheduler.step({.cause = &generator, .finds = generator.history});
  scheduler.modify(generator);
}

}  // namespace

// Newer clangs call the __tsan_ names.
#define COPY(name)                                                     \
  REPLACE(void*, name, void* to, const void* from, std::size_t size) { \
    if (const Entry entry{CALLER}) {                                   \
      access(from, size, Touch::read);                                 \
      access(to, size, Touch::write);                                  \
    }                                                                  \
    return REAL(memmove)(to, from, size);                              \
  }
COPY(memcpy)
COPY(memmove)
COPY(__tsan_memcpy)
COPY(__tsan_memmove)

#define FILL(name)                                                 \
  REPLACE(void*, name, void* to, int byte, std::size_t size) {     \
    if (const Entry entry{CALLER}) access(to, size, Touch::write); \
    return REAL(memset)(to, byte, size);                           \
  }
FILL(memset)
FILL(__tsan_memset)

// Bytes and strings.
BEFORE(mempcpy, copies(a, b, c))
BEFORE(bcopy, copies(b, a, c))
BEFORE(bzero, writes(a, b))
BEFORE(explicit_bzero, writes(a, b))
BEFORE(memcmp, (reads(a, c), reads(b, c)))
BEFORE(bcmp, (reads(a, c), reads(b, c)))
AFTER(memchr, searched(a, result, c))
BEFORE(memrchr, reads(a, c))
BEFORE(memmem, (reads(a, b), reads(c, d)))
BEFORE(strnlen, reads_text(a, b))
BEFORE(strlen, reads_text(a))
BEFORE(strrchr, reads_text(a))
BEFORE(atoi, reads_text(a))
BEFORE(atol, reads_text(a))
BEFORE(atoll, reads_text(a))
AFTER(strchr, searched(a, result, result != 0 ? 0 : size_of_text(a)))
AFTER(strchrnul, searched(a, result, result != 0 ? 0 : size_of_text(a)))
AFTER(strstr, (searched(a, result, result != 0 ? 0 : size_of_text(a)), reads_text(b)))
AFTER(strcasestr, (searched(a, result, result != 0 ? 0 : size_of_text(a)), reads_text(b)))
AFTER(strpbrk, (searched(a, result, result != 0 ? 0 : size_of_text(a)), reads_text(b)))
AFTER(strspn, (reads(a, result + 1), reads_text(b)))
AFTER(strcspn, (reads(a, result + 1), reads_text(b)))
BEFORE(strcmp, compares(a, b, -1))
BEFORE(strcoll, compares(a, b, -1))
BEFORE(strncmp, compares(a, b, c))
BEFORE(strcasecmp, compares(a, b, -1, tolower))
BEFORE(strncasecmp, compares(a, b, c, tolower))
BEFORE(strcpy, copies(a, b, size_of_text(b)))
BEFORE(stpcpy, copies(a, b, size_of_text(b)))
BEFORE(strncpy, (reads_text(b, c), writes(a, c)))
BEFORE(stpncpy, (reads_text(b, c), writes(a, c)))
BEFORE(strcat, (reads_text(a), copies(a + size_of_text(a) - 1, b, size_of_text(b))))
TOUCHES(strncat, reads_text(b, c), writes_text(a))
TOUCHES(strtok, writes(state(tokeniser), 1), reads_text(result))
TOUCHES(strtok_r, writes(c, pointer_size), reads_text(result))
TOUCHES(strsep, writes(a, pointer_size), reads_text(result))
BEFORE(strtol, parses(a, b))
BEFORE(strtoul, parses(a, b))
BEFORE(strtoll, parses(a, b))
BEFORE(strtoull, parses(a, b))
#if __GLIBC_PREREQ(2, 38)
BEFORE(__isoc23_strtol, parses(a, b))
BEFORE(__isoc23_strtoul, parses(a, b))
BEFORE(__isoc23_strtoll, parses(a, b))
BEFORE(__isoc23_strtoull, parses(a, b))
#endif
REPLACE(double, strtod, Register text, Register end) {
  if (const Entry entry{CALLER}) parses(text, end);
  return REAL_AS(decltype(replaced_strtod), "strtod")(text, end);
}
BEFORE(qsort, writes(a, b* c))
BEFORE(qsort_r, writes(a, b* c))

// Static buffers, and their re-entrant twins.
TOUCHES(gmtime, reads(a, sizeof(time_t)), writes(result, tm_size))
TOUCHES(localtime, reads(a, sizeof(time_t)), writes(result, tm_size))
TOUCHES(gmtime_r, reads(a, sizeof(time_t)), writes(result, tm_size))
TOUCHES(localtime_r, reads(a, sizeof(time_t)), writes(result, tm_size))
TOUCHES(asctime, reads(a, tm_size), writes_text(result))
TOUCHES(asctime_r, reads(a, tm_size), writes_text(result))
AFTER(ctime, writes_text(result))
AFTER(ctime_r, writes_text(result))
AFTER(inet_ntoa, writes_text(result))
AFTER(inet_ntop, writes_text(result))
AFTER(tmpnam, writes_text(result))
AFTER(getlogin, writes_text(result))
AFTER(ttyname, writes_text(result))
AFTER(ptsname, writes_text(result))
AFTER(getcwd, writes_text(result))
AFTER(l64a, writes_text(result))
AFTER(getpwnam, writes(result, pointer_size))
AFTER(getpwuid, writes(result, pointer_size))
AFTER(getgrnam, writes(result, pointer_size))
AFTER(getgrgid, writes(result, pointer_size))
AFTER(gethostbyname, writes(result, pointer_size))
AFTER(gethostbyaddr, writes(result, pointer_size))
AFTER(getservbyname, writes(result, pointer_size))
AFTER(getservbyport, writes(result, pointer_size))
AFTER(getprotobyname, writes(result, pointer_size))
BEFORE(mktime, writes(a, tm_size))
BEFORE(timegm, writes(a, tm_size))
TOUCHES(strftime, (reads_text(c), reads(d, tm_size)), writes(a, std::min(result + 1, b)))
TOUCHES(readdir, writes(a, 1),
        writes(result, result != 0 ? reinterpret_cast<dirent*>(result)->d_reclen : 0))
TOUCHES(readdir64, writes(a, 1),
        writes(result, result != 0 ? reinterpret_cast<dirent*>(result)->d_reclen : 0))
BEFORE(getenv, (reads_text(a), reads(state(environment), 1)))
BEFORE(secure_getenv, (reads_text(a), reads(state(environment), 1)))
BEFORE(setenv, (reads_text(a), writes(state(environment), 1)))
BEFORE(unsetenv, (reads_text(a), writes(state(environment), 1)))
BEFORE(putenv, (reads_text(a), writes(state(environment), 1)))
BEFORE(lrand48, writes(state(generator_48), 1))
BEFORE(mrand48, writes(state(generator_48), 1))
BEFORE(srand48, writes(state(generator_48), 1))
REPLACE(double, drand48, void) {
  if (const Entry entry{CALLER}) writes(state(generator_48), 1);
  return REAL(drand48)();
}
BEFORE(rand, draws())
BEFORE(random, draws())
BEFORE(srand, draws())
BEFORE(srandom, draws())
BEFORE(rand_r, writes(a, int_size))

// What system calls read and write. Their effects in the kernel are in system/.
AFTER(read, writes(b, std::min(result, c)))
AFTER(pread, writes(b, std::min(result, c)))
AFTER(pread64, writes(b, std::min(result, c)))
AFTER(recv, writes(b, std::min(result, c)))
AFTER(recvfrom, writes(b, std::min(result, c)))
BEFORE(write, reads(b, c))
BEFORE(pwrite, reads(b, c))
BEFORE(pwrite64, reads(b, c))
BEFORE(send, reads(b, c))
BEFORE(sendto, reads(b, c))
AFTER(readv, visits_vectors(b, c, result, writes))
AFTER(preadv, visits_vectors(b, c, result, writes))
BEFORE(writev, visits_vectors(b, c, INTPTR_MAX, reads))
BEFORE(pwritev, visits_vectors(b, c, INTPTR_MAX, reads))
AFTER(eventfd_read, writes(b, as_int(result) == 0 ? 8 : 0))
AFTER(pipe, writes(a, 2 * int_size))
AFTER(pipe2, writes(a, 2 * int_size))
AFTER(socketpair, writes(d, 2 * int_size))
AFTER(epoll_wait, writes(b, as_int(result) * Register{sizeof(epoll_event)}))
AFTER(epoll_pwait, writes(b, as_int(result) * Register{sizeof(epoll_event)}))
TOUCHES(stat, reads_text(a), writes(b, sizeof(struct stat)))
TOUCHES(stat64, reads_text(a), writes(b, sizeof(struct stat)))
TOUCHES(lstat, reads_text(a), writes(b, sizeof(struct stat)))
TOUCHES(lstat64, reads_text(a), writes(b, sizeof(struct stat)))
AFTER(fstat, writes(b, sizeof(struct stat)))
AFTER(fstat64, writes(b, sizeof(struct stat)))
TOUCHES(readlink, reads_text(a), writes(b, result))
BEFORE(open, reads_text(a))
BEFORE(open64, reads_text(a))
BEFORE(creat, reads_text(a))
BEFORE(creat64, reads_text(a))
BEFORE(access, reads_text(a))
BEFORE(unlink, reads_text(a))
BEFORE(remove, reads_text(a))
BEFORE(mkdir, reads_text(a))
BEFORE(rmdir, reads_text(a))
BEFORE(chdir, reads_text(a))
BEFORE(chmod, reads_text(a))
BEFORE(truncate, reads_text(a))
BEFORE(opendir, reads_text(a))
BEFORE(fopen, reads_text(a))
BEFORE(fopen64, reads_text(a))
BEFORE(openat, reads_text(b))
BEFORE(openat64, reads_text(b))
BEFORE(unlinkat, reads_text(b))
BEFORE(mkdirat, reads_text(b))
BEFORE(rename, (reads_text(a), reads_text(b)))
BEFORE(link, (reads_text(a), reads_text(b)))
BEFORE(symlink, (reads_text(a), reads_text(b)))
BEFORE(mkstemp, writes_text(a))
BEFORE(mkstemp64, writes_text(a))
BEFORE(mkdtemp, writes_text(a))

// What no schedule repeats.
BEFORE(getrandom, (note_entropy("getrandom()"), writes(a, b)))
BEFORE(getentropy, (note_entropy("getentropy()"), writes(a, b)))
BEFORE(_ZNSt13random_device9_M_getvalEv, note_entropy("std::random_device"))

}  // namespace ctlpool::check
