# SPDX-License-Identifier: MIT
"""ctlpool-cc and ctlpool-c++ in the builds of projects, and what only they let the checker see."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

from running import CLEAN, HERE, Run, run

ROOT = HERE.parents[2]
GOALS = "--jobs 1 --seconds 900 --preemptions 1 --samples 20"

LOCK = """\
static int held;
void lock(void) { while (__atomic_exchange_n(&held, 1, __ATOMIC_ACQUIRE)) {} }
void unlock(void) { __atomic_store_n(&held, 0, __ATOMIC_RELEASE); }
"""
USER = f"""\
#include "{HERE}/sources/both.h"
void lock(void), unlock(void);
static int count;
static void* add(void* unused) {{
  if (LOCKS) lock();
  ++count;
  if (LOCKS) unlock();
  return unused;
}}
int main(void) {{ both(add, add); }}
"""
TOOL = """\
#include <pthread.h>
#include <stdio.h>
int main(int count, char** arguments) {
#ifdef MAY_START_THREADS
  if (count > 9) pthread_create(0, 0, 0, 0);
#endif
  FILE* log = fopen("runs", "a");
  fputc('x', log);
  for (int letter; (letter = getchar()) != EOF;) putchar(letter);
  return 77;
}
"""


class Wrappers(unittest.TestCase):
    variables: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cache = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cache.cleanup)
        cls.variables = {"CC": "ctlpool-cc", "CXX": "ctlpool-c++", "XDG_CACHE_HOME": cache.name,
                         "CTLPOOL_CC": "gcc", "CTLPOOL_CXX": "g++", "CTLPOOL_CHECK": GOALS,
                         "PATH": f"{HERE.parent}/bin:{Path(sys.executable).parent}:{CLEAN['PATH']}",
                         "PYTHONDONTWRITEBYTECODE": "1"}

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="a project ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write({"lock.c": LOCK, "user.c": USER, "tool.c": TOOL})

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def shell(self, command: str, status: int = 0, pattern: str = "") -> Run:
        result = run("sh", "-ec", command, folder=self.folder, **self.variables)
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertRegex(result.stdout, re.compile(f"^.*{pattern}", re.DOTALL))
        return result

    def expect_both_verdicts(self, folder: str) -> None:
        self.shell(f"{folder}/locked", 0, "every schedule")
        self.shell(f"{folder}/unlocked", 1, "NoDataRace.*count at user.c:6")

    def test_make(self) -> None:
        self.write({"Makefile": "CFLAGS = -O2 -MMD -fPIC -Werror -Wall\nall: locked unlocked\n"
                    "liblock.so: lock.o; $(CC) -shared -Wl,--no-undefined $< -o $@\n"
                    "locked: liblock.so; $(CC) -DLOCKS=1 user.c ./$< -o $@\n"
                    "unlocked: lock.o; $(CC) -static -DLOCKS=0 user.c $< -o $@\n"})
        self.shell("make")
        self.assertEqual((self.folder / "lock.d").read_text(), "lock.o: lock.c\n")
        self.expect_both_verdicts(".")

    def test_meson(self) -> None:
        self.write({"meson.build": "project('p', 'c')\n"
                    "assert(meson.get_compiler('c')"
                    ".run('int main() { return 5; }').returncode() == 5)\n"
                    "assert(not meson.get_compiler('c').has_function('no_such_function'))\n"
                    "lock = shared_library('lock', 'lock.c')\n"
                    "executable('locked', 'user.c', c_args: '-DLOCKS=1', link_with: lock)\n"
                    "executable('unlocked', 'user.c', c_args: '-DLOCKS=0', link_with: lock)\n"})
        self.shell("meson setup build && ninja -C build")
        self.expect_both_verdicts("build")

    def test_a_library_with_an_export_set_may_link_the_target(self) -> None:
        self.write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\n"
                    f'add_subdirectory("{ROOT}" ctlpool)\nadd_library(lock lock.c)\n'
                    "target_link_libraries(lock PRIVATE ctlpool::check)\n"
                    "install(TARGETS lock EXPORT lock)\ninstall(EXPORT lock DESTINATION lib)\n"})
        self.shell("CC=gcc CXX=g++ cmake -GNinja -Bbuild && ninja -C build -t commands lock",
                   0, "-fsanitize=thread")

    def test_a_tool_runs_once_and_as_it_is(self) -> None:
        for flags in ("", "-DMAY_START_THREADS"):
            self.shell(f"$CC {flags} tool.c -o tool && rm -f runs")
            self.assertEqual(self.shell("echo input | ./tool", 77).stdout, "input\n")
            self.assertEqual((self.folder / "runs").read_text(), "x")

    def test_the_compiler_still_answers(self) -> None:
        self.shell("$CXX --version", 0, r"g\+\+")
        self.shell("$CC -dM -E - </dev/null", 0, "__SANITIZE_THREAD__")
        self.shell("echo 'int main() { return 3; }' | $CC -xc - && ./a.out", 3)
        self.shell("$CC -c user.c", 1, "LOCKS.* undeclared")

    def test_a_race_that_a_prebuilt_library_may_prevent_is_not_certain(self) -> None:
        self.shell("gcc -shared -fPIC lock.c -o liblock.so && gcc -c lock.c")
        for library, name in (("./liblock.so", "liblock.so"), ("lock.o", "prebuilt code")):
            self.shell(f"$CC -DLOCKS=1 user.c {library} && ./a.out", 2, f"{name}.*ctlpool-cc")
            self.shell(f"$CC -DLOCKS=0 user.c -Wl,--no-as-needed {library} && ./a.out",
                       1, "NoDataRace")

    def test_what_the_compiler_leaves_to_others(self) -> None:
        for name in ("assembly_lock", "assembly_counter", "cycle_clock", "openmp", "openmp_loop"):
            with self.subTest(name):
                build = f"$CC -fopenmp '{HERE}/sources/{name}.c'"
                self.shell(f"{build} && ./a.out", 0, "every schedule")
                self.shell(f"{build} -DBUG && ./a.out", 1, rf"{name}.c:\d+")

    def test_the_rest_of_openmp_is_refused_by_name(self) -> None:
        self.write({"task.c": "int x;\nint main() {\n"
                              "#pragma omp parallel\n#pragma omp task\n++x;\n}"})
        self.shell("$CC -fopenmp task.c && ./a.out", 2, r"GOMP_task\(\)")

    def test_every_annotation_links(self) -> None:
        header = self.shell(
            "gcc -print-file-name=include/sanitizer/tsan_interface.h").stdout.strip()
        names = set(re.findall(r"(?m)^\w[\w *]*?(__tsan_\w+)\(", Path(header).read_text()))
        library = self.shell('nm -D --defined-only "$(gcc -print-file-name=libtsan.so)"').stdout
        names |= set(re.findall(r"\b\w*Annotate\w+", library))
        names -= {"__tsan_on_initialize", "__tsan_on_finalize"}  # which the program defines
        self.assertGreater(len(names), 50)
        self.write({"all.c": "".join(f"char {name}(); void* {name}_ = {name};\n" for name in names)
                    + "int main() {}"})
        self.shell("$CC -w all.c")


if __name__ == "__main__":
    unittest.main()
