# SPDX-License-Identifier: MIT
"""Each likely mistake gets one message, which says what to write instead."""

import os
import unittest

from trial import KERNEL, Trial

MOST_LINES = 14
PRELUDE = """\
#include <ctlpool/compose.hpp>
#include <filesystem>
using namespace ctlpool;
"""
MISTAKES = {
    "pool.submit([](int x) { return x; }, 1).get();": "Capture its arguments in a lambda",
    "pool.execute([](int) {});": "a task takes no argument",
    "auto f = [p = std::make_unique<int>()] {}; pool.submit(f);": "so std::move it",
    "TaskGroup group(pool); group.run([](int) {}, 1);": "Capture its arguments in a lambda",
    "number.then([](int x) { return x; }).get();": "then(pool, f)",
    "number.then(pool, [](std::string) {}).get();": "must take the future's value",
    "number.recover(pool, [] { return 0; }).get();": "must take a std::exception_ptr",
    "when_any(number, Future<void>()).get();": "all have the same type",
    "parallel_for(pool, std::filesystem::directory_iterator(), [](auto&) {});": "std::vector",
    "parallel_for(pool, all.begin(), all.end(), [](int) {});": "std::ranges::subrange",
    "parallel_for(pool, 0, 9, [](int, int) {});": "use parallel_for_blocks",
    "parallel_for_blocks(pool, 0, 9, [](int) {});": "f(begin, end)",
    "(void)parallel_reduce(pool, 0, 9, 0, std::plus(), std::identity());": "map(i) and then",
    "(void)parallel_reduce(pool, all, 0, std::plus(), std::identity());": "map(element) and then",
}


class WrongCalls(Trial):
    def test_wrong_calls(self) -> None:
        self.write("prelude.hpp", PRELUDE)
        self.compile(f"-I{KERNEL}", "-x", "c++-header", "prelude.hpp", "-o", "prelude.hpp.gch")
        for mistake, advice in MISTAKES.items():
            with self.subTest(mistake):
                self.write("wrong.cpp", "void f(ThreadPool& pool, Future<int> number, "
                           f"std::vector<int> all) {{\n{mistake}\n}}\n")
                said = self.complaint(os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only",
                                      f"-I{KERNEL}", "-include", "prelude.hpp", "wrong.cpp")
                errors = [line for line in said.splitlines() if " error: " in line]
                self.assertEqual(len(errors), 1, said)
                self.assertIn(advice, errors[0])
                self.assertLessEqual(len(said.splitlines()), MOST_LINES, said)


if __name__ == "__main__":
    unittest.main()
