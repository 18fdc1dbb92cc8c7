# SPDX-License-Identifier: MIT
import json
import subprocess
import unittest
from typing import Any
from xml.etree import ElementTree

from reports import html_report
from reports import summaries
import verdict
from checks import TestRun, checks_of, gather, hash_headers
from reports.entries import Check
from scratch import ScratchTest

MARKUP = '<script>alert("x")</script> | [a](b) & \x1b'


def claim(**fields: Any) -> Check:
    return {"kind": "model", "name": "race", "verdict": "pass", "bounds": {"preemptions": 2},
            "counts": {"executions": 1962}, "seconds": 0.5, "promises": ["OneFate"]} | fields


def failure_with_markup() -> Check:
    step = {"thread": 1, "action": MARKUP, "file": MARKUP, "line": 7, "word": MARKUP}
    example = {"promise": MARKUP, "message": MARKUP, "replay": MARKUP, "threads": ["main", MARKUP],
               "steps": [step]}
    return claim(name=MARKUP, verdict="fail", note=MARKUP, output=MARKUP, promises=[MARKUP],
                 bounds={MARKUP: MARKUP}, counterexample=example,
                 edges=[{"from": MARKUP, "to": "B", "action": MARKUP}])


class VerdictTest(ScratchTest):
    def verdicts(self, ctest_saw: str, written: str | None) -> list[str]:
        file = self.write("model.race.json", written or "")
        if written is None:
            file.unlink()
        run = TestRun("model.race", ctest_saw, 1.0, "")
        return [check["verdict"] for check in checks_of(run, self.folder)]

    def test_only_agreement_passes(self) -> None:
        for ctest_saw, written, expected in [
                ("pass", "pass", "pass"), ("pass", "fail", "fail"), ("pass", "skipped", "skipped"),
                ("fail", "pass", "fail"), ("fail", "skipped", "fail"), ("skipped", "pass", "fail"),
                ("skipped", "skipped", "skipped"), ("skipped", "fail", "fail")]:
            with self.subTest(ctest_saw=ctest_saw, written=written):
                self.assertEqual(self.verdicts(ctest_saw, json.dumps(claim(verdict=written))),
                                 [expected])

    def test_missing_or_malformed_evidence_fails(self) -> None:
        for written in (None, '{"kind": "mod', "[]", "[1]", json.dumps(claim(verdict="ok"))):
            with self.subTest(written):
                self.assertEqual(self.verdicts("pass", written), ["fail"])

    def test_a_list_keeps_its_own_verdicts(self) -> None:
        written = json.dumps([claim(), claim(verdict="fail")])
        self.assertEqual(self.verdicts("fail", written), ["pass", "fail"])

    def test_a_model_brings_its_refinement(self) -> None:
        self.write("refinement.race.json", json.dumps(claim(kind="refinement", verdict="fail")))
        self.assertEqual(self.verdicts("pass", json.dumps(claim())), ["pass", "fail"])

    def test_a_test_on_real_threads_needs_no_evidence(self) -> None:
        for saw in ("pass", "fail"):
            [check] = checks_of(TestRun("property.timers", saw, 1.0, ""), self.folder)
            self.assertEqual(check["verdict"], saw)

    def test_a_chosen_check_that_did_not_run_never_passes(self) -> None:
        for saw, expected in (("pass", "fail"), ("fail", "skipped")):
            runs = [TestRun("property.a", saw, 1.0, "")]
            checks = gather(runs, ["property.a", "property.b"], ["tsan.c"], self.folder, "abc")
            self.assertEqual([check["verdict"] for check in checks], [saw, expected, "skipped"])

    def test_any_bytes_in_a_message_reach_every_format(self) -> None:
        for raw, shown in ((b"\xff", r"\xff"), (b"\xe2\x82", r"\xe2\x82"), (b"\\u0000", r"\x00"),
                           (b"\xef\xbf\xbf", r"\uffff"), (b"\xef\xbf\xbe", r"\ufffe"),
                           (b"\xed\xa0\x80", r"\xed\xa0\x80"), (b"\\ud800", r"\ud800"),
                           (b"\\u001b", r"\x1b"), (b"\x7f", r"\x7f"), ("é😀".encode(), "é😀")):
            with self.subTest(raw):
                example = {"message": "<@>", "threads": ["@"], "steps": []}
                written = json.dumps(claim(verdict="fail", counterexample=example)).encode()
                (self.folder / "model.race.json").write_bytes(written.replace(b"@", raw))
                runs = [TestRun("model.race", "fail", 1.0, "")]
                checks = gather(runs, ["model.race"], [], self.folder, "abc")
                self.assertEqual(checks[0]["counterexample"]["message"], f"<{shown}>")
                junit = ElementTree.fromstring(summaries.junit(checks, "abc").encode())
                self.assertIn(shown, junit.findall(".//failure")[0].attrib["message"])
                self.assertIn(shown.encode(), html_report.page(checks, "abc").encode())

    def test_the_hash_is_the_documented_pipeline(self) -> None:
        for name in ("core/a.hpp", "core.hpp", "Z.hpp"):
            self.write(f"ctlpool/{name}", name)
        expected = subprocess.check_output(
            "find ctlpool -type f | LC_ALL=C sort | xargs sha256sum | sha256sum",
            shell=True, cwd=self.folder, text=True)
        self.assertEqual(hash_headers(self.folder), expected.split()[0])


