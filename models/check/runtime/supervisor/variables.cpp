// SPDX-License-Identifier: MIT
#include "variables.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "system.hpp"

namespace ctlpool::check {
namespace {

constexpr const char* useful_attributes =
    "name type specification abstract_origin byte_size count upper_bound low_pc high_pc frame_base "
    "data_member_location";

std::int64_t number_after(const std::string& text, std::size_t position, int radix) {
  return std::strtoll(text.c_str() + position, nullptr, radix);
}

/// The standard library's own members, which would only lengthen a name.
bool is_reserved(const std::string& name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || std::isupper(name[1]) != 0);
}

}  // namespace

// An entry is " <DEPTH><OFFSET>: Abbrev Number: N (DW_TAG_...)", followed by lines of the form
// "    <OFFSET>   DW_AT_... : VALUE".
Variables::Variables(const std::string& path, Address base) : base_(base) {
  std::string dump =
      output_of({"readelf", "--debug-dump=info", "--debug-dump=no-follow-links", path});
  std::vector<Entry*> parents;
  char* rest = dump.data();
  while (char* const line = strsep(&rest, "\n")) {
    if (char* attribute = std::strstr(line, "   DW_AT_")) {
      attribute += std::strlen("   DW_AT_");
      const char* const colon = std::strchr(attribute, ':');
      attribute[std::strcspn(attribute, " :")] = '\0';
      if (colon == nullptr || parents.empty() ||
          std::strstr(useful_attributes, attribute) == nullptr)
        continue;
      read_attribute(*parents.back(), attribute, colon + (colon[1] == ' ' ? 2 : 1));
    } else if (const char* const tag = std::strstr(line, "(DW_TAG_")) {
      char* offset = nullptr;
      const std::size_t depth = std::strtoul(line + 2, &offset, 10);
      Entry& entry =
          entries_.try_emplace(entries_.end(), std::strtoul(offset + 2, nullptr, 16))->second;
      entry.tag = tag + std::strlen("(DW_TAG_");
      entry.tag.pop_back();
      parents.resize(std::min(parents.size(), depth));
      if (!parents.empty()) parents.back()->children.push_back(&entry);
      parents.push_back(&entry);
    }
  }
}

void Variables::read_attribute(Entry& entry, const std::string& attribute,
                               const std::string& value) {
  const auto number =
      static_cast<std::uint64_t>(number_after(value, value.starts_with('<') ? 1 : 0, 0));
  if (attribute == "name")
    entry.name = value.substr(value.starts_with('(') ? value.find("): ") + 3 : 0);
  if (attribute == "type") entry.type = number;
  if (attribute == "specification" || attribute == "abstract_origin") entry.declaration = number;
  if (attribute == "byte_size" || attribute == "count") entry.size = number;
  if (attribute == "upper_bound") entry.size = number + 1;
  if (attribute == "low_pc") entry.first_pc = number;
  if (attribute == "high_pc") entry.code_size = number;
  if (attribute == "frame_base") entry.frame_base_is_cfa = value.find("_cfa") != std::string::npos;
  if (attribute == "data_member_location") {
    entry.storage = Storage::member;
    entry.offset = static_cast<std::int64_t>(number);
  }
  if (attribute != "location" || value.find(';') != std::string::npos) return;
  for (const auto& [operation, storage] : {std::pair{"DW_OP_addr: ", Storage::global},
                                           {"DW_OP_fbreg: ", Storage::frame_base},
                                           {"DW_OP_breg6 (rbp): ", Storage::frame_pointer}}) {
    if (value.find(operation) == std::string::npos) continue;
    entry.storage = storage;
    entry.offset = number_after(value, value.rfind(": ") + 2, storage == Storage::global ? 16 : 10);
  }
}

const Variables::Entry& Variables::entry_at(std::uint64_t offset) const {
  static const Entry missing;
  const auto found = entries_.find(offset);
  return found != entries_.end() ? found->second : missing;
}

const Variables::Entry& Variables::declared(const Entry& entry) const {
  return entry.declaration != 0 ? declared(entry_at(entry.declaration)) : entry;
}

