# SPDX-License-Identifier: MIT
"""./run itself, in a copy of the project whose checks are stand-ins that end in every way."""

import os
import platform
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from scratch import ProbeProject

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
GOOD_ONLY = STAND_INS.partition("stand_in(probe")[0]

# Each fails if the project has a file of its name.
ON_REAL_THREADS = """
foreach(name property.first property.second property.third tsan.race)
  string(REGEX MATCH "^[a-z]+" label ${name})
  add_test(NAME ${name} COMMAND test ! -e "${PROJECT_SOURCE_DIR}/${name}")
  set_tests_properties(${name} PROPERTIES LABELS ${label})
endforeach()
"""

APT_CACHE = """#!/bin/sh
case $2 in g++) echo "  Candidate: (none)" ;; python3) ;; *) echo "  Candidate: 1:2.3" ;; esac
"""
APT_GET = """#!/bin/sh
[ "$1" = -x ] && exit
echo "mock $*"
[ "$4" = update ] || { /bin/cp "$0" bin/c++ && /bin/cp "$0" bin/objdump; }
"""


class RunTest(ProbeProject):
    def setUp(self) -> None:
        super().setUp()
        self.write("kernel/ctlpool/probe.hpp", "#define STATUS 0\n")
        self.write("specs/probe.cpp", "#include <ctlpool/probe.hpp>\nint main() { return STATUS; }")
        self.write("specs/CMakeLists.txt", STAND_INS)
        self.write("claim.json", '{"kind": "spec", "name": "NAME", "verdict": "pass"}')

    def test_selects_checks_and_reports_every_ending(self) -> None:
        self.assertIn("spec.good\n", self.expect(0, "verify", "--list"))
        self.assertIn("no check matches 'deep'", self.expect(2, "verify", "deep"))
        self.assertNotIn("real threads", self.expect(0, "verify", "--deep", "deep|good"))
        self.assertEqual(self.verdicts(), {"deep": "pass", "good": "pass"})
        self.assertFalse((self.folder / "build/checks/specs/probe").exists())

        self.assertIn("3 passed, 3 failed, 2 skipped\nVerdict: FAIL", self.expect(1, "verify"))
        self.assertEqual(self.verdicts(), {"good": "pass", "probe": "pass", "skip": "skipped",
                                           "crash": "fail", "hang": "fail", "silent": "fail",
                                           "all_compile": "pass", "unreached_code": "skipped"})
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

    def test_a_mistake_in_the_command_keeps_the_evidence(self) -> None:
        self.expect(0, "verify", "good")
        for arguments in (["goood"], ["("], ["--fast"], ["--kernel", "nowhere"], ["good", "probe"]):
            self.expect(2, "verify", *arguments)
        self.expect(0, "verify", "--list")
        self.assertEqual(self.verdicts(), {"good": "pass"})
        self.assertTrue((self.folder / "build/checks/evidence/spec.good.json").exists())

        self.write("specs/CMakeLists.txt", "not(cmake")
        self.assertIn("Verdict: FAIL", self.expect(1, "verify", "good"))
        self.assertFalse(self.evidence.exists())

    def test_a_header_that_nothing_includes_must_compile(self) -> None:
        self.write("specs/CMakeLists.txt", "")
        self.write("kernel/ctlpool/new/part.hpp", "#error unfinished\n")
        self.assertRegex(self.expect(1, "verify"), "FAILED header.all_compile\n.*unfinished")

    def test_real_threads_decide_the_verdict_unless_it_is_quick(self) -> None:
        self.write("specs/CMakeLists.txt", GOOD_ONLY)
        self.write("tsan/CMakeLists.txt", ON_REAL_THREADS)
        self.assertIn("Tests: 6 passed, 0 failed", self.expect(0, "test"))
        self.write("tsan.race", "")
        self.assertIn("Tests: 5 passed, 1 failed", self.expect(1, "test"))
        self.assertIn("FAILED tsan.race", self.expect(1, "verify"))

        quick = self.expect(0, "verify", "--quick")
        self.assertIn("SKIPPED 5 checks (property, tsan, reach): Left out by --quick.", quick)
        self.assertIn("Verdict: PARTIAL", quick)

    def test_a_test_that_is_no_evidence_fails_the_verdict_too(self) -> None:
        self.write("specs/CMakeLists.txt", GOOD_ONLY + "add_test(NAME tools.broken COMMAND false)")
        self.assertRegex(self.expect(1, "test"), "FAILED tools.broken, (?s:.*)\nVerdict: FAIL\n")

    def test_the_first_failure_on_real_threads_ends_them(self) -> None:
        self.write("specs/CMakeLists.txt", "")
        self.write("tsan/CMakeLists.txt", ON_REAL_THREADS)
        self.write("property.first", "")
        self.environment["CTEST_PARALLEL_LEVEL"] = "1"
        self.expect(1, "verify")
        self.assertEqual([self.verdicts()[name] for name in ("first", "third")],
                         ["fail", "skipped"])

    def test_any_bytes_that_a_test_prints_reach_the_evidence(self) -> None:
        (self.folder / "bytes").write_bytes(b"error: a\xff b\xef\xbf\xbf c\x1b d\xed\xa0\x80 end")
        self.write("specs/CMakeLists.txt", """
            add_test(NAME property.bytes COMMAND sh -c "cat ../../../bytes; false")
            set_tests_properties(property.bytes PROPERTIES LABELS property)""")
        self.assertRegex(self.expect(1, "verify"), "error: a.* end")
        failure = ElementTree.parse(self.evidence.with_suffix(".xml")).findtext(".//failure", "")
        self.assertRegex(failure, "error: a.* b.* c.* d.* end")

    def test_each_command_takes_help(self) -> None:
        for arguments in ("verify --help", "verify --deep x -h", "test --help", "lint -h",
                          "soak --help", "matrix --help"):
            self.assertIn("./run verify [OPTIONS]", self.expect(0, *arguments.split()))
        self.assertFalse((self.folder / "build").exists())

    def test_bad_arguments_are_named(self) -> None:
        self.assertIn("unknown command 'vrify'", self.expect(2, "vrify"))
        self.assertIn("no option '--fast'", self.expect(2, "verify", "--fast"))
        self.assertIn("not 'specs'", self.expect(2, "verify", "--kernel", "specs"))
        self.assertIn("holds ctlpool/", self.expect(2, "verify", "--kernel"))
        self.assertIn("no row 'msvc'", self.expect(2, "matrix", "msvc"))
        for folder in ("a;b", "a[b", 'a"b'):
            self.write(f"{folder}/ctlpool/a.hpp", "")
            self.assertIn("a path may not hold", self.expect(2, "verify", "--kernel", folder))

    def test_missing_packages_are_named_or_installed(self) -> None:
        tools = self.folder / "bin"
        tools.mkdir()
        for tool in ("bash", "dirname", "env", "getconf", "mkdir", "rm"):
            (tools / tool).symlink_to(str(shutil.which(tool)))
        self.environment["PATH"] = str(tools)
        self.environment["RELACY_INCLUDE_DIR"] = "our copy"
        self.assertNotIn("relacy-dev", self.expect(2, "verify"))
        del self.environment["RELACY_INCLUDE_DIR"]
        self.assertRegex(self.expect(2, "verify"), r"Debian packages: g\+\+ cmake .* relacy-dev")

        self.write("bin/sudo", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
        self.write("bin/apt-get", '#!/bin/sh\necho "mock $*"\n[ "$4" = update ]\n').chmod(0o755)
        self.write("bin/apt-cache", APT_CACHE).chmod(0o755)
        output = self.expect(2, "verify")
        self.assertIn("Installing missing Debian packages: g++", output)
        self.assertRegex(output, r"mock .* install .*relacy-dev.*\n.*could not install")

        # This release has no package g++, but another brings the compiler; nothing brings python3.
        self.write("bin/apt-get", APT_GET)
        self.assertRegex(self.expect(2, "check"), "--no-install-recommends binutils libdw-dev\n"
                                                  ".*please install .* packages: python3\n")

    def test_sanitizers_run_at_fixed_addresses(self) -> None:
        self.write("specs/CMakeLists.txt", "")
        self.write("tsan/CMakeLists.txt", """
            add_test(NAME tsan.fixed COMMAND grep -x 00040000 /proc/self/personality)
            set_tests_properties(tsan.fixed PROPERTIES LABELS tsan)""")
        if subprocess.run(["setarch", "-R", "true"]).returncode == 0:
            # CTest has perhaps been given fixed addresses itself.
            self.launcher = ["setarch", platform.machine()]
            self.expect(0, "verify", "fixed")
        self.write("bin/setarch", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.write("tsan/CMakeLists.txt", ON_REAL_THREADS)
        self.launcher = ["env", f"PATH={self.folder}/bin:{os.environ['PATH']}"]
        self.assertIn("cannot turn off address randomisation", self.expect(0, "verify", "race"))


if __name__ == "__main__":
    unittest.main()
