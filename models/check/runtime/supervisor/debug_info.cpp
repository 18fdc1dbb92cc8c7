// SPDX-License-Identifier: MIT
#include "debug_info.hpp"

#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <stdexcept>

#include "system.hpp"

namespace ctlpool::check {

void* libdw_symbol(const char* name) {
  static void* const library = dlopen("libdw.so.1", RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("a report needs libdw.so.1, of elfutils");
  static auto& found = *new std::map<const char*, void*>;
  void*& symbol = found[name];
  return symbol != nullptr ? symbol : symbol = dlsym(library, name);
}

std::string SourceLine::short_file() const { return file.substr(file.rfind('/') + 1); }

std::string SourceLine::text() const {
  return line == 0 ? "a place with no debug information"
                   : short_file() + ':' + std::to_string(line);
}

int DebugEntry::tag() const { return *this ? LIBDW(dwarf_tag)(&die_) : 0; }

std::string DebugEntry::name() const {
  const char* const name = *this ? LIBDW(dwarf_diename)(&die_) : nullptr;
  return name != nullptr ? name : "";
}

std::optional<Dwarf_Attribute> DebugEntry::find(unsigned attribute) const {
  Dwarf_Attribute found{};
  if (!*this || LIBDW(dwarf_attr_integrate)(&die_, attribute, &found) == nullptr) return {};
  return found;
}

std::optional<std::uint64_t> DebugEntry::number(unsigned attribute) const {
  std::optional<Dwarf_Attribute> found = find(attribute);
  Dwarf_Word value = 0;
  if (!found || LIBDW(dwarf_formudata)(&*found, &value) != 0) return {};
  return value;
}

DebugEntry DebugEntry::linked(unsigned attribute) const {
  std::optional<Dwarf_Attribute> found = find(attribute);
  Dwarf_Die other{};
  return found && LIBDW(dwarf_formref_die)(&*found, &other) != nullptr ? DebugEntry(other)
                                                                       : DebugEntry();
}

std::optional<Dwarf_Op> DebugEntry::location(unsigned attribute) const {
  std::optional<Dwarf_Attribute> found = find(attribute);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (!found || LIBDW(dwarf_getlocation)(&*found, &operations, &count) != 0 || count != 1)
    return {};
  return *operations;
}

std::vector<DebugEntry> DebugEntry::children() const {
  std::vector<DebugEntry> all;
  Dwarf_Die child{};
  for (int end = *this ? LIBDW(dwarf_child)(&die_, &child) : 1; end == 0;
       end = LIBDW(dwarf_siblingof)(&child, &child))
    all.emplace_back(child);
  return all;
}

bool DebugEntry::has_code_at(Address offset) const {
  return *this && LIBDW(dwarf_haspc)(&die_, offset) == 1;
}

DebugInfo& DebugInfo::of(const Module& module) {
  static auto& known = *new std::map<std::string, DebugInfo>;
  if (!known.contains(module.path)) known.emplace(module.path, DebugInfo(module));
  return known.at(module.path);
}

DebugInfo::DebugInfo(const Module& module) : base_(module.base) {
  Dwarf* const dwarf =
      LIBDW(dwarf_begin)(open(module.path.c_str(), O_RDONLY | O_CLOEXEC), DWARF_C_READ);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die{};
  while (LIBDW(dwarf_get_units)(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0)
    units_.emplace_back(die);
}

void DebugInfo::index(const DebugEntry& unit) {
  if (names_.try_emplace(unit.get()->addr).second) index_within(unit, "");
}

// A lambda's code is described inside a function that does not contain it, so all must be read.
void DebugInfo::index_within(const DebugEntry& scope, const std::string& prefix) {
  for (const DebugEntry& entry : scope.children()) {
    const int tag = entry.tag();
    if (tag == DW_TAG_variable) {
      const std::optional<Dwarf_Op> place = entry.location(DW_AT_location);
      if (place && place->atom == DW_OP_addr) globals_[base_ + place->number] = entry;
    }
    if (tag == DW_TAG_lexical_block) index_within(entry, prefix);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_namespace && tag != DW_TAG_class_type &&
        tag != DW_TAG_structure_type && tag != DW_TAG_union_type)
      continue;
    const std::string own = entry.name();
    const std::string name =
        prefix + own.substr(0, own.find(own.starts_with("operator") ? '(' : '<'));
    index_within(entry, own.empty() ? prefix : name + "::");
    if (tag != DW_TAG_subprogram) continue;
    names_[entry.get()->addr] = name;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0;
         (at = LIBDW(dwarf_ranges)(entry.get(), at, &base, &start, &end)) > 0;)
      functions_[base_ + start] = entry;
  }
}

DebugEntry DebugInfo::unit_at(Address pc) {
  const auto unit = std::find_if(units_.begin(), units_.end(), [&](const DebugEntry& one) {
    return one.has_code_at(pc - base_);
  });
  if (unit == units_.end()) return {};
  index(*unit);
  return *unit;
}

DebugEntry DebugInfo::function_at(Address pc) {
  (void)unit_at(pc);
  const auto after = functions_.upper_bound(pc);
  const bool is_found =
      after != functions_.begin() && std::prev(after)->second.has_code_at(pc - base_);
  return is_found ? std::prev(after)->second : DebugEntry();
}

std::pair<DebugEntry, Address> DebugInfo::global_before(Address address) {
  for (const DebugEntry& unit : units_) index(unit);
  const auto after = globals_.upper_bound(address);
  if (after == globals_.begin()) return {};
  return {std::prev(after)->second, address - std::prev(after)->first};
}

std::string DebugInfo::full_name(DebugEntry function) const {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    if (const DebugEntry declaration = function.linked(link)) function = declaration;
  }
  const auto found = names_.find(function.get()->addr);
  return found != names_.end() ? found->second : function.name();
}

std::vector<SourceLine> DebugInfo::lines_at(Address pc) {
  const DebugEntry unit = unit_at(pc);
  Dwarf_Line* const row = unit ? LIBDW(dwarf_getsrc_die)(unit.get(), pc - base_) : nullptr;
  Dwarf_Files* files = nullptr;
  if (row == nullptr || LIBDW(dwarf_getsrcfiles)(unit.get(), &files, nullptr) != 0) return {{}};
  const auto text = [](const char* name) { return name != nullptr ? name : ""; };

  DebugEntry scope = function_at(pc);
  std::vector<SourceLine> lines{{full_name(scope), "", 0}};
  while (scope) {
    const std::vector<DebugEntry> inner = scope.children();
    const auto next = std::find_if(inner.begin(), inner.end(), [&](const DebugEntry& one) {
      return one.has_code_at(pc - base_);
    });
    scope = next != inner.end() ? *next : DebugEntry();
    if (scope.tag() != DW_TAG_inlined_subroutine) continue;
    const std::uint64_t file = scope.number(DW_AT_call_file).value_or(0);
    lines.back().file = text(LIBDW(dwarf_filesrc)(files, file, nullptr, nullptr));
    lines.back().line = static_cast<unsigned>(scope.number(DW_AT_call_line).value_or(0));
    lines.push_back({full_name(scope), "", 0});
  }
  int line = 0;
  LIBDW(dwarf_lineno)(row, &line);
  lines.back().file = text(LIBDW(dwarf_linesrc)(row, nullptr, nullptr));
  lines.back().line = static_cast<unsigned>(line);
  return {lines.rbegin(), lines.rend()};
}

}  // namespace ctlpool::check
