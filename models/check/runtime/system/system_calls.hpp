// SPDX-License-Identifier: MIT
// Linux hands each system call of the program's back to the runtime, even one from inside a
// library: that is its "syscall user dispatch", since 5.11. So none is made without the checker
// knowing.
#pragma once

#include <array>
#include <span>

#include "../execution/thread.hpp"

namespace ctlpool::check {

/// Its result is the kernel's: an error is a negative number.
struct SystemCall {
  long number;
  std::array<long, 6> arguments;

  template <class T = long>
  [[nodiscard]] T at(unsigned index) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(arguments[index]);
    } else {
      return static_cast<T>(arguments[index]);
    }
  }
  long make() const;
};

/// What a call may change in the kernel, other than by making a descriptor.
enum class Reach : std::uint8_t {
  nothing,
  descriptor,  ///< What its first argument stands for.
  output,      ///< The same, by writing to it.
  system,
};

struct Modelled {
  long number;
  const char* name;
  long (*model)(SystemCall&);
  Reach reach;
};

#define MODELLED(name, model, reach) \
  Modelled { SYS_##name, #name, model, Reach::reach }

/// Each is in the file of its name.
extern const std::span<const Modelled> file_calls;
extern const std::span<const Modelled> readiness_calls;
extern const std::span<const Modelled> signal_calls;
extern const std::span<const Modelled> timer_calls;

[[nodiscard]] const char* name_of(const SystemCall& call);
[[nodiscard]] Reach reach_of(const SystemCall& call);
[[noreturn]] void refuse(const SystemCall& call, const char* why);

void prepare_for_system_calls();
/// For the running thread.
void intercept_system_calls();
[[nodiscard]] bool sees_system_calls();

/// While it lives, a thread that sleeps in the kernel has not stalled.
struct WaitForChild {
  WaitForChild() { channel->waits_for_child = true; }
  WaitForChild(const WaitForChild&) = delete;
  WaitForChild& operator=(const WaitForChild&) = delete;
  ~WaitForChild() { channel->waits_for_child = false; }
};

}  // namespace ctlpool::check
