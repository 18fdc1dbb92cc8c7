# SPDX-License-Identifier: MIT
"""The installed ctlpool-check, and the review command, as their users meet them. They compile with
clang++, since the other tests have the default compiler."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from running import CLEAN, HERE, Run, run

ROOT = HERE.parents[2]
GOALS = ("--jobs=1", "--seconds=900", "--preemptions=1", "--samples=20")

COUNTER = """\
#include <assert.h>
#include <threads.h>
static mtx_t mutex;
static int count;
static int add(void* unused) {
  if (LOCKS) mtx_lock(&mutex);
  count++;
  if (LOCKS) mtx_unlock(&mutex);
  return 7;
}
int main(int argc, char** argv) {
  int new = 0;  /* not C++ */
  thrd_t other;
  mtx_init(&mutex, mtx_plain);
  thrd_create(&other, add, 0);
  add(0);
  thrd_join(other, &new);
  assert(count == 2 && new == 7);
  return argc - 1;
}
"""


class Commands(unittest.TestCase):
    folder: Path
    variables: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="ctlpool check, ")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        for step in (["-S", str(ROOT), "-Bpackage", "-GNinja", "-DBUILD_TESTING=OFF"],
                     ["--install", "package", "--prefix", "staged"]):
            run("cmake", *step, folder=cls.folder).check_returncode()
        prefix = (cls.folder / "staged").rename(cls.folder / "prefix")
        cls.variables = {"CXX": "clang++", "XDG_CACHE_HOME": str(cls.folder / "cache"),
                         "PATH": f"{prefix / 'bin'}:{CLEAN['PATH']}"}
        (cls.folder / "it's <b>.c").write_text(COUNTER)

    def call(self, status: int, pattern: str, *command: str | Path, **variables: str) -> Run:
        result = run(*command, folder=self.folder, **(self.variables | variables))
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertRegex(result.stdout, re.compile(pattern, re.DOTALL))
        return result

    def counter(self, status: int, pattern: str, locks: int, *options: str) -> Run:
        return self.call(status, pattern, "ctlpool-check", *GOALS, *options, "it's <b>.c", "--",
                         f"-DLOCKS={locks}")

    def test_a_c_program(self) -> None:
        self.counter(0, "every schedule", 1)
        self.counter(1, "NoDataRace.*writes count at it's <b>.c:7", 0)
        self.counter(1, "exited with 2", 1, "--args=a 'b c'")

    def test_a_string_of_an_older_standard_is_seen(self) -> None:
        """Before C++20, its members are those of libstdc++.so unless a flag says otherwise."""
        (self.folder / "text.cpp").write_text(
            "#include <pthread.h>\n#include <string>\nstd::string text;\n"
            'void* add(void*) { return &text.append("more"); }\n'
            "int main() {\n"
            "  pthread_t it; pthread_create(&it, 0, add, 0); add(0); pthread_join(it, 0);\n}")
        self.call(1, "NoDataRace.* text at text.cpp:4", "ctlpool-check", *GOALS, "text.cpp", "--",
                  "-std=c++17")

    def test_the_printed_commands_replay_and_debug(self) -> None:
        found = self.counter(1, "assertion failed: count == 2", 0, "--allow-races")
        [replay] = re.findall("(?m)^Replay: (.*)", found.stdout)
        again = self.call(1, "assertion failed: count == 2", "sh", "-c", replay)
        [debug] = re.findall("(?m)^Debug: +(.*)", again.stdout)
        debug = debug.replace("-ex run", "-nx -batch -ex run -ex bt")
        self.call(0, r"SIGTRAP.* in main .*<b>.c:18", "sh", "-c", debug)

    def test_evidence(self) -> None:
        self.counter(1, "Evidence: ", 0, "--evidence", "out")
        [check] = json.loads((self.folder / "out/evidence.json").read_text())
        self.assertEqual((check["kind"], check["verdict"]), ("check", "fail"))
        self.assertEqual(check["counterexample"]["threads"], ["main", "thread 1"])
        [failure] = ElementTree.parse(self.folder / "out/evidence.xml").findall(".//failure")
        self.assertRegex(failure.text or "", r"thread 1: .* count \(it's <b>.c:7\)")
        page = (self.folder / "out/evidence.html").read_text()
        self.assertIn("&lt;b&gt;.c:7", page)
        self.assertNotIn("<b>.c", page)
        self.call(2, "no file", "ctlpool-check", "--evidence", "out", "missing.c")
        self.assertEqual(list((self.folder / "out").iterdir()), [])

    def test_evidence_spells_out_control_characters(self) -> None:
        (self.folder / "bell\a.c").write_text("int main(void) { return 1; }")
        self.call(1, "Evidence: ", "ctlpool-check", "--evidence", "out", "bell\a.c")
        for suffix in ("json", "xml", "md", "html"):
            self.assertRegex((self.folder / f"out/evidence.{suffix}").read_text(), r"bell\\+x07")

    def test_steps_inside_ctlpool_are_folded(self) -> None:
        (self.folder / "user.cpp").write_text(
            "#include <ctlpool/ctlpool.hpp>\nint main() {\n"
            "  ctlpool::ThreadPool pool({.core_size = 1});\n"
            "  int count = 0;\n  pool.execute([&] { ++count; });\n  return --count;\n}")
        folded = self.call(1, r"in ctlpool::\S*execute\(\), \d+ steps.*user.cpp:5",
                           "ctlpool-check", *GOALS, "user.cpp")
        self.assertNotRegex(folded.stdout, r"(?m)^\|.*\.hpp")
        self.call(1, r"\| lifecycle.hpp:", "ctlpool-check", *GOALS, "--unfold", "user.cpp")

    def test_the_installed_wrappers(self) -> None:
        self.call(0, "", "ctlpool-cc", "-DLOCKS=0", "it's <b>.c", "-o", "counter",
                  CTLPOOL_CC="clang", CTLPOOL_CXX="clang++")
        self.call(1, "NoDataRace", "./counter", CTLPOOL_CHECK=" ".join(GOALS))

    def test_updates_that_clang_does_not_instrument(self) -> None:
        for name in ("floating_flag", "highest_so_far"):
            source = HERE / f"sources/{name}.c"
            self.call(0, "every schedule", "ctlpool-check", *GOALS, source)
            self.call(1, f"{name}.c:", "ctlpool-check", *GOALS, source, "--", "-DBUG")

    def test_what_cannot_be_built_is_exit_2(self) -> None:
        (self.folder / "no_main.cpp").write_text("int f() { return 0; }\n")
        for cause, *arguments in [("does not compile", "it's <b>.c"),
                                  ("does not link", "no_main.cpp"),
                                  ("not a C or C.. source", "package/CMakeCache.txt"),
                                  ("sanitizer's place", "no_main.cpp", "--", "-fsanitize=address"),
                                  ("name a source file",)]:
            self.call(2, cause, "ctlpool-check", *arguments)
        self.call(2, "cannot run the compiler", "ctlpool-check", "no_main.cpp", CXX="missing++")
        self.counter(2, "--seconds takes a positive number", 1, "--seconds=soon")

    def test_review(self) -> None:
        self.call(1, "skipped resize_against_resize.*pass wait_for_idle.*"
                  "FAIL several_wait_for_idle.*instead.*FAIL construct_then_destroy.*too early.*"
                  "OneFate +not checked.*IdleWaitsEnd +FAIL +1 passed, 1 failed",
                  sys.executable, "-B", HERE / "../review.py", *GOALS, HERE / "sleepy_pool.cpp",
                  "construct_then_destroy", "IdleWaitsEnd", "resize_against_resize", FAULTY="1")


if __name__ == "__main__":
    unittest.main()
