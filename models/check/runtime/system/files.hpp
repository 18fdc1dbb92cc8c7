// SPDX-License-Identifier: MIT
// Files, pipes and their like. They are the kernel's real ones; the runtime keeps which calls
// conflict, and what each hands from thread to thread.
#pragma once

#include "../execution/scheduler.hpp"
#include "system_calls.hpp"

namespace ctlpool::check {

/// All that is in the kernel shares one bit of a footprint, since inodes differ from run to run.
inline constexpr std::uint64_t kernel_bit = std::uint64_t{1} << 61;

struct File {
  enum class Kind : std::uint8_t {
    output,  ///< What the supervisor has given as stdout or stderr.
    stored,  ///< It never makes a caller wait.
    device,
    inner,  ///< Only this process makes it ready.
    outer,
  };
  Kind kind = Kind::stored;
  Cause cause{.bit = kernel_bit};
  VectorClock released{};
  std::uint64_t transfers = 0;
  List<File*> watched{};   ///< By this epoll.
  List<File*> watchers{};  ///< The epolls that watch this.
  Timer* timer = nullptr;
};

/// Null if it is not open. The running thread then depends on what that descriptor stands for.
[[nodiscard]] File* file_of(int number);
[[nodiscard]] bool is_output(int number);
/// Gives the call's result, if that is a descriptor, a file of its own.
long make_inner_file(SystemCall& call);

/// The step before a call on `file`, or on several.
void step_for(const SystemCall& call, File* file);
void observe(File& file);
/// Unless it `publishes`, as a read does not, it hands nothing to the next to observe it.
void alter(File& file, bool publishes = true);
/// For a change that no thread makes.
void note_kernel_change();
/// Rises with each change in the kernel, so that a waiter need not ask again in between.
[[nodiscard]] std::uint64_t kernel_changes();

/// For a call that may affect any path.
long change_names(SystemCall& call);
void share_files_with_child();
/// Sends stdout and stderr to the supervisor, unless the program has sent them elsewhere.
void capture_output();

}  // namespace ctlpool::check
