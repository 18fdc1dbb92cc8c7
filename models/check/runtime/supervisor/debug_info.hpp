// SPDX-License-Identifier: MIT
// The debug information of one module, by libdw.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../channel.hpp"
#include "modules.hpp"

namespace ctlpool::check {

/// Only the supervisor loads the library, so that it and its own libraries are no part of the
/// program's executions.
[[nodiscard]] void* libdw_symbol(const char* name);
#define LIBDW(name) reinterpret_cast<decltype(&::name)>(libdw_symbol(#name))

struct SourceLine {
  std::string function;
  std::string file;
  unsigned line = 0;

  [[nodiscard]] std::string short_file() const;
  /// "pool.hpp:12"
  [[nodiscard]] std::string text() const;
};

/// A missing one has no tag, no attributes and no children.
class DebugEntry {
 public:
  DebugEntry() = default;
  explicit DebugEntry(const Dwarf_Die& die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  [[nodiscard]] int tag() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::optional<std::uint64_t> number(unsigned attribute) const;
  [[nodiscard]] DebugEntry linked(unsigned attribute) const;
  /// If that is one operation, wherever the program is.
  [[nodiscard]] std::optional<Dwarf_Op> location(unsigned attribute) const;
  [[nodiscard]] std::vector<DebugEntry> children() const;
  [[nodiscard]] bool has_code_at(Address offset) const;
  [[nodiscard]] Dwarf_Die* get() const { return &die_; }

 private:
  [[nodiscard]] std::optional<Dwarf_Attribute> find(unsigned attribute) const;

  mutable Dwarf_Die die_{};
};

/// Addresses are those of the running program.
class DebugInfo {
 public:
  [[nodiscard]] static DebugInfo& of(const Module& module);

  /// Innermost first, if inlined.
  [[nodiscard]] std::vector<SourceLine> lines_at(Address pc);
  [[nodiscard]] DebugEntry function_at(Address pc);
  /// The last that starts at or before `address`, and how far before.
  [[nodiscard]] std::pair<DebugEntry, Address> global_before(Address address);

 private:
  explicit DebugInfo(const Module& module);
  void index(const DebugEntry& unit);
  void index_within(const DebugEntry& scope, const std::string& prefix);
  [[nodiscard]] DebugEntry unit_at(Address pc);
  [[nodiscard]] std::string full_name(DebugEntry function) const;

  Address base_;
  std::vector<DebugEntry> units_;
  std::map<const void*, std::string> names_;  ///< Of the units and functions that are indexed.
  std::map<Address, DebugEntry> functions_;   ///< By where each of their parts starts.
  std::map<Address, DebugEntry> globals_;
};

}  // namespace ctlpool::check
