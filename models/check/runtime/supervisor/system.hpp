// SPDX-License-Identifier: MIT
// The supervisor's small dealings with the operating system. Failures throw.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

namespace ctlpool::check {

template <class Number>
Number checked(Number result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// A file that exists only in memory.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Returns what it holds, and empties it.
  [[nodiscard]] std::string take() const;
  /// The same, but only the head and the tail if it holds much.
  [[nodiscard]] std::string take_ends() const;
  /// Gives back the memory of what take_ends() would leave out.
  void drop_middle() const;

 private:
  [[nodiscard]] off_t size() const;
  [[nodiscard]] std::string read(off_t start, off_t end) const;
  void clear() const;

  int descriptor_;
};

/// What the command prints. It is found on the PATH, and no shell is involved.
[[nodiscard]] std::string output_of(const std::vector<std::string>& command);
[[nodiscard]] std::string program_path();

}  // namespace ctlpool::check
