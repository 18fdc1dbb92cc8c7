// SPDX-License-Identifier: MIT
#include "system.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace ctlpool::check {

constexpr off_t kept_end = off_t{512} * 1024;

ScratchFile::ScratchFile()
    : descriptor_(checked(memfd_create("ctlpool-check", MFD_CLOEXEC), "memfd_create")) {}

ScratchFile::~ScratchFile() { close(descriptor_); }

off_t ScratchFile::size() const {
  struct stat status {};
  checked(fstat(descriptor_, &status), "fstat");
  return status.st_size;
}

std::string ScratchFile::read(off_t start, off_t end) const {
  std::string text(static_cast<std::size_t>(end - start), '\0');
  text.resize(static_cast<std::size_t>(
      checked(pread(descriptor_, text.data(), text.size(), start), "pread")));
  return text;
}

void ScratchFile::clear() const {
  checked(ftruncate(descriptor_, 0), "ftruncate");
  checked(lseek(descriptor_, 0, SEEK_SET), "lseek");
}

std::string ScratchFile::take() const {
  std::string text = read(0, size());
  clear();
  return text;
}

std::string ScratchFile::take_ends() const {
  const off_t whole = size();
  if (whole <= 2 * kept_end) return take();
  std::string text = read(0, kept_end) + "\n[ctlpool-check left out " +
                     std::to_string(whole - 2 * kept_end) + " bytes]\n" +
                     read(whole - kept_end, whole);
  clear();
  return text;
}

void ScratchFile::drop_middle() const {
  if (const off_t middle = size() - 2 * kept_end; middle > 0)
    fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kept_end, middle);
}

std::string output_of(const std::vector<std::string>& command) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t index = 0; index < command.size(); ++index) {
    arguments[index] = const_cast<char*>(command[index].c_str());
  }
  const ScratchFile output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<char*, 1> untranslated{};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), untranslated.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  checked(waitpid(child, nullptr, 0), "waitpid");
  return output.take();
}

std::string program_path() {
  std::array<char, PATH_MAX> path{};
  checked(readlink("/proc/self/exe", path.data(), path.size() - 1), "readlink /proc/self/exe");
  return path.data();
}

}  // namespace ctlpool::check
