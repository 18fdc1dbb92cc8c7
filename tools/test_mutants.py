# SPDX-License-Identifier: MIT
"""selftest.py TOOLCHAIN SWITCHED_PROGRAM: each way in which a mutant's check must fail, and that
the docs agree with the catalogue."""

import re
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import catalogue
from catalogue import Edit, Mutant, Problem
from catalogue_judging import build_alone, judge
from catalogue_places import locate, switched
from catalogue_programs import ROOT, Toolchain

TOOLCHAIN = Toolchain.read(Path(sys.argv[1]))
SWITCHED = Path(sys.argv[2])
MUTANTS = catalogue.load()
DOCS = ROOT / "docs"

CAUGHT = MUTANTS["count_without_ceiling"]  # its model compiles in a second


def with_edit(old: str, new: str) -> Mutant:
    return replace(CAUGHT, name="selftest", edits=[Edit("core/word.hpp", old, new)], alone=True)


class Verdicts(unittest.TestCase):
    def expect_failure(self, mutant: Mutant, words: str, program: Path = SWITCHED) -> None:
        entry = judge(mutant, TOOLCHAIN, program, alone=False)
        self.assertEqual(entry["verdict"], "fail")
        self.assertIn(words, entry["note"])

    def test_a_harmless_mutant_survives(self) -> None:
        self.expect_failure(with_edit("bits_ + 1", "1 + bits_"), "It survives")

    def test_a_stale_mutant_does_not_apply(self) -> None:
        self.expect_failure(with_edit("bits_ + 7", "bits_"), "has `bits_ + 7` 0 times")

    def test_an_ambiguous_mutant_does_not_apply(self) -> None:
        self.expect_failure(with_edit("from_bits(bits_", "from_bits(0"), "2 times")

    def test_a_mutant_must_compile(self) -> None:
        self.expect_failure(with_edit("bits_ + 1", "bits_ +"), "does not compile")

    def test_the_promise_and_the_reason_must_match(self) -> None:
        self.expect_failure(replace(CAUGHT, promise="Joined"), "for another reason")
        self.expect_failure(replace(CAUGHT, reason="deadlock"), "for another reason")

    def test_the_model_must_exist(self) -> None:
        self.expect_failure(replace(CAUGHT, model="large_counts.gone"), "no model is named")

    def test_a_test_must_fail_for_the_reason(self) -> None:
        tested, tests = MUTANTS["asio_throw_drops_posted"], SWITCHED.with_name("switched_tests")
        self.expect_failure(replace(tested, name="unplanted"), "It survives property.asio", tests)
        self.expect_failure(replace(tested, reason="deadlock"), "for another reason", tests)

    def test_a_listed_survivor_must_survive(self) -> None:
        self.expect_failure(replace(CAUGHT, survives="Unseen."), "listed as a survivor")

    def test_a_broken_kernel_catches_nothing(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            broken = build_alone(CAUGHT, TOOLCHAIN, Path(folder))
            self.expect_failure(CAUGHT, "fails with no mutant planted", broken)

    def test_a_switch_gives_the_counterexample_of_the_plain_edit(self) -> None:
        plain, by_switch = (judge(CAUGHT, TOOLCHAIN, SWITCHED, alone)
                            for alone in (True, False))
        self.assertEqual(plain["verdict"], "pass")
        self.assertEqual(plain["counterexample"], by_switch["counterexample"])


class Catalogue(unittest.TestCase):
    def test_a_bad_entry_is_named(self) -> None:
        fields = 'file = "f"\nold = "a"\nnew = "b"\nmistake = "m"\nmodel = "m"\n'
        for text, words in ((f"[x]\n{fields}", r"\[x\]: it needs either"),
                            (f"[x]\n{fields}promis = 1", "promis"),
                            (f'["x y"]\n{fields}', "lower-case"),
                            ("[x", "bad.toml: Expected")):
            with tempfile.TemporaryDirectory() as folder, self.assertRaisesRegex(Problem, words):
                Path(folder, "bad.toml").write_text(text)
                catalogue.load(Path(folder))

    def test_switches_may_not_overlap_in_part(self) -> None:
        places = [place for old in ("from_bits(bits_ +", "bits_ + 1")
                  for place in locate(with_edit(old, "0"), TOOLCHAIN.kernel)]
        with self.assertRaisesRegex(Problem, "overlap in part"):
            switched(places)

    def test_each_acquire_and_release_is_weakened(self) -> None:
        weakened = {(place.edit.file, place.line) for mutant in MUTANTS.values()
                    for place in locate(mutant, TOOLCHAIN.kernel)
                    if "memory_order_relaxed" in place.edit.new}
        headers = TOOLCHAIN.kernel / "ctlpool"
        ordered = {(header.relative_to(headers).as_posix(), number)
                   for header in headers.rglob("*.hpp")
                   for number, line in enumerate(header.read_text().splitlines(), start=1)
                   if re.search("memory_order_(acq|release)", line)}
        self.assertTrue(ordered)
        self.assertEqual(ordered - weakened, set())


class Docs(unittest.TestCase):
    def test_a_command_selects_one_mutant(self) -> None:
        """./run verify takes a regular expression, so no name may begin another."""
        self.assertEqual([(name, other) for name in MUTANTS for other in MUTANTS
                          if other != name and other.startswith(name)], [])

    def test_each_command_names_a_caught_mutant(self) -> None:
        for page in DOCS.rglob("*.md"):
            for name in re.findall(r"verify mutant\.([a-z0-9_]+)", page.read_text()):
                self.assertIn(name, [name for name in MUTANTS if not MUTANTS[name].survives], page)

    def test_each_checklist_item_has_its_mutants_promise(self) -> None:
        rows = re.findall(r"^\| \d+ \|.*", (DOCS / "review/review-checklist.md").read_text(), re.M)
        self.assertTrue(rows)
        for row in rows:
            promise, command = row.split(" | ")[-2:]
            name = command.removeprefix("`./run verify mutant.").removesuffix("` |")
            self.assertEqual(MUTANTS[name].promise, promise, row)

    def test_the_survivors_are_listed(self) -> None:
        page = (DOCS / "kernel/mutants.md").read_text()
        section = page.split("## Survivors")[1].split("\n## ")[0]
        listed = {name for cell in re.findall(r"^\| (`.*?) \|", section, re.M)
                  for name in re.findall(r"`(\w+)`", cell)}
        self.assertEqual(listed, {name for name, mutant in MUTANTS.items() if mutant.survives})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True)
