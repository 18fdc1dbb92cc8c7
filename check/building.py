# SPDX-License-Identifier: MIT
"""Compiles a program for the checker, and the checker's runtime if that is not cached."""

import fcntl
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent  # the checkout, or share/ctlpool of an installation
FLAGS = json.loads((HERE / "flags.json").read_text())
SHARED_SOURCES = [ROOT / f"models/support/{name}.cpp"
                  for name in FLAGS["shared_with_models"].split()]
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
LIBRARY_SUFFIXES = (".a", ".o", ".so")


class Problem(Exception):
    """The check cannot be made."""


def run_tools(commands: list[list[str]], failure: str) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if any(list(pool.map(subprocess.call, commands))):
            raise Problem(failure)


class Builder:
    def __init__(self, cache: Path, flags: list[str]) -> None:
        self.cache = cache.absolute()
        self.flags = flags
        self.compiler = shlex.split(os.environ.get("CXX") or "c++")
        try:
            self.version = subprocess.check_output([*self.compiler, "--version"], text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Problem(f"cannot run the compiler '{shlex.join(self.compiler)}'") from error
        for flag in flags:
            if flag == "-static" or flag.startswith(("-fsanitize=", "-fno-sanitize=")):
                raise Problem(f"{flag} cannot be used: the checker takes the sanitizer's place, "
                              "as a shared library")

    def runtime(self) -> Path:
        """The folder of a runtime built from these very sources, by this very compiler."""
        compiler = [*self.compiler, *(flag for flag in self.flags if flag.startswith("-stdlib="))]
        digest = hashlib.sha256(repr((compiler, self.version, FLAGS)).encode())
        for file in [*sorted((HERE / "runtime").rglob("*.[ch]pp")), *SHARED_SOURCES,
                     *(source.with_suffix(".hpp") for source in SHARED_SOURCES),
                     ROOT / "models/support/footprint.hpp"]:
            digest.update(file.read_bytes())
        folder = self.cache / f"runtime-{digest.hexdigest()[:16]}"
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "libctlpool_check.so").exists():
                self.build_runtime(compiler, folder)
        return folder

    @staticmethod
    def build_runtime(compiler: list[str], folder: Path) -> None:
        print("ctlpool-check: building the runtime, once for this compiler", file=sys.stderr)
        commands, objects = [], []
        for part, level in FLAGS["folders"].items():
            sources = sorted((HERE / "runtime" / part).glob("*.cpp"))
            if part == "calls":
                sources += SHARED_SOURCES
            unit = folder / f"{part}.cpp"
            unit.write_text("".join(f"#include <{file.relative_to(ROOT)}>\n" for file in sources))
            objects.append(str(unit.with_suffix(".o")))
            commands.append([*compiler, "-std=c++20", *FLAGS["runtime"].split(), level, f"-I{ROOT}",
                             "-c", str(unit), "-o", objects[-1]])
        failure = "the runtime does not compile: it needs Linux, glibc 2.34 and C++20"
        run_tools(commands, failure)
        run_tools([[*compiler, "-shared", *objects, FLAGS["runtime_link"],
                    "-o", str(folder / "unfinished")]], failure)
        (folder / "unfinished").rename(folder / "libctlpool_check.so")

    def compile_command(self, source: Path, output: Path) -> list[str]:
        is_c = source.suffix == ".c"
        language = ["-x", "c"] if is_c else ["-std=gnu++20"]
        own = ["-Qunused-arguments"] if "clang" in self.version else [FLAGS["program_with_gcc"]]
        flags = [flag for flag in self.flags if not flag.endswith(LIBRARY_SUFFIXES)
                 and not (flag.startswith("-std=") and ("++" in flag) == is_c)]
        headers = ROOT / "kernel" if (ROOT / "kernel").exists() else ROOT.parents[1] / "include"
        return [*self.compiler, *language, *own, *FLAGS["program"].split(), "-pthread", *flags,
                f"-I{headers}", "-c", os.path.abspath(source), "-o", str(output)]

    def build(self, sources: list[Path], program: Path) -> None:
        for source in sources:
            if not source.is_file():
                raise Problem(f"there is no file '{source}'")
            if source.suffix not in SOURCE_SUFFIXES:
                raise Problem(f"'{source}' is not a C or C++ source ({' '.join(SOURCE_SUFFIXES)}); "
                              "flags and libraries go after --")
        objects = [program.with_name(f"{index}.o") for index in range(len(sources))]
        run_tools(list(map(self.compile_command, sources, objects)), "the program does not compile")
        runtime = self.runtime()
        run_tools([[*self.compiler, *map(str, objects), f"-L{runtime}", "-lctlpool_check",
                    "-Xlinker", "-rpath", "-Xlinker", str(runtime), "-pthread", *self.flags,
                    "-o", str(program)]], "the program does not link")
