// SPDX-License-Identifier: MIT
#include "places.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "modules.hpp"

namespace ctlpool::check {
namespace {

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

bool is_library_line(const SourceLine& line) {
  return line.line == 0 || contains(line.file, "/include/c++/") ||
         contains(line.file, "-linux-gnu/c++/") || contains(line.file, "/lib/gcc/") ||
         contains(line.file, "-linux-gnu/bits/");
}

bool is_installed(const SourceLine& line) {
  if (line.file.starts_with("/usr/include/") || line.file.starts_with("/usr/local/include/"))
    return true;
  const std::size_t folder = line.file.rfind("/ctlpool/");
  const std::string within = folder != std::string::npos ? line.file.substr(folder + 9) : "";
  const std::set<std::string> folders{"adapters", "base", "compose", "core",
                                      "exec",     "pool", "queues",  "task"};
  return folders.contains(within.substr(0, within.find('/')));
}

/// "std::future::get", from the mangled name of std::future<int>::get().
std::string plain_name(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  std::string name;
  int depth = 0;
  for (const char letter : std::string(demangled ? demangled.get() : symbol)) {
    if (depth == 0 && letter == '(') break;
    if (letter == '<') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' && depth != 0) --depth;
  }
  return name.substr(name.rfind(' ') + 1);
}

}  // namespace

std::string Place::text() const {
  return (library_call.empty() ? "" : "in " + library_call + "() ") + "at " + line().text();
}

Places::Places(const Channel& shared, const std::vector<StackId>& wanted, bool unfolds)
    : unfolds_(unfolds),
      stacks_(shared.stacks.begin(), shared.stacks.begin() + shared.result.stack_count) {
  std::set<Address> pcs;
  for (StackId stack : wanted) {
    for (; stack != 0; stack = stacks_[stack].caller) pcs.insert(stacks_[stack].pc);
  }
  for (const Address pc : pcs) {
    const Module module = module_at(pc - 1);
    if (module.is_users()) lines_[pc] = DebugInfo::of(module).lines_at(pc - 1);
    if (!module.symbol.empty() && !module.is_users() && !module.symbol.starts_with("__tsan")) {
      lines_[pc] = {{plain_name(module.symbol), "", 0}};
    }
  }
}

Place Places::at(StackId stack) const {
  Place place;
  for (; stack != 0; stack = stacks_[stack].caller) {
    const auto found = lines_.find(stacks_[stack].pc);
    if (found == lines_.end()) continue;
    for (const SourceLine& line : found->second) {
      if (!is_library_line(line)) {
        place.lines.push_back(line);
      } else if (place.lines.empty()) {
        place.library_call = line.function;
        place.is_bookkeeping = place.is_bookkeeping || contains(line.file, "/shared_ptr_base.h") ||
                               contains(line.file, "/atomic_wait.h");
      }
    }
  }
  const auto own = std::find_if_not(place.lines.begin(), place.lines.end(), is_installed);
  place.is_folded = !unfolds_ && own != place.lines.begin();
  // Its lines stay if they are all that there is.
  if (place.is_folded)
    place.library_call = own != place.lines.end() ? std::prev(own)->function : "";
  if (place.is_folded && own != place.lines.end()) place.lines.erase(place.lines.begin(), own);
  return place;
}

}  // namespace ctlpool::check
