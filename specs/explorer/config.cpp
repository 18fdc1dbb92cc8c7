// SPDX-License-Identifier: MIT
#include "config.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string_view>

namespace ctlpool::spec {
namespace {

using Token = Config::Token;

enum class Section { constants, checks, restrictions, other };

const std::map<std::string, Section> keywords{{"CONSTANT", Section::constants},
                                              {"CONSTANTS", Section::constants},
                                              {"INVARIANT", Section::checks},
                                              {"INVARIANTS", Section::checks},
                                              {"PROPERTY", Section::checks},
                                              {"PROPERTIES", Section::checks},
                                              {"CONSTRAINT", Section::restrictions},
                                              {"CONSTRAINTS", Section::restrictions},
                                              {"ACTION_CONSTRAINT", Section::restrictions},
                                              {"ACTION_CONSTRAINTS", Section::restrictions},
                                              {"SYMMETRY", Section::restrictions},
                                              {"VIEW", Section::restrictions},
                                              {"SPECIFICATION", Section::other},
                                              {"INIT", Section::other},
                                              {"NEXT", Section::other},
                                              {"ALIAS", Section::other},
                                              {"POSTCONDITION", Section::other},
                                              {"POSTCONDITIONS", Section::other},
                                              {"CHECK_DEADLOCK", Section::other}};

[[noreturn]] void refuse_line(std::size_t line, const std::string& cause) {
  throw std::runtime_error("line " + std::to_string(line) + ": " + cause);
}

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) { skip("\xEF\xBB\xBF"); }

  /// The last token is empty, and stands for the end.
  std::vector<Token> tokens() && {
    std::vector<Token> tokens;
    while (!rest_.empty()) {
      if (skip_line_end() || skip(" ") || skip("\t") || skip("\f")) continue;
      if (skip("\\*") || skip("#")) {  // TLC has no `#`, but it cannot mean anything else
        take(rest_.find_first_of("\r\n"));
      } else if (skip("(*")) {
        skip_comment();
      } else {
        tokens.push_back({take(token_size()), line_});
      }
    }
    tokens.push_back({"", tokens.empty() ? line_ : tokens.back().line});
    return tokens;
  }

 private:
  std::string take(std::size_t size) {
    std::string taken(rest_.substr(0, size));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  bool skip_line_end() {
    if (!skip("\r\n") && !skip("\n") && !skip("\r")) return false;
    ++line_;
    return true;
  }

  void skip_comment() {
    const std::size_t first_line = line_;
    for (std::size_t depth = 1; depth > 0;) {
      if (rest_.empty()) refuse_line(first_line, "`(*` is never closed by `*)`");
      if (skip("(*")) {
        ++depth;
      } else if (skip("*)")) {
        --depth;
      } else if (!skip_line_end()) {
        take(1);
      }
    }
  }

  template <class Predicate>
  [[nodiscard]] std::size_t span_of(Predicate belongs) const {
    return static_cast<std::size_t>(std::find_if_not(rest_.begin(), rest_.end(), belongs) -
                                    rest_.begin());
  }

  [[nodiscard]] std::size_t token_size() const {
    const char first = rest_.front();
    if (is_in_word(first)) return span_of(is_in_word);
    if (rest_.starts_with("<-")) return 2;
    if (!is_printable(first)) refuse_line(line_, "outside comments, only plain ASCII is allowed");
    if (first != '"') return 1;
    const std::size_t end = rest_.find('"', 1);
    if (end >= span_of(is_printable)) refuse_line(line_, "a string is not closed, or not ASCII");
    return end + 1;
  }

  std::string_view rest_;
  std::size_t line_ = 1;
};

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) throw std::runtime_error("it cannot be read");
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.find('\0') == std::string::npos) return text;
  throw std::runtime_error("it has NUL bytes, as UTF-16 does; save it as UTF-8");
}

/// Stays at the end once it is there.
const Token& take_token(std::span<const Token>& tokens) {
  const Token& token = tokens.front();
  if (tokens.size() > 1) tokens = tokens.subspan(1);
  return token;
}

