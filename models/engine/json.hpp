// SPDX-License-Identifier: MIT
// JSON as text, and the file in which a check leaves its entry of the evidence.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ctlpool::model::json {

using Fields = std::map<std::string, std::string>;  ///< The values are JSON already.

inline std::string text(std::string_view plain) {
  std::string json = "\"";
  for (const char letter : plain) {
    std::array<char, 8> escape{letter};
    if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ')
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned char>(letter));
    json += escape.data();
  }
  return json + '"';
}

inline std::string join(const std::vector<std::string>& items) {
  std::string joined;
  for (const std::string& item : items) joined += (joined.empty() ? "" : ", ") + item;
  return joined;
}

inline std::string list(const std::vector<std::string>& items) { return "[" + join(items) + "]"; }

inline std::string texts(std::vector<std::string> items) {
  for (std::string& item : items) item = text(item);
  return list(items);
}

template <class Pairs = Fields>
std::string object(const Pairs& fields) {
  std::vector<std::string> members;
  for (const auto& [name, value] : fields) members.push_back(text(name) + ": " + value);
  return "{" + join(members) + "}";
}

/// Writes KIND.NAME.json in $CTLPOOL_EVIDENCE_DIR, if that is set. Throws if it cannot.
inline void write_entry(const std::string& kind, const std::string& name, bool passed,
                        double seconds, Fields fields) {
  const char* const folder = std::getenv("CTLPOOL_EVIDENCE_DIR");
  if (folder == nullptr || *folder == '\0') return;
  fields["kind"] = text(kind);
  fields["name"] = text(name);
  fields["verdict"] = text(passed ? "pass" : "fail");
  fields["seconds"] = std::to_string(seconds);
  const std::string path = std::string(folder) + '/' + kind + '.' + name + ".json";
  std::ofstream file(path);
  if (!(file << object(fields) << '\n' << std::flush))
    throw std::runtime_error("cannot write " + path);
}

}  // namespace ctlpool::model::json
