# SPDX-License-Identifier: MIT
"""Each way to bring ctlpool into a project, up to a task that runs."""

import json
import re
import shlex
import shutil
import unittest
from pathlib import Path

from trial import HERE, KERNEL, OTHER_VERSION, ROOT, Trial

HOST = """\
cmake_minimum_required(VERSION 3.21)
project(host CXX)
enable_testing()
{obtain}
add_executable(app "{source}")
target_link_libraries(app PRIVATE {library})
add_library(bystander OBJECT EXCLUDE_FROM_ALL "{source}")
"""

CHECKED_HOST = """\
cmake_minimum_required(VERSION 3.21)
project(host {language})
{obtain}
add_executable(checked "{source}")
target_link_libraries(checked PRIVATE ctlpool::check {libraries})
"""

TEST_CASES = """\
#include <gtest/gtest.h>
#include <atomic>
#include <cassert>
#include <thread>
int commits(bool racy) {
  std::atomic<int> left{2}, count{0};
  const auto finish = [&] {
    const int seen = --left;
    if ((racy ? left.load() : seen) == 0) ++count;
  };
  std::thread other(finish);
  finish();
  other.join();
  return count;
}
TEST(Upload, Fixed) { EXPECT_EQ(commits(false), 1); }
TEST(Upload, Racy) { EXPECT_EQ(commits(true), 1); }
TEST(Upload, Asserts) { assert(commits(true) == 1); }
"""


