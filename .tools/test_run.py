# SPDX-License-Identifier: MIT
"""./run itself, in a copy of the project whose checks are stand-ins that end in every way."""

import json
import os
import shutil
import subprocess
import unittest

from scratch import ROOT, ScratchTest

STAND_INS = """
function(stand_in name labels script)
  add_test(NAME spec.${name} COMMAND sh -c "${script}" "${name}" ${ARGN})
  set_tests_properties(spec.${name} PROPERTIES LABELS "${labels}" TIMEOUT 60 SKIP_RETURN_CODE 77)
endfunction()
set(claim [[sed "s/NAME/$0/" ../../../claim.json > "$CTLPOOL_EVIDENCE_DIR/spec.$0.json"]])

add_executable(probe probe.cpp)
target_link_libraries(probe ctlpool::ctlpool)
add_dependencies(checks probe)

stand_in(good spec "${claim}")
stand_in(probe spec "${claim} && \\"$1\\"" $<TARGET_FILE:probe>)
stand_in(deep "spec;deep" "test $CTLPOOL_DEEP = 1 && ${claim}")
stand_in(crash spec "${claim} && kill -KILL $$")
stand_in(hang spec "exec sleep 60")
stand_in(silent spec "true")
stand_in(skip spec "exit 77")
set_tests_properties(spec.hang PROPERTIES TIMEOUT 0.2)
"""


class RunTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        for name in ("run", "CMakeLists.txt", "CMakePresets.json"):
            shutil.copy(ROOT / name, self.folder)
        for name in (".tools", "kernel"):
            shutil.copytree(ROOT / name, self.folder / name)
        self.write("kernel/ctlpool/probe.hpp", "#define STATUS 0\n")
        self.write("specs/probe.cpp", "#include <ctlpool/probe.hpp>\nint main() { return STATUS; }")
        self.write("specs/CMakeLists.txt", STAND_INS)
        self.write("models/CMakeLists.txt", "")
        self.write("check/CMakeLists.txt", "")
        self.write("check/tests/CMakeLists.txt", "")
        self.write("claim.json", '{"kind": "spec", "name": "NAME", "verdict": "pass"}')
        self.evidence = self.folder / "build/evidence.json"
        self.environment = {key: value for key, value in os.environ.items()
                            if not key.startswith("CTLPOOL_")}

    def expect(self, status: int, *arguments: str) -> str:
        result = subprocess.run([str(self.folder / "run"), *arguments], cwd=self.folder, text=True,
                                env=self.environment, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def verdicts(self) -> dict[str, str]:
        return {check["name"]: check["verdict"] for check in json.loads(self.evidence.read_text())}

    def test_selects_checks_and_reports_every_ending(self) -> None:
        self.assertIn("spec.good\n", self.expect(0, "verify", "--list"))
        self.assertIn("no check matches 'deep'", self.expect(2, "verify", "deep"))
        self.expect(0, "verify", "--deep", "deep|good")
        self.assertEqual(self.verdicts(), {"deep": "pass", "good": "pass"})
        self.assertFalse((self.folder / "build/checks/specs/probe").exists())

        self.assertIn("2 passed, 3 failed, 1 skipped", self.expect(1, "verify"))
        self.assertEqual(self.verdicts(), {"good": "pass", "probe": "pass", "skip": "skipped",
                                           "crash": "fail", "hang": "fail", "silent": "fail"})
        self.expect(1, "verify", "silent")  # though CTest is content

    def test_evidence_is_never_stale(self) -> None:
        self.environment["CTLPOOL_BUILD_DIR"] = "specs/../build/"
        self.expect(0, "verify", "probe")
        os.utime(self.write("kernel/ctlpool/probe.hpp", "#define STATUS 1\n"), (0, 0))
        self.expect(1, "verify", "probe")
        self.assertEqual(self.verdicts(), {"probe": "fail"})

        self.write("kernel/ctlpool/probe.hpp", "does not compile")
        self.expect(1, "verify", "probe")
        self.assertEqual(list(self.evidence.parent.glob("evidence.*")), [])

    def test_a_failure_under_tsan_fails_the_whole_test_run(self) -> None:
        for part in ("models/mutants", "proptests", "proptests/against_spec", "docs/examples",
                     "proptests/conformance", "proptests/vendoring", ".tools"):
            self.write(f"{part}/CMakeLists.txt", "")
        self.write("specs/CMakeLists.txt", STAND_INS.partition("stand_in(probe")[0])
        self.write("tsan/CMakeLists.txt",
                   "add_test(NAME tsan.race COMMAND test ! -e ../../../race)")
        self.assertIn("Tests: 2 passed, 0 failed", self.expect(0, "test"))
        self.write("race", "")
        self.assertIn("Tests: 1 passed, 1 failed", self.expect(1, "test"))

    def test_bad_arguments_are_named(self) -> None:
        self.assertIn("unknown command 'vrify'", self.expect(2, "vrify"))
        self.assertIn("no option '--fast'", self.expect(2, "verify", "--fast"))
        self.assertIn("not 'specs'", self.expect(2, "verify", "--kernel", "specs"))
        self.assertIn("holds ctlpool/", self.expect(2, "verify", "--kernel"))
        self.assertIn("no row 'msvc'", self.expect(2, "matrix", "msvc"))

    def test_missing_packages_are_named_or_installed(self) -> None:
        tools = self.folder / "bin"
        tools.mkdir()
        for tool in ("bash", "dirname", "env", "getconf", "mkdir", "rm"):
            (tools / tool).symlink_to(str(shutil.which(tool)))
        self.environment["PATH"] = str(tools)
        self.assertIn("Debian packages: g++ cmake ninja-build python3 relacy-dev z3",
                      self.expect(2, "verify"))

        self.write("bin/sudo", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
        self.write("bin/apt-get", '#!/bin/sh\necho "mock $*"\n[ "$4" = update ]\n').chmod(0o755)
        output = self.expect(2, "verify")
        self.assertIn("Installing missing Debian packages: g++", output)
        self.assertRegex(output, r"mock .* install .*relacy-dev z3\n.*could not install")


if __name__ == "__main__":
    unittest.main()
