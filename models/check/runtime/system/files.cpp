// SPDX-License-Identifier: MIT
#include "files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "../execution/livelock.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "resident.hpp"

namespace ctlpool::check {
namespace {

struct Descriptor {
  File* file = nullptr;
  Cause cause{.bit = kernel_bit};
};

constinit Table<Descriptor*> descriptors;
constinit Table<File*> by_inode;
constinit List<File*> shareable;  ///< Pipes and sockets.
constinit File names;
constinit File output{.kind = File::Kind::output};
constinit Cause free_descriptors{.bit = kernel_bit};
constinit std::uint64_t changes = 1;

Descriptor& descriptor_at(int number) {
  Descriptor*& found = descriptors[static_cast<unsigned>(number) + std::uint64_t{1}];
  if (found == nullptr) {
    found = arena_new<Descriptor>();
    if (number == STDOUT_FILENO || number == STDERR_FILENO) found->file = &output;
  }
  return *found;
}

File*& slot_for(const struct stat& status) {
  return by_inode[mix(status.st_dev, status.st_ino) | 1];
}

File& file_with(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return names;
  File*& file = slot_for(status);
  if (file != nullptr) return *file;
  file = arena_new<File>();
  if (S_ISCHR(status.st_mode) && status.st_rdev != makedev(1, 3) &&
      status.st_rdev != makedev(1, 5)) {
    file->kind = File::Kind::device;
  } else if (!S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode)) {
    file->kind = File::Kind::outer;
  }
  return *file;
}

void assign(long number, File* file, bool is_open = true) {
  close_on_going_back(static_cast<int>(number), is_open);
  Descriptor& descriptor = descriptor_at(static_cast<int>(number));
  descriptor.file = file;
  ++changes;
  if (scheduler.is_alone()) return;
  scheduler.modify(descriptor.cause);
  scheduler.modify(free_descriptors);
}

void alter_names() {
  if (is_in_graph) leave_graph("files");
  channel->result.has_made_files = true;
  alter(names);
}

File* new_inner_file() {
  File* const file = arena_new<File>();
  file->kind = File::Kind::inner;
  return file;
}

File* step_for_descriptor(const SystemCall& call) {
  step_for(call, descriptor_at(call.at<int>(0)).file);
  return file_of(call.at<int>(0));
}

long observe_file(SystemCall& call) {
  if (File* const file = step_for_descriptor(call)) observe(*file);
  return call.make();
}

long alter_file(SystemCall& call) {
  File* const file = step_for_descriptor(call);
  if (file != nullptr) alter(*file);
  return call.make();
}

/// The file itself too, since its size is among what such a call gives.
long look_up(SystemCall& call, int directory, const char* path) {
  step_for(call, &names);
  observe(names);
  struct stat status {};
  if (!scheduler.is_alone() && fstatat(directory, path, &status, 0) == 0)
    observe(file_with(status));
  return call.make();
}
long look_up_path(SystemCall& call) { return look_up(call, AT_FDCWD, call.at<const char*>(0)); }
long look_up_at(SystemCall& call) {
  const char* const path = call.at<const char*>(1);
  return path == nullptr || *path == '\0' ? observe_file(call)
                                          : look_up(call, call.at<int>(0), path);
}
long observe_names(SystemCall& call) { return look_up(call, AT_FDCWD, "."); }

long open_with(SystemCall& call, int directory, const char* path, int flags) {
  step_for(call, &names);
  act_if_cancelled();
  observe(names);
  if ((flags & O_CREAT) != 0) alter_names();
  struct stat status {};
  const bool is_new = (flags & O_TMPFILE) == O_TMPFILE ||
                      ((flags & O_CREAT) != 0 && fstatat(directory, path, &status, 0) != 0);
  const long result = call.make();
  if (result < 0) return result;
  // Whether it has a deleted file's inode differs from run to run.
  if (is_new && fstat(static_cast<int>(result), &status) == 0) slot_for(status) = nullptr;
  assign(result, nullptr);
  if ((flags & O_TRUNC) != 0) alter(*file_of(static_cast<int>(result)));
  return result;
}
long open_at(SystemCall& call) {
  return open_with(call, call.at<int>(0), call.at<const char*>(1), call.at<int>(2));
}
[[maybe_unused]] long open_path(SystemCall& call) {
  return open_with(call, AT_FDCWD, call.at<const char*>(0), call.at<int>(1));
}
[[maybe_unused]] long create_path(SystemCall& call) {
  return open_with(call, AT_FDCWD, call.at<const char*>(0), O_CREAT | O_TRUNC);
}

long make_other_file(SystemCall& call) {
  step_for(call, nullptr);
  const long result = call.make();
  if (result >= 0) assign(result, nullptr);
  return result;
}

long make_pair(SystemCall& call, const int* ends) {
  step_for(call, nullptr);
  const long result = call.make();
  if (result < 0) return result;
  shareable.push_back(new_inner_file());
  for (const int end : std::span(ends, 2)) assign(end, shareable[shareable.size() - 1]);
  return result;
}
long make_pipe(SystemCall& call) { return make_pair(call, call.at<const int*>(0)); }
long make_socket_pair(SystemCall& call) { return make_pair(call, call.at<const int*>(3)); }

/// glibc tries a daemon that is seldom there, such as nscd.
long connect_socket(SystemCall& call) {
  const auto* const peer = call.at<const sockaddr*>(1);
  const long result = peer != nullptr && peer->sa_family == AF_UNIX ? alter_file(call) : 0;
  if (result >= 0) refuse(call, "it does not see what comes from outside, or when");
  return result;
}

long close_file(SystemCall& call) {
  const long result = alter_file(call);
  if (result == 0) assign(call.at(0), nullptr, false);
  return result;
}

long duplicate_file(SystemCall& call) {
  File* const file = step_for_descriptor(call);
  const long result = call.make();
  if (result < 0) return result;
  if (File* const replaced = descriptor_at(static_cast<int>(result)).file) alter(*replaced);
  assign(result, file);
  return result;
}

/// `attempt` is the form of the call that does not wait. It is made again after each change.
long lock_file(SystemCall& attempt, bool waits) {
  while (true) {
    File* const file = step_for_descriptor(attempt);
    if (file == nullptr) return -EBADF;
    observe(*file);
    const long result = attempt.make();
    if (result == 0) alter(*file);
    if (!waits || (result != -EAGAIN && result != -EACCES)) return result;
    const std::uint64_t transfers = file->transfers;
    Wait wait{.what = "waits for a file's lock", .on_signal = OnSignal::fails_unless_restarted};
    if (scheduler.await({&file->cause}, wait, [&] { return file->transfers != transfers; }) !=
        Wake::met)
      return -EINTR;
  }
}

long call_flock(SystemCall& call) {
  return lock_file(call, (std::exchange(call.arguments[1], call.at(1) | LOCK_NB) & LOCK_NB) == 0);
}

long call_fcntl(SystemCall& call) {
  const int command = call.at<int>(1);
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return duplicate_file(call);
  if (command == F_GETFD || command == F_GETFL) return observe_file(call);
  if (command == F_SETLKW || command == F_OFD_SETLKW) --call.arguments[1];
  const bool locks = call.at(1) == F_SETLK || call.at(1) == F_OFD_SETLK;
  return locks ? lock_file(call, call.at(1) != command) : alter_file(call);
}

constexpr std::array file_table{
    MODELLED(fstat, observe_file, nothing),
    MODELLED(fstatfs, observe_file, nothing),
    MODELLED(pread64, observe_file, nothing),
    MODELLED(preadv, observe_file, nothing),
    MODELLED(fsync, observe_file, nothing),
    MODELLED(fdatasync, observe_file, nothing),
    MODELLED(fadvise64, observe_file, nothing),
    MODELLED(readahead, observe_file, nothing),
    MODELLED(sync_file_range, observe_file, system),
    MODELLED(getsockopt, observe_file, descriptor),
    MODELLED(getsockname, observe_file, nothing),
    MODELLED(getpeername, observe_file, nothing),
    MODELLED(lseek, alter_file, descriptor),
    MODELLED(pwrite64, alter_file, system),
    MODELLED(pwritev, alter_file, system),
    MODELLED(ftruncate, alter_file, system),
    MODELLED(fallocate, alter_file, system),
    MODELLED(fchmod, alter_file, system),
    MODELLED(fchown, alter_file, system),
    MODELLED(ioctl, alter_file, output),
    MODELLED(setsockopt, alter_file, descriptor),
    MODELLED(shutdown, alter_file, descriptor),
    MODELLED(bind, alter_file, system),
    MODELLED(listen, alter_file, system),
    MODELLED(getdents64, alter_file, descriptor),
    MODELLED(newfstatat, look_up_at, nothing),
    MODELLED(statx, look_up_at, nothing),
    MODELLED(faccessat, look_up_at, nothing),
    MODELLED(readlinkat, look_up_at, nothing),
#ifdef SYS_faccessat2
    MODELLED(faccessat2, look_up_at, nothing),
#endif
    MODELLED(statfs, look_up_path, nothing),
    MODELLED(getcwd, observe_names, nothing),
    MODELLED(mkdirat, change_names, system),
    MODELLED(mknodat, change_names, system),
    MODELLED(unlinkat, change_names, system),
    MODELLED(renameat, change_names, system),
    MODELLED(renameat2, change_names, system),
    MODELLED(linkat, change_names, system),
    MODELLED(symlinkat, change_names, system),
    MODELLED(fchmodat, change_names, system),
    MODELLED(fchownat, change_names, system),
    MODELLED(utimensat, change_names, system),
    MODELLED(truncate, change_names, system),
    MODELLED(chdir, change_names, system),
    MODELLED(fchdir, change_names, system),
    MODELLED(umask, change_names, system),
    MODELLED(openat, open_at, system),
    MODELLED(socket, make_other_file, system),
    MODELLED(memfd_create, make_other_file, nothing),
    MODELLED(eventfd2, make_inner_file, nothing),
    MODELLED(epoll_create1, make_inner_file, nothing),
    MODELLED(pipe2, make_pipe, nothing),
    MODELLED(socketpair, make_socket_pair, nothing),
    MODELLED(connect, connect_socket, system),
    MODELLED(close, close_file, descriptor),
    MODELLED(dup, duplicate_file, descriptor),
    MODELLED(dup3, duplicate_file, system),
    MODELLED(flock, call_flock, system),
    MODELLED(fcntl, call_fcntl, descriptor),
#ifdef __x86_64__
    MODELLED(stat, look_up_path, nothing),
    MODELLED(lstat, look_up_path, nothing),
    MODELLED(access, look_up_path, nothing),
    MODELLED(readlink, look_up_path, nothing),
    MODELLED(mkdir, change_names, system),
    MODELLED(rmdir, change_names, system),
    MODELLED(unlink, change_names, system),
    MODELLED(rename, change_names, system),
    MODELLED(link, change_names, system),
    MODELLED(symlink, change_names, system),
    MODELLED(chmod, change_names, system),
    MODELLED(chown, change_names, system),
    MODELLED(utime, change_names, system),
    MODELLED(utimes, change_names, system),
    MODELLED(open, open_path, system),
    MODELLED(creat, create_path, system),
    MODELLED(eventfd, make_inner_file, nothing),
    MODELLED(epoll_create, make_inner_file, nothing),
    MODELLED(pipe, make_pipe, nothing),
    MODELLED(dup2, duplicate_file, system),
#endif
};

}  // namespace

