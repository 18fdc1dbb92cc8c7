# SPDX-License-Identifier: MIT
"""Builds a program for the checker, and the checker's runtime if that is not cached."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from compiler import FLAGS, HERE, Compiler, Problem, real_compiler

ROOT = HERE.parents[1]  # the checkout, or share/ctlpool of an installation
ENGINE = ROOT / "models/engine"
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
LIBRARY_SUFFIXES = (".a", ".o", ".so")


def cache_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CTLPOOL_CHECK_CACHE") or caches / "ctlpool-check").absolute()


def run_side_by_side(jobs: list[Callable[[], None]], failure: str) -> None:
    try:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for job in [pool.submit(job) for job in jobs]:
                job.result()
    except subprocess.CalledProcessError as error:
        raise Problem(failure) from error


def build_runtime(compiler: Compiler, flags: list[str], library: Path) -> None:
    print("ctlpool-check: building the runtime, once for this compiler", file=sys.stderr)
    jobs: list[Callable[[], None]] = []
    objects = []
    for part, level in FLAGS["folders"].items():
        sources = sorted((ENGINE if part == "engine" else HERE / "runtime" / part).glob("*.cpp"))
        unit = library.with_name(f"{part}.cpp")
        unit.write_text("".join(f"#include <{file.relative_to(ROOT)}>\n" for file in sources))
        objects.append(unit.with_suffix(".o"))
        jobs.append(partial(compiler.run, *flags, "-std=c++20", *FLAGS["runtime"].split(), level,
                            "-DCTLPOOL_CHECK_WRAPPERS", f"-I{ROOT}", "-c", unit, "-o", objects[-1]))
    unfinished = library.with_name("unfinished")
    link = partial(compiler.run, *flags, "-shared", *objects, FLAGS["runtime_link"],
                   f"-Wl,-soname,{library.name}", "-o", unfinished)
    failure = "the runtime does not compile: it needs Linux, glibc 2.34, libdw-dev and C++20"
    run_side_by_side(jobs, failure)
    run_side_by_side([link], failure)
    unfinished.rename(library)


def runtime_for(compiler: Compiler, flags: list[str], cache: Path) -> Path:
    """The library, built from these very sources and headers by this very compiler."""
    flags = [flag for flag in flags if flag.startswith("-stdlib=")]
    digest = hashlib.sha256(repr((compiler.command, compiler.version, flags, FLAGS)).encode())
    for file in sorted([*(HERE / "runtime").rglob("*.[ch]pp"), *ENGINE.glob("*.[ch]pp")]):
        digest.update(file.read_bytes())
    library = cache / f"runtime-{digest.hexdigest()[:16]}/libctlpool_check.so"
    library.parent.mkdir(parents=True, exist_ok=True)
    with open(library.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            build_runtime(compiler, flags, library)
    return library


def link_flags(runtime: Path) -> list[str]:
    """They go before any other library, whose functions the runtime may have to replace."""
    return ["-Wl,--push-state,--no-as-needed", str(runtime), "-Wl,--pop-state",
            "-Xlinker", "-rpath", "-Xlinker", str(runtime.parent), "-pthread"]


class Builder:
    def __init__(self, cache: Path, flags: list[str]) -> None:
        self.cache = cache
        self.flags = flags
        command = shlex.split(os.environ.get("CXX") or "c++")
        is_wrapper = Path(command[0]).name == "ctlpool-c++"
        self.compiler = Compiler(real_compiler("CXX") if is_wrapper else command)
        for flag in flags:
            if flag == "-static" or flag.startswith(("-fsanitize=", "-fno-sanitize=")):
                raise Problem(f"{flag} cannot be used: the checker takes the sanitizer's place, "
                              "as a shared library")

    def compile(self, source: Path, output: Path) -> None:
        is_c = source.suffix == ".c"
        language = ["-x", "c"] if is_c else ["-std=gnu++20"]
        flags = [flag for flag in self.flags if not flag.endswith(LIBRARY_SUFFIXES)
                 and not (flag.startswith("-std=") and ("++" in flag) == is_c)]
        headers = ROOT / "kernel" if (ROOT / "kernel").exists() else ROOT.parents[1] / "include"
        self.compiler.compile([*language, *self.compiler.checker_flags, "-pthread", *flags,
                               f"-I{headers}"], os.path.abspath(source), output)

    def build(self, sources: list[Path], program: Path) -> None:
        for source in sources:
            if not source.is_file():
                raise Problem(f"there is no file '{source}'")
            if source.suffix not in SOURCE_SUFFIXES:
                raise Problem(f"'{source}' is not a C or C++ source ({' '.join(SOURCE_SUFFIXES)}); "
                              "flags and libraries go after --")
        objects = [program.with_name(f"{index}.o") for index in range(len(sources))]
        run_side_by_side([partial(self.compile, *pair) for pair in zip(sources, objects)],
                         "the program does not compile")
        runtime = link_flags(runtime_for(self.compiler, self.flags, self.cache))
        link = partial(self.compiler.run, *runtime, *objects, *self.flags, "-o", program)
        run_side_by_side([link], "the program does not link")
