# SPDX-License-Identifier: MIT
"""Each kind of mechanical mistake, what counts as catching one, and the verdict on a sample."""

import json
import subprocess
import unittest
from unittest.mock import patch

from mutation_runs import Journal, Test
from mutations import all_mutations, sample, splices_of
from planting import SWITCH, spliced
from scratch import ProbeProject, ScratchTest

HEADER = """#include <atomic>
struct Orders {
  int load(std::memory_order order = std::memory_order_seq_cst) { return int(order); }
};
inline int probe(int n) {
  int sum = Orders().load(std::memory_order_acquire);
  if (n == 3) sum += 10;
  for (int turn = 0; turn != 2; ++turn) {
    if (const int step = 1000000; (sum += step) != 0) break;
  }
  Orders orders;
  return sum + (n <= 3 ? 100 : 0) + (n > 3 ? 1000 : 0) + 10000 * orders.load();
}
"""


class MutationsTest(ScratchTest):
    def test_each_changes_one_thing_and_only_when_it_is_on(self) -> None:
        header = self.write("kernel/ctlpool/probe.hpp", HEADER)
        unit = self.write("main.cpp", "#include <ctlpool/probe.hpp>\n"
                                      'int main() { __builtin_printf("%d", probe(3)); }')
        mutations = dict(enumerate(all_mutations(self.folder / "kernel", unit)))
        header.write_text(spliced(HEADER, splices_of(mutations)["probe.hpp"]))
        subprocess.run(["clang++", "-std=c++20", "-w", "-include", SWITCH, "-Ikernel", unit],
                       cwd=self.folder, check=True)

        def result(number: int) -> int:
            return int(subprocess.check_output([self.folder / "a.out"],
                                               env={"CTLPOOL_MUTANT": str(number)}))

        self.assertEqual(result(-1), 1050112)
        self.assertEqual(
            [(it.kind, result(number)) for number, it in mutations.items()],
            [("negated", 1050102), ("negated", 2050112), ("negated", 50112), ("negated", 1050012),
             ("negated", 1051112), ("dropped", 2050112), ("dropped", 1050102),
             ("shifted <=", 1050012), ("shifted >", 1051112), ("relaxed", 1050110),
             ("relaxed", 1000112)])

        everything = list(mutations.values())
        self.assertEqual(sample(everything, 1, 3), sample(everything[::-1], 1, 3))
        self.assertNotEqual(sample(everything, 1, 6), sample(everything, 2, 6))


class CatchingTest(ScratchTest):
    def script(self, text: str) -> Test:
        """A test on real threads, whose runs are counted in the file `runs`."""
        self.write("runs", "")
        return Test("property.probe", ["sh", "-c", f"echo >> runs; {text}"], str(self.folder), {},
                    touches={1})

    def runs(self) -> int:
        return len((self.folder / "runs").read_text())

    def test_a_failure_counts_only_if_it_comes_and_goes_with_the_mutant(self) -> None:
        self.assertTrue(self.script('test -z "$CTLPOOL_MUTANT"').catches(1))
        self.assertFalse(self.script("true").catches(1))
        self.assertFalse(self.script("false").catches(1))
        self.assertFalse(self.script("test $(wc -l < runs) -gt 1").catches(1))

    @patch("mutation_runs.ASLEEP_SECONDS", 2)
    def test_a_hang_is_told_from_slowness(self) -> None:
        self.assertEqual(self.script("sleep 600").run(600)[0], "hangs")
        self.assertEqual(self.script("(while :; do :; done); :").run(0.1)[0], "hangs")
        slow = "timeout 3 nice -n 19 sh -c 'while :; do :; done'; true"
        self.assertEqual(self.script(slow).run(600)[0], "passes")

    def test_an_outcome_is_kept_until_the_program_changes(self) -> None:
        file = self.folder / "journal"
        test = self.script("true")
        self.assertIsNone(Journal(file).catcher("mutant", 1, [test], 1))
        file.write_text(file.read_text() + '\n["cut sho')
        self.assertIsNone(Journal(file).catcher("mutant", 1, [test], 1))
        self.assertEqual(self.runs(), 1)
        stricter = self.script('test -z "$CTLPOOL_MUTANT"')
        self.assertEqual(Journal(file).catcher("mutant", 1, [stricter], 1), stricter.name)
        self.assertIsNone(Journal(file).catcher("another", 2, [stricter], 1))


class DeepCheckTest(ProbeProject):
    def test_a_survivor_fails_it_unless_a_list_explains_it(self) -> None:
        self.write("copy/ctlpool/core/version.hpp", "#define CTLPOOL_VERSION 1\n")
        self.write("copy/ctlpool/core/lifecycle.hpp",
                   "inline int larger(int a, int b) { return a < b ? b : a; }\n")
        self.write("models/probe.cpp", "#include <ctlpool/core/lifecycle.hpp>\n"
                                       "int main() { return larger(1, 2) != 2; }\n")
        self.write("models/CMakeLists.txt", """
            add_executable(probe probe.cpp)
            target_link_libraries(probe PRIVATE ctlpool::ctlpool)
            add_dependencies(checks probe)
            add_test(NAME model.probe COMMAND probe)
            set_tests_properties(model.probe PROPERTIES LABELS model)""")
        command = ("verify", "--deep", "--kernel", "copy", "mutant.mechanical")
        output = self.expect(1, *command)
        [check] = json.loads(self.evidence.read_text())
        self.assertEqual(check["counts"], {"caught": 1, "explained": 0, "unexplained": 1}, output)

        survivor = check["note"].splitlines()[-1]
        self.write("copy/survivors.toml", f"[[survivor]]\nmutants = ['{survivor}']\n")
        self.assertIn("needs a reason", self.expect(1, "mutate", "--kernel", "copy"))
        self.write("copy/survivors.toml",
                   f"[[survivor]]\nreason = 'They are equal.'\nmutants = ['{survivor}']\n")
        self.expect(0, *command)
        self.assertEqual(self.verdicts(), {"mechanical": "pass"})


if __name__ == "__main__":
    unittest.main()