const Variables::Entry& Variables::type_of(const Entry& entry) const {
  const Entry& type = entry_at(entry.type != 0 ? entry.type : declared(entry).type);
  const bool is_alias = type.tag == "typedef" || type.tag == "const_type" ||
                        type.tag == "volatile_type" || type.tag == "atomic_type";
  return is_alias ? type_of(type) : type;
}

std::uint64_t Variables::size_of(const Entry& type) const {
  if (type.tag == "pointer_type" || type.tag.ends_with("reference_type")) return sizeof(void*);
  if (type.tag != "array_type") return std::max<std::uint64_t>(type.size, 1);
  std::uint64_t size = size_of(type_of(type));
  for (const Entry* const dimension : type.children)
    size *= std::max<std::uint64_t>(dimension->size, 1);
  return size;
}

std::string Variables::path_within(const Entry& type, std::uint64_t offset) const {
  std::string path;
  if (type.tag == "array_type") {
    std::uint64_t stride = size_of(type);
    for (const Entry* const dimension : type.children) {
      stride /= std::max<std::uint64_t>(dimension->size, 1);
      path += '[' + std::to_string(offset / stride) + ']';
      offset %= stride;
    }
    return path + path_within(type_of(type), offset);
  }
  for (const Entry* const member : type.children) {
    const std::uint64_t inside = offset - static_cast<std::uint64_t>(member->offset);
    if (member->storage != Storage::member || inside >= size_of(type_of(*member))) continue;
    const std::string rest = path_within(type_of(*member), inside);
    if (member->name == "_M_elems") return rest;  // of a std::array
    if (is_reserved(member->name)) return "";
    if (!member->name.empty()) return '.' + member->name + rest;
    if (!rest.empty()) return rest;  // of a base class
  }
  return path;
}

std::string Variables::global_at(Address address) const {
  for (const auto& [offset, entry] : entries_) {
    const std::uint64_t inside = address - base_ - static_cast<Address>(entry.offset);
    if (entry.storage != Storage::global || inside >= size_of(type_of(entry))) continue;
    const std::string& name = declared(entry).name;
    return is_reserved(name) ? "" : name + path_within(type_of(entry), inside);
  }
  return "";
}

std::optional<Variables::Found> Variables::find_in_scope(const Entry& scope, const Local& local,
                                                         Address frame_base) const {
  for (const Entry* const child : scope.children) {
    if (child->tag == "lexical_block" || child->tag == "inlined_subroutine") {
      if (const auto found = find_in_scope(*child, local, frame_base)) return found;
    } else if (child->storage == Storage::frame_base || child->storage == Storage::frame_pointer) {
      const Address start =
          (child->storage == Storage::frame_base ? frame_base : local.frame_pointer) +
          static_cast<Address>(child->offset);
      if (local.address - start < size_of(type_of(*child))) return Found{child, start};
    }
  }
  return std::nullopt;
}

std::optional<Variables::Found> Variables::find_local(const Local& local) const {
#ifdef __x86_64__
  constexpr Address frame_pointer_to_cfa = 16;
  for (const auto& [offset, entry] : entries_) {
    if (local.function - base_ - entry.first_pc >= entry.code_size || entry.tag != "subprogram")
      continue;
    return find_in_scope(
        entry, local, local.frame_pointer + (entry.frame_base_is_cfa ? frame_pointer_to_cfa : 0));
  }
#endif
  return std::nullopt;
}

std::string Variables::local_at(const Local& local) const {
  const std::optional<Found> found = find_local(local);
  if (!found || is_reserved(declared(*found->variable).name)) return "";
  return declared(*found->variable).name +
         path_within(type_of(*found->variable), local.address - found->start);
}

std::string Variables::member_through(const Local& pointer, Address address) const {
  const std::optional<Found> found = find_local(pointer);
  if (!found || found->start != pointer.address) return "";
  const Entry& type = type_of(*found->variable);
  if (type.tag != "pointer_type" && !type.tag.ends_with("reference_type")) return "";
  const Entry& target = type_of(type);
  const std::string path =
      address - pointer.value < target.size ? path_within(target, address - pointer.value) : "";
  const std::string name = (target.name.empty() ? entry_at(type.type) : target).name;
  if (!path.starts_with('.') || name.empty() || is_reserved(name)) return "";
  return name.substr(0, name.find('<')) + "::" + path.substr(1);
}

}  // namespace ctlpool::check
