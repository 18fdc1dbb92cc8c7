// SPDX-License-Identifier: MIT
// A stream's operations are inside libstdc++.so, where nothing is instrumented. Each begins by
// making a sentry, and that stands for its writes to the stream.
#include <algorithm>
#include <iostream>

#include "../execution/shadow.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

void note_stream_use(const void* stream, void* pc) {
  const std::array<const void*, 4> thread_safe{&std::cin, &std::cout, &std::cerr, &std::clog};
  if (std::count(thread_safe.begin(), thread_safe.end(), stream) != 0) return;
  if (const Entry entry{pc}) access(stream, 1, Touch::write);
}

}  // namespace

REPLACE_AS("_ZNSo6sentryC1ERSo", void, output_sentry, void* sentry, void* stream) {
  note_stream_use(stream, CALLER);
  REAL_AS(decltype(replaced_output_sentry), "_ZNSo6sentryC1ERSo")(sentry, stream);
}

REPLACE_AS("_ZNSi6sentryC1ERSib", void, input_sentry, void* sentry, void* stream,
           bool keeps_spaces) {
  note_stream_use(stream, CALLER);
  REAL_AS(decltype(replaced_input_sentry), "_ZNSi6sentryC1ERSib")(sentry, stream, keeps_spaces);
}

}  // namespace ctlpool::check