constinit const std::span<const Modelled> file_calls = file_table;

File* file_of(int number) {
  if (number < 0) return nullptr;
  Descriptor& descriptor = descriptor_at(number);
  struct stat status {};
  if (descriptor.file == nullptr && fstat(number, &status) == 0)
    descriptor.file = &file_with(status);
  if (descriptor.file != &output && !scheduler.is_alone()) scheduler.depend_on(descriptor.cause);
  return descriptor.file;
}

bool is_output(int number) { return number >= 0 && descriptor_at(number).file == &output; }

long make_inner_file(SystemCall& call) {
  step_for(call, nullptr);
  const long result = call.make();
  if (result >= 0) assign(result, new_inner_file());
  return result;
}

// What a lone thread does with files may differ from run to run, as when it picks a name.
void step_for(const SystemCall& call, File* file) {
  if (file == &output || scheduler.is_alone()) return;
  scheduler.step({.cause = file != nullptr ? &file->cause : nullptr,
                  .finds = file != nullptr ? file->transfers : 0,
                  .publishes = true});
  record(self->spin.is_spinning() ? Role::routine : Role::notable, name_of(call));
}

void observe(File& file) {
  if (&file == &output || scheduler.is_alone()) return;
  self->acquire(file.released);
  scheduler.depend_on(file.cause);
}

void alter(File& file, bool publishes) {
  ++changes;
  ++file.transfers;
  if (is_watching_for_livelock() && file.kind == File::Kind::stored)
    note_write(address_of(&file), file.transfers);
  if (&file == &output || scheduler.is_alone()) return;
  if (publishes) self->release(file.released);
  scheduler.modify(file.cause);
  scheduler.note_blocking_others();
  for (File* const epoll : file.watchers) scheduler.modify(epoll->cause);
}

void note_kernel_change() { ++changes; }
std::uint64_t kernel_changes() { return changes; }

long change_names(SystemCall& call) {
  step_for(call, &names);
  observe(names);
  alter_names();
  if (!scheduler.is_alone()) scheduler.modify(free_descriptors);
  return call.make();
}

void share_files_with_child() {
  for (File* const file : shareable) file->kind = File::Kind::outer;
}

void capture_output() {
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    if (descriptor_at(number).file == &output)
      dup2(channel->output_files[static_cast<unsigned>(number) - 1], number);
  }
}

}  // namespace ctlpool::check
