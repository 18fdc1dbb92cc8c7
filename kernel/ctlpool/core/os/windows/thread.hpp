// SPDX-License-Identifier: MIT
#pragma once
#ifdef _WIN32

#include <process.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>

#include "../../thread.hpp"
#include "api.hpp"

namespace ctlpool::detail::os {

/// Windows rounds any size up. This is the limit of Linux, so that the same options are valid.
[[nodiscard]] inline std::size_t least_stack_size() noexcept { return 16384; }

/// Keeps the DLL that holds this code loaded. FreeLibrary would otherwise take the code from under
/// a worker, or destroy a static pool under the loader lock, without which no thread can end.
class LibraryHold {
 public:
  void acquire() noexcept {
    constexpr win32::Dword from_address = 0x4;
    static const wchar_t inside = 0;
    win32::GetModuleHandleExW(from_address, &inside, &module_);
  }
  void release() noexcept { win32::FreeLibrary(module_); }

 private:
  win32::Module module_ = nullptr;
};

class NativeThread {
 public:
  /// Runs `Main(argument)`. Returns 0 or an errno value.
  template <void (*Main)(void*)>
  [[nodiscard]] int start(void* argument, std::size_t stack_size) noexcept {
    constexpr unsigned size_is_a_reservation = 0x10000;  // otherwise it would all be committed
    if (stack_size > INT_MAX) return EINVAL;
    const std::uintptr_t started =
        _beginthreadex(nullptr, static_cast<unsigned>(stack_size), &run<Main>, argument,
                       size_is_a_reservation, nullptr);
    handle_ = reinterpret_cast<win32::Handle>(started);
    if (started != 0) return 0;
    return errno != 0 ? errno : EAGAIN;
  }

  void join() noexcept {
    constexpr win32::Dword for_ever = 0xFFFFFFFF;
    win32::WaitForSingleObject(handle_, for_ever);
    detach();
  }
  void detach() noexcept { win32::CloseHandle(handle_); }

  /// SizeOfStackReserve in the program's PE header, which the linker chose.
  [[nodiscard]] static std::size_t default_stack_size() noexcept {
    constexpr std::size_t place_of_header_offset = 0x3C;
    constexpr std::size_t place_in_header = 96;
    const auto* image = reinterpret_cast<const char*>(win32::GetModuleHandleW(nullptr));
    std::uint32_t header = 0;
    std::size_t size = 0;
    std::memcpy(&header, image + place_of_header_offset, sizeof header);
    std::memcpy(&size, image + header + place_in_header, sizeof size);
    return size;
  }

  /// Since Windows 8.
  [[nodiscard]] static StackBounds stack_bounds() noexcept {
    using Query = void(__stdcall*)(std::uintptr_t*, std::uintptr_t*);
    const auto query = win32::look_up<Query>(L"kernel32.dll", "GetCurrentThreadStackLimits");
    std::uintptr_t lowest = 0;
    std::uintptr_t end = 0;
    if (query != nullptr) query(&lowest, &end);
    return {lowest, end - lowest};
  }

 private:
  template <void (*Main)(void*)>
  static unsigned __stdcall run(void* argument) {
    Main(argument);
    return 0;
  }

  win32::Handle handle_ = nullptr;
};

/// There is no at_exit(). Windows destroys thread_locals under the loader lock, where a worker
/// could not join another, so a worker leaves its pool before that.
struct CallingThread {
  /// For debuggers, profilers and crash dumps, since Windows 10.
  static void name_self(const char* name) noexcept {
    constexpr unsigned utf8 = 65001;
    using Describe = long(__stdcall*)(win32::Handle, const wchar_t*);
    const auto describe = win32::look_up<Describe>(L"kernelbase.dll", "SetThreadDescription");
    wchar_t wide[64];
    constexpr int room = static_cast<int>(std::size(wide));
    if (describe != nullptr && win32::MultiByteToWideChar(utf8, 0, name, -1, wide, room) != 0) {
      describe(win32::GetCurrentThread(), wide);
    }
  }
};

}  // namespace ctlpool::detail::os

#endif
