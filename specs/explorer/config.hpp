// SPDX-License-Identifier: MIT
// A configuration file, read as TLC reads it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace ctlpool::spec {

/// Every function throws std::runtime_error, with the line and the cause, if the file is not right.
class Config {
 public:
  struct Token {
    std::string text;
    std::size_t line = 0;
  };

  explicit Config(const std::string& path);

  [[nodiscard]] std::uint8_t number(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  /// A set of strings, each of which must be one of `known`.
  [[nodiscard]] std::set<std::string> subset(const std::string& name,
                                             const std::vector<std::string>& known) const;

  /// Each constant's value, without the file's layout and comments.
  [[nodiscard]] std::map<std::string, std::string> constants() const;
  /// The invariants and properties that it asks TLC to check.
  [[nodiscard]] const std::vector<std::string>& checks() const { return checks_; }
  /// The keywords with which it has TLC leave states out.
  [[nodiscard]] const std::vector<Token>& restrictions() const { return restrictions_; }

 private:
  struct Value : Token {
    std::vector<Token> members;  ///< If it is a set.
  };

  static Value take_value(const Token& name, std::span<const Token>& tokens);
  [[nodiscard]] const Value& value(const std::string& name) const;

  std::map<std::string, Value> values_;
  std::vector<std::string> checks_;
  std::vector<Token> restrictions_;
};

}  // namespace ctlpool::spec
