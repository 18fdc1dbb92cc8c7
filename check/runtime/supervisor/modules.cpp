// SPDX-License-Identifier: MIT
#include "modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string_view>

#include "system.hpp"

namespace ctlpool::check {
namespace {

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Module::Kind kind_of_library(const std::string& path) {
  const std::string name = file_name(path);
  if (name.starts_with("libctlpool_check.")) return Module::Kind::checker;
  for (const std::string_view system : {"libc.", "libm.", "libstdc++.", "libgcc_s.", "libc++",
                                        "libunwind.", "libatomic.", "ld-linux", "linux-vdso."}) {
    if (name.starts_with(system)) return Module::Kind::system;
  }
  return Module::Kind::program;
}

}  // namespace

Module module_at(Address address) {
  Dl_info info{};
  void* map = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, &map, RTLD_DL_LINKMAP) == 0) return {};
  const auto& link = *static_cast<const link_map*>(map);
  const std::string symbol = info.dli_sname != nullptr ? info.dli_sname : "";
  if (link.l_name[0] == '\0') return {Module::Kind::program, program_path(), link.l_addr, symbol};
  return {kind_of_library(link.l_name), link.l_name, link.l_addr, symbol};
}

std::vector<std::string> uninstrumented_libraries() {
  std::vector<std::string> names;
  void* program = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &program);
  for (const link_map* link = static_cast<link_map*>(program)->l_next; link != nullptr;
       link = link->l_next) {
    if (kind_of_library(link->l_name) != Module::Kind::program) continue;
    std::ostringstream contents;
    contents << std::ifstream(link->l_name).rdbuf();
    if (contents.str().find("__tsan_init") == std::string::npos)
      names.push_back(file_name(link->l_name));
  }
  return names;
}

}  // namespace ctlpool::check
