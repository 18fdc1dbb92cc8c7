// SPDX-License-Identifier: MIT
#include "variables.hpp"

#include <algorithm>

#include "debug_info.hpp"

namespace ctlpool::check {
namespace {

struct Found {
  DebugEntry variable;
  Address start = 0;
};

/// The standard library's own members, which would only lengthen a name.
bool is_reserved(const std::string& name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || std::isupper(name[1]) != 0);
}

/// Of a variable, a member, a pointer or an array, without typedefs and qualifiers.
DebugEntry type_of(const DebugEntry& entry) {
  const DebugEntry type = entry.linked(DW_AT_type);
  Dwarf_Die plain{};
  return type && LIBDW(dwarf_peel_type)(type.get(), &plain) == 0 ? DebugEntry(plain) : DebugEntry();
}

std::uint64_t size_of(const DebugEntry& type) {
  Dwarf_Word size = 1;
  if (type) LIBDW(dwarf_aggregate_size)(type.get(), &size);
  return std::max<std::uint64_t>(size, 1);
}

std::string path_within(const DebugEntry& type, std::uint64_t offset) {
  std::string path;
  if (type.tag() == DW_TAG_array_type) {
    std::uint64_t stride = size_of(type);
    for (const DebugEntry& dimension : type.children()) {
      const std::uint64_t length =
          dimension.number(DW_AT_count)
              .value_or(dimension.number(DW_AT_upper_bound).value_or(0) + 1);
      stride = std::max<std::uint64_t>(stride / std::max<std::uint64_t>(length, 1), 1);
      path += '[' + std::to_string(offset / stride) + ']';
      offset %= stride;
    }
    return path + path_within(type_of(type), offset);
  }
  for (const DebugEntry& member : type.children()) {
    const std::optional<std::uint64_t> start = member.number(DW_AT_data_member_location);
    if (!start || offset - *start >= size_of(type_of(member))) continue;
    const std::string rest = path_within(type_of(member), offset - *start);
    if (member.name() == "_M_elems") return rest;  // of a std::array
    if (is_reserved(member.name())) return "";
    if (!member.name().empty()) return '.' + member.name() + rest;
    if (!rest.empty()) return rest;  // of a base class
  }
  return path;
}

std::string path_to(const DebugEntry& variable, std::uint64_t offset) {
  const bool is_known =
      variable && offset < size_of(type_of(variable)) && !is_reserved(variable.name());
  return is_known ? variable.name() + path_within(type_of(variable), offset) : "";
}

Found find_in_scope(const DebugEntry& scope, const Local& local, Address frame_base) {
  for (const DebugEntry& child : scope.children()) {
    if (child.tag() == DW_TAG_lexical_block || child.tag() == DW_TAG_inlined_subroutine) {
      if (const Found found = find_in_scope(child, local, frame_base); found.variable) return found;
    }
    const std::optional<Dwarf_Op> place = child.location(DW_AT_location);
    if (!place || (place->atom != DW_OP_fbreg && place->atom != DW_OP_breg6)) continue;
    const Address start =
        (place->atom == DW_OP_fbreg ? frame_base : local.frame_pointer) + place->number;
    if (local.address - start < size_of(type_of(child))) return {child, start};
  }
  return {};
}

Found find_local([[maybe_unused]] const Local& local) {
#ifdef __x86_64__
  constexpr Address frame_pointer_to_cfa = 16;
  const DebugEntry function = DebugInfo::of(module_at(local.function)).function_at(local.function);
  const std::optional<Dwarf_Op> base = function.location(DW_AT_frame_base);
  const bool is_cfa = base && base->atom == DW_OP_call_frame_cfa;
  return find_in_scope(function, local, local.frame_pointer + (is_cfa ? frame_pointer_to_cfa : 0));
#else
  return {};
#endif
}

}  // namespace

std::string global_at(Address address) {
  const auto [variable, offset] = DebugInfo::of(module_at(address)).global_before(address);
  return path_to(variable, offset);
}

std::string local_at(const Local& local) {
  const Found found = find_local(local);
  return path_to(found.variable, local.address - found.start);
}

std::string member_through(const Local& pointer, Address address) {
  const Found found = find_local(pointer);
  const DebugEntry type = type_of(found.variable);
  const int tag = type.tag();
  const bool points = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
                      tag == DW_TAG_rvalue_reference_type;
  const DebugEntry target = type_of(type);
  if (!points || found.start != pointer.address || address - pointer.value >= size_of(target))
    return "";
  const std::string path = path_within(target, address - pointer.value);
  const std::string name = (target.name().empty() ? type.linked(DW_AT_type) : target).name();
  if (!path.starts_with('.') || name.empty() || is_reserved(name)) return "";
  return name.substr(0, name.find('<')) + "::" + path.substr(1);
}

}  // namespace ctlpool::check
