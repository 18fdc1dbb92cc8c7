# SPDX-License-Identifier: MIT
"""Each kind of mechanical mistake, switched on in a small program."""

import subprocess
import unittest

from mutate import SWITCH
from mutations import all_mutations, planted, sample
from scratch import ScratchTest

HEADER = """#include <atomic>
struct Orders {
  int load(std::memory_order order = std::memory_order_seq_cst) { return int(order); }
};
inline int probe(int n) {
  int sum = Orders().load(std::memory_order_acquire);
  if (n == 3) sum += 10;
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
        header.write_text(planted(HEADER, mutations))
        subprocess.run(["clang++", "-std=c++20", "-w", "-include", SWITCH, "-Ikernel", unit],
                       cwd=self.folder, check=True)

        def result(number: int) -> int:
            return int(subprocess.check_output([self.folder / "a.out"],
                                               env={"CTLPOOL_MUTATION": str(number)}))

        self.assertEqual(result(-1), 50112)
        self.assertEqual([(it.kind, result(number)) for number, it in mutations.items()],
                         [("negated", 50102), ("dropped", 50102), ("shifted <=", 50012),
                          ("shifted >", 51112), ("relaxed", 50110), ("relaxed", 112)])

        everything = list(mutations.values())
        self.assertEqual(sample(everything, 1, 3), sample(everything[::-1], 1, 3))
        self.assertNotEqual(sample(everything, 1, 6), sample(everything, 2, 6))


if __name__ == "__main__":
    unittest.main()
