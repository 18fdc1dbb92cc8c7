// SPDX-License-Identifier: MIT
// The files of the hashing workload. compare.py makes them and names their folder in BENCH_TREE.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// Drops each file from the page cache, so that reading it blocks.
inline std::vector<std::filesystem::path> uncached_files() {
  const char* root = std::getenv("BENCH_TREE");
  if (root == nullptr) throw std::runtime_error("BENCH_TREE must name a folder of files to hash");
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0 || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0) {
      throw std::runtime_error("cannot drop " + entry.path().string() + " from the page cache");
    }
    close(file);
    files.push_back(entry.path());
  }
  return files;
}

inline std::size_t hash_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return std::hash<std::string>()(bytes);
}

}  // namespace bench
