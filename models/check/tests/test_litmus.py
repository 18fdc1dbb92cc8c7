# SPDX-License-Identifier: MIT
"""The checker against the C++20 memory model: named litmus tests, and seeded random ones whose
executions litmus/rc11.cpp counts by brute force. litmus/code.hpp explains the notation."""

import os
import random
import tempfile
import unittest
from pathlib import Path

from running import run

MACHINE = Path(os.environ["PROGRAMS"]).with_name("ctlpool_litmus")
RC11 = MACHINE.with_name("ctlpool_rc11")
SEEDS = range(2000 if os.environ.get("CTLPOOL_DEEP") else 120)

ONLY_GRAPHS, NO_GRAPHS = "--exhaustive", "--stale-reads 3"
ALLOWED, FORBIDDEN = True, False

LITMUS = [
    ("SB", "Wx1 Ry | Wy1 Rx", "00", FORBIDDEN),
    ("SB release acquire", "Wx1:rel Ry:acq | Wy1:rel Rx:acq", "00", ALLOWED),
    ("SB one release store", "Wx1:rel Ry | Wy1 Rx", "00", ALLOWED),
    ("SB one acquire load", "Wx1 Ry:acq | Wy1 Rx", "00", ALLOWED),
    ("SB acq_rel updates", "Ax1:ar Ry:acq | Ay1:ar Rx:acq", "0000", ALLOWED),
    ("SB fences", "Wx1:rlx F Ry:rlx | Wy1:rlx F Rx:rlx", "00", FORBIDDEN),
    ("SB one fence", "Wx1:rlx F Ry:rlx | Wy1:rlx Rx:rlx", "00", ALLOWED),
    ("SB acq_rel fences", "Wx1:rlx F:ar Ry:rlx | Wy1:rlx F:ar Rx:rlx", "00", ALLOWED),
    ("SB fence and seq_cst", "Wx1:rlx F Ry:rlx | Wy1 Rx", "00", FORBIDDEN),
    ("SB two locks", "Lx Wx1:rlx Ux Ry:rlx | Ly Wy1:rlx Uy Rx:rlx", "00", ALLOWED),
    ("MP", "Wx1:rlx Wy1:rel | Ry:acq Rx:rlx", "10", FORBIDDEN),
    ("MP relaxed store", "Wx1:rlx Wy1:rlx | Ry:acq Rx:rlx", "10", ALLOWED),
    ("MP relaxed load", "Wx1:rlx Wy1:rel | Ry:rlx Rx:rlx", "10", ALLOWED),
    ("MP fences", "Wx1:rlx F:rel Wy1:rlx | Ry:rlx F:acq Rx:rlx", "10", FORBIDDEN),
    ("MP late fence", "Wx1:rlx Wy1:rlx F:rel | Ry:acq Rx:rlx", "10", ALLOWED),
    ("MP release sequence", "Wx1:rlx Wy1:rel | Ay1:rlx | Ry:acq Rx:rlx", "120", FORBIDDEN),
    ("MP broken sequence", "Wx1:rlx Wy1:rel Wy2:rlx | Ry:acq Rx:rlx", "20", ALLOWED),
    ("MP three stores old", "Wx1:rlx Wx2:rlx Wx3:rlx Wy1:rlx | Ry:rlx Rx:rlx", "10", ALLOWED),
    ("CoRR", "Wx1:rlx Wx2:rlx | Rx:rlx Rx:rlx", "21", FORBIDDEN),
    ("CoWR", "Wx1:rlx Rx:rlx | Wx2:rlx", "2/1", FORBIDDEN),
    ("Atomicity", "Ax1:rlx | Ax1:rlx", "00", FORBIDDEN),
    ("WRC", "Wx1:rlx | Rx:rlx Wy1:rel | Ry:acq Rx:rlx", "110", FORBIDDEN),
    ("WRC relaxed", "Wx1:rlx | Rx:rlx Wy1:rlx | Ry:acq Rx:rlx", "110", ALLOWED),
    ("ISA2", "Wx1:rlx Wy1:rel | Ry:acq Wz1:rel | Rz:acq Rx:rlx", "110", FORBIDDEN),
    ("RWC fences", "Wx1:rlx | Rx:rlx F Ry:rlx | Wy1:rlx F Rx:rlx", "100", FORBIDDEN),
    ("IRIW", "Wx1 | Wy1 | Rx Ry | Ry Rx", "1010", FORBIDDEN),
    ("IRIW release stores", "Wx1:rel | Wy1:rel | Rx Ry | Ry Rx", "1010", ALLOWED),
    ("IRIW acquire", "Wx1 | Wy1 | Rx:acq Ry:acq | Ry:acq Rx:acq", "1010", ALLOWED),
    ("IRIW fences", "Wx1:rlx | Wy1:rlx | Rx:rlx F Ry:rlx | Ry:rlx F Rx:rlx", "1010", FORBIDDEN),
    ("R", "Wx1:rel Wy1:rel | Wy2:rel Rx:acq", "0/12", ALLOWED),
    ("LB", "Rx:rlx Wy1:rlx | Ry:rlx Wx1:rlx", "11", FORBIDDEN),  # by RC11; C++ allows it
    ("2+2W", "Wx1:rlx Wy2:rlx | Wy1:rlx Wx2:rlx", "/11", ALLOWED),
    ("2+2W seq_cst", "Wx1 Wy2 | Wy1 Wx2", "/11", FORBIDDEN),
    ("Z6.U", "Wx1 Wy1:rel | Ay1 Ry:rlx | Wy3 Rx", "130", ALLOWED),
    ("S", "Wx2:rlx Wy1:rlx | Ry:rlx Wx1:rlx", "1/2", ALLOWED),
    ("Stale failing CAS", "Wx0:rlx Wy1:rlx | Ry:rlx Cx2:rlx | Wx1:rlx", "11/0", ALLOWED),
]


