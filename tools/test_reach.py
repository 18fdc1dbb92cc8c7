# SPDX-License-Identifier: MIT
"""What ./run verify says of code that no check runs, on a kernel of one header."""

import json
import re
import shutil
import unittest

from scratch import ProbeProject

# It must report the lines marked "missed", and no other.
HEADER = """#pragma once
extern "C" [[noreturn]] void abort();

inline int by_model(int n) {
  if (n > 100) return 0;  // missed
  const auto unused = [] { return '}'; };  // missed
  (void)unused;
#ifdef NEVER_DEFINED
  n += 1;  // missed
#else
  n += 1'000;  /* é; } */
#endif
  return n;
}
inline int by_property(int n) { return n > 0 ? n : -n; }
inline int by_stress_alone() { return 1; }  // missed
inline void by_a_child_that_dies() { abort(); }
inline void empty() {}  // missed

template <class T>
struct Box {
  int called(T) {
    constexpr bool is_small = sizeof(T) == 1 || sizeof(T) == 2;
    if constexpr (is_small) {
      return 1;
    } else if constexpr (sizeof(T) == 4) {
      return 4;
    } else {
      return 8;  // missed
    }
  }
  int never_instantiated() { return 2; }  // missed
};
#if 0
inline int hidden() { return 3; }  // missed
#endif
"""

PROGRAMS = {
    "models/races.cpp": "by_model(1); Box<char>().called('c');",
    "proptests/tests.cpp": "by_property(1); by_property(-1); Box<int>().called(1);"
                           "if (fork() == 0) by_a_child_that_dies(); wait(nullptr);",
    "tsan/stress.cpp": "by_stress_alone();"}

PARTS = {
    "models": """foreach(harness model refinement spec explorer)
                   add_library(ctlpool_${harness} STATIC EXCLUDE_FROM_ALL races.cpp)
                 endforeach()
                 add_library(ctlpool_races OBJECT races.cpp)
                 target_link_libraries(ctlpool_races PUBLIC ctlpool)
                 add_executable(ctlpool_models)
                 target_link_libraries(ctlpool_models ctlpool_races)
                 add_test(NAME check.races COMMAND ctlpool_models)
                 set_tests_properties(check.races PROPERTIES LABELS model)""",
    "proptests": """add_executable(tests tests.cpp)
                    target_link_libraries(tests ctlpool)
                    add_test(NAME property.tests COMMAND tests)
                    set_tests_properties(property.tests PROPERTIES LABELS property)""",
    "tsan": """foreach(name tsan_stress tsan_planted_race)
                 add_executable(${name} stress.cpp)
                 target_link_libraries(${name} ctlpool)
               endforeach()
               add_test(NAME tsan.stress COMMAND tsan_stress)
               set_tests_properties(tsan.stress PROPERTIES LABELS tsan)"""}

EXCUSES = """
[[unreached]]
file = "probe.hpp"
reason = "A test."
code = ["return 0;", "return '}';", "n+=1;", "int by_stress_alone() [...] }", "empty() {}",
        "return 8;", "return 2;", "#if 0 [...] #endif"]
"""


class ReachTest(ProbeProject):
    def setUp(self) -> None:
        super().setUp()
        self.write("kernel/ctlpool/probe.hpp", HEADER)
        for part, text in PARTS.items():
            self.write(f"{part}/CMakeLists.txt", text)
        for name, body in PROGRAMS.items():
            self.write(name, "#include <sys/wait.h>\n#include <unistd.h>\n"
                             f"#include <ctlpool/probe.hpp>\nint main() {{ {body} }}\n")

    def note(self, status: int, *arguments: str) -> str:
        self.expect(status, "verify", *arguments)
        return str(json.loads(self.evidence.read_text())[-1]["note"])

    def test_names_each_line_that_no_check_ran(self) -> None:
        named = re.findall(r"No check runs all of probe.hpp:(\d+)", self.note(1))
        self.assertEqual(named, [str(number) for number, text in enumerate(HEADER.split("\n"), 1)
                                 if text.endswith("// missed")])
        listing = (self.folder / "build/checks/reach/lines.txt").read_text()
        self.assertRegex(listing, r"(?m)^M +\d+   return n;$")
        self.assertRegex(listing, r"(?m)^ P +\d+ inline int by_property")
        self.assertRegex(listing, r"(?m)^  T  ! +\d+ inline int by_stress_alone")

    def test_the_list_excuses_just_what_it_names(self) -> None:
        self.write("tools/unreached.toml", EXCUSES)
        self.assertIn("Verdict: PASS", self.expect(0, "verify"))
        for entry, status in (("return n;", 1), ("is gone;", 1), ("n > 0 ? n : -n", 0)):
            self.write("tools/unreached.toml", EXCUSES.replace("code = [", f'code = ["{entry}", '))
            self.assertEqual(entry in self.note(status), status == 1)
        self.write("tools/unreached.toml", EXCUSES.replace("A test.", ""))
        self.assertIn("entry 1 needs a file, a reason", self.note(1))

    def test_a_file_for_another_system_is_excused_until_it_changes(self) -> None:
        self.write("tools/unreached.toml", EXCUSES)
        other = "#ifdef _WIN32\ninline int other() { return 1; }\n#endif\n"
        self.write("kernel/ctlpool/other.hpp", other)
        [digest] = re.findall(r'other.hpp is not compiled here.*(digest = "\w+")', self.note(1))
        self.write("tools/unreached.toml",
                   f'{EXCUSES}[[unreached]]\nfile = "other.hpp"\nreason = "Tested."\n{digest}')
        self.write("kernel/ctlpool/other.hpp", "// Reworded.\n" + other.replace(" {", "\r\n{"))
        self.assertIn("2 more are not compiled here", self.expect(0, "verify"))
        self.write("kernel/ctlpool/other.hpp", other.replace("1", "2"))
        self.assertIn("other.hpp is not compiled here, and is new or changed", self.note(1))

    def test_a_patched_copy_answers_for_what_it_adds(self) -> None:
        self.write("tools/unreached.toml", EXCUSES)
        shutil.copytree(self.folder / "kernel", self.folder / "copy")
        patched = HEADER.replace("inline void empty() {}", "").replace("\n", "\r\n")
        self.write("copy/ctlpool/probe.hpp", "\n\n" + patched)
        self.write("copy/ctlpool/added.hpp", "template <int N> int added() { return N; }\n")
        self.assertRegex(self.note(1, "--kernel", "copy"),
                         "^No check runs all of added.hpp:1: .*\nAdd .*copy/unreached.toml.$")
        self.write("copy/unreached.toml",
                   '[[unreached]]\nfile = "added.hpp"\nreason = "Ours."\ncode = ["{ return N; }"]')
        self.expect(0, "verify", "--kernel", "copy")


if __name__ == "__main__":
    unittest.main()
