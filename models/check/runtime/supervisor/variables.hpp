// SPDX-License-Identifier: MIT
// From addresses to the names of variables and their members, by binutils' readelf.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../channel.hpp"

namespace ctlpool::check {

/// The debug information of one module.
class Variables {
 public:
  Variables(const std::string& path, Address base);

  // Each returns a path such as "pool.workers[1].mutex", or nothing.
  [[nodiscard]] std::string global_at(Address address) const;
  [[nodiscard]] std::string local_at(const Local& local) const;
  /// As "Pool::mutex", if `pointer` is a variable that points to a class with `address` in it.
  [[nodiscard]] std::string member_through(const Local& pointer, Address address) const;

 private:
  enum class Storage : std::uint8_t { none, global, frame_base, frame_pointer, member };

  struct Entry {
    std::string tag{};
    std::string name{};
    std::uint64_t type = 0;
    std::uint64_t declaration = 0;  ///< Has the name and the type, if this entry lacks them.
    std::uint64_t size = 0;         ///< In bytes, or the length of an array's dimension.
    Address first_pc = 0;
    Address code_size = 0;
    bool frame_base_is_cfa = false;
    Storage storage = Storage::none;
    std::int64_t offset = 0;
    std::vector<const Entry*> children{};
  };

  struct Found {
    const Entry* variable;
    Address start;
  };

  static void read_attribute(Entry& entry, const std::string& attribute, const std::string& value);
  [[nodiscard]] const Entry& entry_at(std::uint64_t offset) const;
  [[nodiscard]] const Entry& declared(const Entry& entry) const;
  /// Of a variable, a member, a pointer or an array, without typedefs and qualifiers.
  [[nodiscard]] const Entry& type_of(const Entry& entry) const;
  [[nodiscard]] std::uint64_t size_of(const Entry& type) const;
  [[nodiscard]] std::string path_within(const Entry& type, std::uint64_t offset) const;
  [[nodiscard]] std::optional<Found> find_local(const Local& local) const;
  [[nodiscard]] std::optional<Found> find_in_scope(const Entry& scope, const Local& local,
                                                   Address frame_base) const;

  Address base_;
  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace ctlpool::check