class ScreenTest(unittest.TestCase):
    def row(self, *checks: Check) -> str:
        return " / ".join(verdict.promise_row("OneFate", list(checks))[1:])

    def test_a_promise_shows_the_strongest_evidence_that_passed(self) -> None:
        spec = claim(kind="spec", counts={"transitions": 9})
        proof = claim(kind="proof", bounds={"workers": "any"})
        self.assertRegex(self.row(spec, proof, claim(), claim(bounds={"preemptions": 4})),
                         "^proved, with no bound / checked by 2 models, within 2 to 4 preemptions")
        self.assertRegex(self.row(spec, proof | {"verdict": "skipped"}), "^checked in 1 .* / -$")
        self.assertEqual(self.row(claim(kind="proof"), claim(promises=["Drains"])), "- / -")

    def test_a_promise_that_is_proved_only_at_rest_says_so(self) -> None:
        proof = claim(kind="proof", bounds={"workers": "any"}, promises=["Terminates"])
        self.assertRegex(verdict.promise_row("Terminates", [proof])[1], "^proved at rest")

    def test_a_promise_that_no_model_states_rests_on_refinement(self) -> None:
        followed = claim(kind="refinement")
        self.assertEqual(self.row(followed), "- / followed in 1 models, within 2 preemptions")
        self.assertRegex(self.row(followed, claim()), "/ checked by 1 models")

    def test_a_promise_that_one_check_breaks_is_broken(self) -> None:
        broken = claim(name="b", verdict="fail", counterexample={"promise": "OneFate"})
        self.assertEqual(self.row(claim(), broken), "BROKEN in model.b / ")

    def test_it_is_one_screen_however_much_fails(self) -> None:
        checks = [claim(name=f"{index}", verdict=ending, note="a line\n" * 99 if index else "")
                  for ending in ("pass", "fail") for index in range(300)]
        self.assertLess(len(verdict.screen(checks, "./run verify").splitlines()), 45)


class FormatTest(unittest.TestCase):
    def test_text_stays_text_in_html(self) -> None:
        page = html_report.page([failure_with_markup()], MARKUP)
        self.assertNotIn("<script", page)
        self.assertNotIn('("x")', page)
        self.assertIn("&lt;script&gt;", page)

    def test_text_stays_text_in_markdown(self) -> None:
        last_row = summaries.markdown([failure_with_markup()], "abc").splitlines()[-1]
        self.assertIn(r'\<script\>alert("x")\</script\> \| \[a\](b)', last_row)

    def test_junit_parses_and_counts(self) -> None:
        checks = [claim(), claim(verdict="skipped"), failure_with_markup()]
        [suite] = ElementTree.fromstring(summaries.junit(checks, "abc"))
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "skipped")],
                         ["3", "1", "1"])
        self.assertEqual(len(suite.findall("testcase/failure")), 1)

    def test_a_step_stands_in_its_threads_lane(self) -> None:
        steps = [{"thread": 1, "action": "GiveBack", "word": "STOP/0"}]
        lanes = ElementTree.fromstring(html_report.swim_lanes({"threads": "ab", "steps": steps}))
        self.assertEqual([(cell.text or "").strip() for cell in lanes.iter("td")],
                         ["1", "", "GiveBack", "STOP/0"])

    def test_states_are_drawn_in_the_order_of_the_edges(self) -> None:
        edges = [{"from": ends[0], "to": ends[1], "action": "Go"} for ends in ("MA", "ZM", "ZA")]
        diagram = ElementTree.fromstring(html_report.state_diagram([claim(edges=edges)]))
        self.assertEqual([text.text for text in diagram.findall("text[@class='state']")],
                         ["Z", "M", "A"])
        self.assertEqual(len(diagram.findall("path")), 3)


if __name__ == "__main__":
    unittest.main()
