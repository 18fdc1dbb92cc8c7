// SPDX-License-Identifier: MIT
// Streams and formats. A call on a stream is a step, and orders its callers as the stream's lock
// does. What goes to stdout and stderr cannot be read back, so those calls are neither.
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "../execution/livelock.hpp"
#include "../execution/trace.hpp"
#include "locks.hpp"
#include "touches.hpp"

namespace ctlpool::check {
namespace {

template <class T>
Register register_of(T* pointer) {
  return reinterpret_cast<Register>(pointer);
}

bool is_standard(Register stream) {
  return stream == 0 || stream == register_of(stdout) || stream == register_of(stderr);
}

/// Where the pointer to its lock is. Inline code writes its other fields, under that lock.
const void* lock_of(Register stream) { return &reinterpret_cast<std::FILE*>(stream)->_lock; }

void step_on_stream(Register stream) {
  scheduler.step({.cause = sync_object(lock_of(stream)).cause, .publishes = true});
  scheduler.modify(*use(lock_of(stream)).cause);
}

void takes(Register stream) {
  if (stream == 0 || scheduler.is_alone()) return;
  // It may still have to wait for a flockfile.
  if (is_standard(stream)) return scheduler.note_reading(*sync_object(lock_of(stream)).cause);
  if (is_watching_for_livelock()) note_write(address_of(text_at(stream)), channel->result.steps);
  self->written = mix(self->written, self->operations);  // no two calls are alike
  step_on_stream(stream);
  self->acquire(sync_object(lock_of(stream)).released);
  record(Role::routine, "uses a stream");
}

void leaves(Register stream) {
  if (!is_standard(stream) && !scheduler.is_alone())
    self->release(sync_object(lock_of(stream)).released);
}

void has_locked(Register stream) {
  if (is_in_graph) leave_graph("flockfile()");
  SyncObject& object = use(lock_of(stream));
  self->acquire(object.released);
  scheduler.modify(*object.cause);
  record(Role::routine, "locks a stream");
}

void will_unlock(Register stream) {
  step_on_stream(stream);
  self->release(sync_object(lock_of(stream)).released);
  record(Role::routine, "unlocks a stream");
}

void changes(Register stream) { writes(stream, 1); }

/// A width or a precision, which may be among the arguments; or -1.
Register number_in(const char*& at, std::va_list* arguments) {
  if (*at != '*') return std::strtol(at, const_cast<char**>(&at), 10);
  ++at;
  return std::max(va_arg(*arguments, int), -1);
}

/// The strings among a format's arguments, as far as it can follow them.
void reads_format(const char* format, std::va_list original) {
  std::va_list arguments;
  va_copy(arguments, original);
  reads_text(register_of(format));
  for (const char* at = format; at != nullptr && (at = std::strchr(at, '%')) != nullptr; ++at) {
    at += 1 + std::strspn(at + 1, "-+ #0'");
    (void)number_in(at, &arguments);
    const Register precision = *at == '.' ? number_in(++at, &arguments) : -1;
    const char* const length = std::exchange(at, at + std::strspn(at, "hlLqjzt"));
    if (*at == 's' && at == length) {
      reads_text(va_arg(arguments, Register), precision);
    } else if (*at != '\0' && std::strchr("aAeEfFgG", *at) != nullptr) {
      *length == 'L' ? (void)va_arg(arguments, long double) : (void)va_arg(arguments, double);
    } else if (*at != '\0' && std::strchr("cdinopsuxX", *at) != nullptr) {
      (void)va_arg(arguments, Register);
    } else if (*at != '%' && *at != 'm') {
      break;
    }
  }
  va_end(arguments);
}

int print_to_stream(std::FILE* stream, const char* format, std::va_list arguments, void* pc) {
  if (const Entry entry{pc}) {
    takes(register_of(stream));
    reads_format(format, arguments);
  }
  const int result = REAL(vfprintf)(stream, format, arguments);
  if (const Entry entry{pc}) leaves(register_of(stream));
  return result;
}

int print_to_text(char* text, std::size_t room, const char* format, std::va_list arguments,
                  void* pc) {
  if (const Entry entry{pc}) reads_format(format, arguments);
  const int result = room == SIZE_MAX ? REAL(vsprintf)(text, format, arguments)
                                      : REAL(vsnprintf)(text, room, format, arguments);
  const Entry entry(pc);
  if (entry && result >= 0)
    access(text, std::min(room, static_cast<std::size_t>(result) + 1), Touch::write);
  return result;
}

/// Of each object that it has filled, the first byte.
int scan_text(const char* text, const char* format, std::va_list arguments, void* pc) {
  std::va_list filled;
  va_copy(filled, arguments);
  const int result = REAL_AS(int(const char*, const char*, std::va_list), "__isoc99_vsscanf")(
      text, format, arguments);
  if (const Entry entry{pc}) {
    reads_text(register_of(text));
    for (int index = 0; index < result; ++index) writes(va_arg(filled, Register), 1);
  }
  va_end(filled);
  return result;
}

}  // namespace

/// Both forms of a call that takes a format, which is the last of its parameters.
#define FORMATS(name, v_name, call, ...)                                     \
  REPLACE(int, v_name, __VA_ARGS__, std::va_list arguments) { return call; } \
  REPLACE(int, name, __VA_ARGS__, ...) {                                     \
    std::va_list arguments;                                                  \
    va_start(arguments, format);                                             \
    const int result = call;                                                 \
    va_end(arguments);                                                       \
    return result;                                                           \
  }
FORMATS(printf, vprintf, print_to_stream(stdout, format, arguments, CALLER), const char* format)
FORMATS(fprintf, vfprintf, print_to_stream(stream, format, arguments, CALLER), std::FILE* stream,
        const char* format)
FORMATS(sprintf, vsprintf, print_to_text(text, SIZE_MAX, format, arguments, CALLER), char* text,
        const char* format)
FORMATS(snprintf, vsnprintf, print_to_text(text, room, format, arguments, CALLER), char* text,
        std::size_t room, const char* format)
FORMATS(__isoc99_sscanf, __isoc99_vsscanf, scan_text(text, format, arguments, CALLER),
        const char* text, const char* format)

#define ON_STREAM(name, stream, before, after) \
  TOUCHES(name, (takes(stream), before), (after, leaves(stream)))
#define ONLY_STREAM(name, stream) ON_STREAM(name, stream, void(), void())
ON_STREAM(puts, register_of(stdout), reads_text(a), void())
ON_STREAM(fputs, b, reads_text(a), void())
ON_STREAM(fwrite, d, reads(a, b* c), void())
ON_STREAM(fread, d, void(), writes(a, b* result))
ON_STREAM(fgets, c, void(), writes_text(result))
ON_STREAM(getline, c, void(), writes(*reinterpret_cast<Register*>(a), result + 1))
ON_STREAM(getdelim, d, void(), writes(*reinterpret_cast<Register*>(a), result + 1))
ONLY_STREAM(fputc, b)
ONLY_STREAM(putc, b)
ONLY_STREAM(ungetc, b)
ONLY_STREAM(fgetc, a)
ONLY_STREAM(getc, a)
ONLY_STREAM(fflush, a)
ONLY_STREAM(fseek, a)
ONLY_STREAM(fseeko, a)
ONLY_STREAM(fseeko64, a)
ONLY_STREAM(ftell, a)
ONLY_STREAM(ftello, a)
ONLY_STREAM(ftello64, a)
ONLY_STREAM(rewind, a)
ONLY_STREAM(feof, a)
ONLY_STREAM(ferror, a)
ONLY_STREAM(clearerr, a)
BEFORE(fclose, takes(a))

// These leave the lock to their caller.
BEFORE(fputs_unlocked, (reads_text(a), changes(b)))
BEFORE(fwrite_unlocked, (reads(a, b* c), changes(d)))
TOUCHES(fread_unlocked, changes(d), writes(a, b* result))
BEFORE(fputc_unlocked, changes(b))
BEFORE(putc_unlocked, changes(b))
BEFORE(fgetc_unlocked, changes(a))
BEFORE(getc_unlocked, changes(a))

// The lock is glibc's own, so that every other call respects it. A wait for it is a futex's.
TOUCHES(flockfile, step_on_stream(a), has_locked(a))
TOUCHES(ftrylockfile, step_on_stream(a), static_cast<int>(result) == 0 ? has_locked(a) : void())
BEFORE(funlockfile, will_unlock(a))

}  // namespace ctlpool::check