class Routes(Trial):
    def configure_host(self, obtain: str, *options: str, source: Path = HERE / "first_task.cpp",
                       library: str = "ctlpool::ctlpool") -> None:
        self.write("CMakeLists.txt", HOST.format(obtain=obtain, source=source, library=library))
        self.call("cmake", "-S.", "-Bbuild", "-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                  *options)

    def expect_the_host_to_run_a_task(self) -> None:
        self.call("cmake", "--build", "build")
        self.assertEqual(self.call("build/app"), "42\n")

    def expect_no_tests_or_their_dependencies(self, build: str) -> None:
        self.assertIn("Total Tests: 0", self.call("ctest", "--test-dir", build, "-N"))
        cache = (self.folder / build / "CMakeCache.txt").read_text()
        self.assertEqual(re.findall(r"(?im)^_?(?:catch2|rapidcheck|relacy|python)\w*", cache), [])

    def configure_package(self) -> None:
        self.call("cmake", "-S", self.copy_checkout(), "-Bpackage", "-GNinja",
                  "-DBUILD_TESTING=OFF")
        self.expect_no_tests_or_their_dependencies("package")

    def install(self) -> Path:
        """The sources are deleted and the prefix moved, so that no path can lead back."""
        self.configure_package()
        self.call("cmake", "--install", "package", "--prefix", self.folder / "staged")
        shutil.rmtree(self.folder / "ctlpool")
        return (self.folder / "staged").rename(self.folder / "prefix")

    def test_copy_kernel(self) -> None:
        shutil.copytree(KERNEL, self.folder / "kernel")
        self.expect_a_task_to_run("-Ikernel", HERE / "first_task.cpp")
        self.assertEqual((self.folder / "kernel/ctlpool/LICENSE").read_text(),
                         (ROOT / "LICENSE").read_text())

    def test_version_reaches_cmake_and_pkg_config(self) -> None:
        self.change_version(self.copy_checkout())
        self.call("cmake", "-Sctlpool", "-Bpackage", "-GNinja", "-DBUILD_TESTING=OFF")
        self.call("cmake", "--install", "package", "--prefix", "prefix")
        self.call("pkg-config", f"--exact-version={OTHER_VERSION}",
                  "prefix/share/pkgconfig/ctlpool.pc")
        self.configure_host(f"find_package(ctlpool {OTHER_VERSION} EXACT REQUIRED)",
                            f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")

    def test_copy_core(self) -> None:
        shutil.copytree(KERNEL / "ctlpool/core", self.folder / "ctlpool/core")
        shutil.copy(ROOT / "docs/examples/mini_pool.hpp", self.folder)
        self.expect_a_task_to_run("-I.", HERE / "core_only.cpp")

    def test_add_subdirectory(self) -> None:
        def host_settings() -> list[str]:
            build = self.folder / "build"
            commands = json.loads((build / "compile_commands.json").read_text())
            [command] = [entry["command"] for entry in commands if "bystander" in entry["command"]]
            settings = re.findall(r"(?m)^(?:CMAKE|BUILD|CPACK)_\w+:(?!INTERNAL|STATIC).*",
                                  (build / "CMakeCache.txt").read_text())
            return [command, *settings]

        self.configure_host("", library="")
        without_ctlpool = host_settings()
        self.copy_checkout()
        self.configure_host("add_subdirectory(ctlpool)")
        self.assertEqual(host_settings(), without_ctlpool)
        self.expect_no_tests_or_their_dependencies("build")
        self.expect_the_host_to_run_a_task()
        self.call("cmake", "--install", "build", "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())

    def test_fetch_content(self) -> None:
        origin = self.copy_checkout()
        git = ["git", "-C", str(origin), "-c", "user.name=trial", "-c", "user.email=trial@invalid",
               "-c", "commit.gpgsign=false"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--message=Trial")
        self.configure_host(
            "include(FetchContent)\n"
            f'FetchContent_Declare(ctlpool GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG main)\n'
            "FetchContent_MakeAvailable(ctlpool)")
        self.expect_no_tests_or_their_dependencies("build")
        self.expect_the_host_to_run_a_task()

    def test_find_package(self) -> None:
        prefix = self.install()
        self.configure_host("find_package(ctlpool 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.expect_the_host_to_run_a_task()

    def test_pkg_config(self) -> None:
        self.environment["PKG_CONFIG_PATH"] = str(self.install() / "share/pkgconfig")
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "ctlpool"))
        self.expect_a_task_to_run(HERE / "first_task.cpp", *flags)

    def test_cpack(self) -> None:
        self.configure_package()
        self.call("cmake", "--build", "package", "--target", "package")
        [archive] = (self.folder / "package").glob("ctlpool-*.tar.gz")
        self.call("cmake", "-E", "tar", "xf", archive)
        shutil.rmtree(self.folder / "ctlpool")
        [prefix] = self.folder.glob("ctlpool-*")
        self.configure_host("find_package(ctlpool REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.expect_the_host_to_run_a_task()

    def test_checkers_in_a_subdirectory(self) -> None:
        self.copy_checkout()
        self.write("cases.cpp", TEST_CASES)
        self.write("model.cpp", "#include <ctlpool/model/model.hpp>\n"
                   "using namespace ctlpool::model;\n"
                   'const Model stuck({"stuck"}, [] { Gate().wait(); });\n')
        self.write("CMakeLists.txt", CHECKED_HOST.format(
            language="CXX", obtain="add_subdirectory(ctlpool)", source="cases.cpp",
            libraries="gtest gtest_main") + "add_executable(models model.cpp)\n"
            "target_link_libraries(models PRIVATE ctlpool::model)\n")
        self.call("cmake", "-S.", "-Bbuild", "-GNinja", "-DCMAKE_CXX_FLAGS=-DNDEBUG")
        self.call("cmake", "--build", "build", "--parallel", "1")
        self.assertIn("NoDeadlock", self.call("build/models", status=1))
        self.environment["CTLPOOL_CHECK"] = "--jobs 1 --seconds 600 --preemptions 2 --samples 20"
        self.assertIn("  Racy\n", self.call("build/checked", "--gtest_list_tests"))
        self.assertIn("[  PASSED  ] 1 test", self.call("build/checked", "--gtest_filter=*Fixed"))
        self.assertIn("[  FAILED  ] Upload.Racy",
                      self.call("build/checked", "--gtest_filter=*Racy", status=1))
        self.call("build/checked", "--gtest_filter=*Asserts", status=1)

    def test_installed_checker_target(self) -> None:
        """The checker's test_commands.py compiles the same installed sources, and runs them."""
        prefix = self.install()
        self.write("main.c", "int main(void) { return 0; }\n")
        self.write("CMakeLists.txt", CHECKED_HOST.format(
            language="C", obtain="find_package(ctlpool REQUIRED)", source="main.c", libraries=""))
        self.call("cmake", "-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assertRegex(self.call("ninja", "-Cbuild", "-t", "commands", "checked"),
                         r"(?s)-fsanitize=thread[^\n]*main\.c.*-o checked [^\n]*libctlpool_check")

    def test_model_harness(self) -> None:
        prefix = self.install()
        example = shutil.copy(ROOT / "docs/examples/model_your_code.cpp", self.folder)
        self.configure_host("find_package(ctlpool REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}",
                            source=Path(example), library="ctlpool::model")
        self.call("cmake", "--build", "build", "--parallel", "1")
        self.call("build/app", "counter.fixed")
        self.assertRegex(self.call("build/app", "counter.racy", status=1), "--replay")


if __name__ == "__main__":
    unittest.main()
