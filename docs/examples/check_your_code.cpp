// SPDX-License-Identifier: MIT
// An ordinary program with a race that tests almost never meet. `./run check` finds it.
#include <atomic>
#include <cassert>
#include <thread>

struct Upload {
  std::atomic<int> parts_left{2};
  std::atomic<int> commits{0};

  void finish_part() {
    --parts_left;
    if (parts_left == 0) ++commits;
  }
};

int main() {
  Upload upload;
  std::thread other([&] { upload.finish_part(); });
  upload.finish_part();
  other.join();
  assert(upload.commits == 1);
}
