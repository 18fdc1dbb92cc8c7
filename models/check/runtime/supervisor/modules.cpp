// SPDX-License-Identifier: MIT
#include "modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <sstream>
#include <string_view>

#include "system.hpp"

namespace ctlpool::check {
namespace {

Module module_named(const char* path, Address base) {
  Module module{Author::program, *path != '\0' ? path : program_path(), base};
  const auto is_one_of = [&](std::initializer_list<std::string_view> starts) {
    return *path != '\0' && std::any_of(starts.begin(), starts.end(), [&](std::string_view start) {
      return module.name().starts_with(start);
    });
  };
  if (is_one_of({"libctlpool_check."})) module.author = Author::checker;
  if (is_one_of({"ld-linux", "linux-vdso."})) module.author = Author::loader;
  if (is_one_of({"libstdc++.", "libc++.", "libc++abi."})) module.author = Author::cpp_library;
  // The runtime takes the place of the last two.
  if (is_one_of({"libc.", "libm.", "libpthread.", "libdl.", "librt.", "libgcc_s.", "libunwind.",
                 "libatomic.", "libgomp."})) {
    module.author = Author::c_library;
  }
  return module;
}

std::vector<std::string> imports_of(const std::string& path) {
  std::vector<std::string> names;
  std::istringstream in(output_of({"objdump", "--dynamic-syms", path}));
  for (std::string line; std::getline(in, line);) {
    if (line.find("*UND*") != std::string::npos && line.find("DO *UND*") == std::string::npos)
      names.push_back(line.substr(line.find_last_of(" \t") + 1));
  }
  return names;
}

struct Survey {
  std::deque<Module> modules;
  std::vector<Mapping> parts;
};

int survey_module(dl_phdr_info* found, std::size_t /*size*/, void* argument) {
  auto& survey = *static_cast<Survey*>(argument);
  Module& module = survey.modules.emplace_back(module_named(found->dlpi_name, found->dlpi_addr));
  if (module.is_users()) {
    module.imports = imports_of(module.path);
    const bool is_instrumented =
        std::count(module.imports.begin(), module.imports.end(), "__tsan_init") != 0;
    if (!is_instrumented && survey.modules.size() > 1) module.author = Author::prebuilt;
  }
  const char* const name = module.path.c_str() + module.path.size() - module.name().size();
  for (const ElfW(Phdr) & part : std::span(found->dlpi_phdr, found->dlpi_phnum)) {
    const Address start = found->dlpi_addr + part.p_vaddr;
    if (part.p_type == PT_LOAD && (part.p_flags & (PF_X | PF_W)) != 0)
      survey.parts.push_back(
          {start, start + part.p_memsz, module.author, (part.p_flags & PF_X) != 0, name});
  }
  return 0;
}

}  // namespace

Module module_at(Address address) {
  Dl_info info{};
  void* map = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, &map, RTLD_DL_LINKMAP) == 0) return {};
  const auto& link = *static_cast<const link_map*>(map);
  Module module = module_named(link.l_name, link.l_addr);
  if (info.dli_sname != nullptr) module.symbol = info.dli_sname;
  return module;
}

const std::deque<Module>& loaded_modules() {
  static Survey* survey = nullptr;  // never destroyed, since executions go on using it
  if (survey == nullptr) {
    dl_iterate_phdr(survey_module, survey = new Survey);
    mappings = survey->parts;
  }
  return survey->modules;
}

}  // namespace ctlpool::check
