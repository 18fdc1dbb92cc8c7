# SPDX-License-Identifier: MIT
"""The litmus tests of the C++20 memory model, and that the search's reductions lose no outcome.

programs/litmus.cpp explains the notation.
"""

import os
import random
import tempfile
import unittest

from running import check

ALLOWED, FORBIDDEN = True, False
UNREACHED = False  # C++ allows it, and docs/check/checker.md says that it cannot be produced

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
    ("IRIW release stores", "Wx1:rel | Wy1:rel | Rx Ry | Ry Rx", "1010", FORBIDDEN),
    ("IRIW acquire", "Wx1 | Wy1 | Rx:acq Ry:acq | Ry:acq Rx:acq", "1010", ALLOWED),
    ("IRIW fences", "Wx1:rlx | Wy1:rlx | Rx:rlx F Ry:rlx | Ry:rlx F Rx:rlx", "1010", FORBIDDEN),
    ("R", "Wx1:rel Wy1:rel | Wy2:rel Rx:acq", "0/12", ALLOWED),
    ("LB", "Rx:rlx Wy1:rlx | Ry:rlx Wx1:rlx", "11", UNREACHED),
    ("2+2W", "Wx1:rlx Wy2:rlx | Wy1:rlx Wx2:rlx", "/11", UNREACHED),
    ("S", "Wx2:rlx Wy1:rlx | Ry:rlx Wx1:rlx", "1/2", UNREACHED),
    ("Stale failing CAS", "Wx0:rlx Wy1:rlx | Ry:rlx Cx2:rlx | Wx1:rlx", "11/0", UNREACHED),
]


def random_program(seed: int) -> str:
    pieces = ["W{0}1", "W{0}2:rlx", "W{0}3:rel", "R{0}", "R{0}:rlx", "R{0}:acq", "A{0}1:rlx",
              "C{0}4", "F", "T{0}", "N{0}", "P{0}", "L{0} W{0}5:rlx U{0}", "L{0} Ry:rlx U{0}"]
    draw = random.Random(seed)
    return " | ".join(
        " ".join(draw.choice(pieces).format(draw.choice("xxy")) for _ in range(length))
        for length in draw.choice([(3, 3), (2, 2, 1)]))


class Litmus(unittest.TestCase):
    def outcomes(self, code: str, options: str) -> set[str]:
        with tempfile.NamedTemporaryFile("r") as file:
            result = check(options, "litmus", LITMUS=code, OUTCOMES=file.name)
            self.assertEqual(result.returncode, 0, f"{code}\n{result.stdout}")
            self.assertIn("every schedule", result.stdout)
            return set(file.read().split())

    def test_outcomes(self) -> None:
        for name, code, outcome, is_expected in LITMUS:
            with self.subTest(name):
                seen = self.outcomes(code, "--preemptions 3 --samples 0")
                self.assertEqual(any(one.startswith(outcome) for one in seen), is_expected, seen)

    def test_the_reductions_lose_nothing(self) -> None:
        """Samples use no reduction, so an exhaustive search must cover all that they find."""
        chosen = ["Rx Rx | Wx1", "Lx Wy1 Ux | Tx Ry", "Px Ry | Wy1 Nx"]
        drawn = map(random_program, range(300 if os.environ.get("CTLPOOL_DEEP") else 3))
        for code in [*chosen, *drawn]:
            with self.subTest(code):
                reduced = self.outcomes(code, "--preemptions 14 --samples 0")
                self.assertLessEqual(self.outcomes(code, "--preemptions 0 --samples 300"), reduced)
                self.assertTrue(reduced)


if __name__ == "__main__":
    unittest.main()