[[noreturn]] void expected(const std::string& what, const Token& token) {
  refuse_line(token.line, "expected " + what + ", but found " +
                              (token.text.empty() ? "the end" : "`" + token.text + "`"));
}

bool is_word(const Token& token) { return is_in_word(token.text[0]); }

const Token& take_atom(const Token& name, std::span<const Token>& tokens) {
  const Token& atom = take_token(tokens);
  const bool begins_more = keywords.contains(atom.text) || tokens.front().text == "=";
  if (begins_more || !(is_word(atom) || atom.text.starts_with('"'))) {
    expected("a value for " + name.text, atom);
  }
  return atom;
}

}  // namespace

Config::Config(const std::string& path) {
  const std::vector<Token> all = Lexer(read_file(path)).tokens();
  Section section = Section::constants;
  for (std::span<const Token> tokens = all; tokens.size() > 1;) {
    const Token& name = take_token(tokens);
    if (!is_word(name)) expected("a name or a keyword", name);
    if (keywords.contains(name.text)) {
      section = keywords.at(name.text);
      if (section == Section::restrictions) restrictions_.push_back(name);
    } else if (tokens.front().text == "=") {
      take_token(tokens);
      values_[name.text] = take_value(name, tokens);  // the last one counts, as in TLC
    } else if (tokens.front().text == "<-") {
      refuse_line(name.line, "only TLC can replace " + name.text + " with `<-`; give it a value");
    } else if (section == Section::constants) {
      refuse_line(name.line, "`" + name.text + "` is no keyword, and no `=` follows it");
    } else if (section == Section::checks) {
      checks_.push_back(name.text);
    }
  }
}

Config::Value Config::take_value(const Token& name, std::span<const Token>& tokens) {
  if (tokens.front().text != "{") return {take_atom(name, tokens), {}};
  Value set{take_token(tokens), {}};
  while (tokens.front().text != "}") {
    if (!set.members.empty()) {
      const Token& comma = take_token(tokens);
      if (comma.text != ",") expected("`,` or `}` in " + name.text, comma);
      set.text += ", ";
    }
    set.text += set.members.emplace_back(take_atom(name, tokens)).text;
  }
  set.text += take_token(tokens).text;
  return set;
}

const Config::Value& Config::value(const std::string& name) const {
  if (!values_.contains(name)) throw std::runtime_error("it has no `" + name + " = ...`");
  return values_.at(name);
}

std::uint8_t Config::number(const std::string& name) const {
  const Value& digits = value(name);
  const char* const end = digits.text.data() + digits.text.size();
  std::uint8_t result = 0;
  const auto [stop, error] = std::from_chars(digits.text.data(), end, result);
  if (error != std::errc() || stop != end) expected("a number from 0 to 255 for " + name, digits);
  return result;
}

bool Config::flag(const std::string& name) const {
  const Value& word = value(name);
  if (word.text != "TRUE" && word.text != "FALSE") expected("TRUE or FALSE for " + name, word);
  return word.text == "TRUE";
}

std::set<std::string> Config::subset(const std::string& name,
                                     const std::vector<std::string>& known) const {
  const Value& set = value(name);
  if (!set.text.starts_with('{')) expected("a set in braces for " + name, set);
  std::vector<Token> unknown = set.members;
  std::set<std::string> found;
  std::string choices;
  for (const std::string& word : known) {
    const std::string quoted = '"' + word + '"';
    choices += quoted + " ";
    const auto is_it = [&](const Token& member) { return member.text == quoted; };
    if (std::erase_if(unknown, is_it) > 0) found.insert(word);
  }
  if (!unknown.empty()) expected("one of " + choices + "in " + name, unknown.front());
  return found;
}

std::map<std::string, std::string> Config::constants() const {
  std::map<std::string, std::string> texts;
  for (const auto& [name, constant] : values_) texts[name] = constant.text;
  return texts;
}

}  // namespace ctlpool::spec