def random_program(seed: int) -> str:
    """Each has its own mix, so that some are all seq_cst and some all locks."""
    draw = random.Random(seed)
    strong = ["W{0}1", "W{0}2", "R{0}", "R{0}", "A{0}1", "C{0}4"]
    weak = ["W{0}2:rlx", "W{0}3:rel", "R{0}:rlx", "R{0}:acq", "A{0}1:rlx", "A{0}2:ar", "C{0}4:rlx",
            "C{0}5:ar"]
    fenced = ["F W{0}1:rlx", "F R{0}:rlx", "F:rel W{0}2:rlx", "R{0}:rlx F:acq", "W{0}3:rlx F"]
    locks = ["T{0}", "L{0} U{0}", "L{0} W{0}5:rlx U{0}", "L{0} Ry:rlx U{0}", "Lx Ly Uy Ux"]
    kinds = draw.sample([strong, weak, fenced, locks], draw.choice([1, 2, 2, 4]))
    pieces = [piece for kind in kinds for piece in kind]
    shapes = [(3, 3), (2, 2, 1), (2, 2, 2), (2, 1, 1, 1)]
    threads = [[draw.choice(pieces).format(draw.choice("xy")) for _ in range(length)]
               for length in draw.choice(shapes[:2] if locks[0] in pieces else shapes)]
    if draw.random() < 0.25:
        threads[0].append(draw.choice(["Wz1", "Wz1:rel", "Wz1:rlx"]))
        threads[1].insert(draw.randrange(3), draw.choice(["Sz", "Sz:acq", "Sz:rlx"]))
        threads = threads[::draw.choice([1, -1])]
    return " | ".join(map(" ".join, threads))


class Litmus(unittest.TestCase):
    def outcomes(self, code: str, options: str) -> set[str]:
        with tempfile.NamedTemporaryFile("r") as file:
            result = run(MACHINE, code, file.name, CTLPOOL_CHECK_ALWAYS="1",
                         CTLPOOL_CHECK=f"--seconds 900 {options}")
            self.assertEqual(result.returncode, 0, f"{code}\n{result.stdout}")
            return set(file.read().split())

    def test_named_outcomes(self) -> None:
        for name, code, outcome, is_expected in LITMUS:
            with self.subTest(name):
                for seen in (self.outcomes(code, ONLY_GRAPHS), run(RC11, code).stdout.split()):
                    self.assertEqual(any(one.startswith(outcome) for one in seen), is_expected)

    def test_each_execution_of_rc11_is_run_once(self) -> None:
        for seed in SEEDS:
            code = random_program(seed)
            with self.subTest(code, seed=seed):
                expected = run(RC11, code).stdout.split()
                # With no file to write, its executions share a process.
                verdict = run(MACHINE, code, CTLPOOL_CHECK=f"--seconds 900 {ONLY_GRAPHS}").stdout
                self.assertIn(f"every schedule ({len(expected):,} execution", verdict)
                if len(expected) < 200:
                    self.assertEqual(self.outcomes(code, ONLY_GRAPHS), set(expected))

    def test_the_searches_agree(self) -> None:
        """Samples use no reduction, so the other two must cover all that they find."""
        for code in ["Rx Rx | Wx1", "Lx Wy1 Ux | Tx Ry", "Px Ry | Wy1 Nx", "Px | Px | Nx"]:
            few = "--timeouts 1 --spurious 0" if code.count("P") > 1 else ""
            with self.subTest(code):
                sampled = self.outcomes(code, f"{few} --preemptions 0 --samples 300 {NO_GRAPHS}")
                bounded = self.outcomes(code, f"{few} --preemptions 14 --samples 0 {NO_GRAPHS}")
                self.assertLessEqual(sampled, bounded)
                self.assertEqual(bounded, self.outcomes(code, f"{few} {ONLY_GRAPHS}"))


if __name__ == "__main__":
    unittest.main()
