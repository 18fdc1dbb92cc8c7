// SPDX-License-Identifier: MIT
#include "system.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace ctlpool::check {

ScratchFile::ScratchFile()
    : descriptor_(checked(memfd_create("ctlpool-check", MFD_CLOEXEC), "memfd_create")) {}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::string ScratchFile::take() const {
  std::string text(static_cast<std::size_t>(checked(lseek(descriptor_, 0, SEEK_END), "lseek")),
                   '\0');
  text.resize(
      static_cast<std::size_t>(checked(pread(descriptor_, text.data(), text.size(), 0), "pread")));
  checked(ftruncate(descriptor_, 0), "ftruncate");
  checked(lseek(descriptor_, 0, SEEK_SET), "lseek");
  return text;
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
