#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""ctlpool-cc and ctlpool-c++: a compiler whose programs run under the checker. $CTLPOOL_CC and
$CTLPOOL_CXX are the real ones."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from building import SOURCE_SUFFIXES, cache_folder, link_flags, runtime_for
from compiler import Compiler, Problem, real_compiler

TAKES_A_WORD = {"-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-z", "-MF", "-MT",
                "-MQ", "-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter",
                "-isysroot", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm",
                "-target", "--param"}
MAKES_NO_OBJECT = {"-E", "-S", "-M", "-MM", "-fsyntax-only", "-emit-llvm", "-###"}


@dataclass
class Line:
    """A command line, less what cannot go with the checker."""
    options: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # for the linker, sources included
    sources: dict[int, list[str]] = field(default_factory=dict)  # by place in `words`: its -x
    other_inputs: int = 0
    output: str | None = None


def parse(arguments: list[str]) -> Line:
    line, language, left = Line(), "none", iter(arguments)
    for word in left:
        whole = [word, next(left, "")] if word in TAKES_A_WORD else [word]
        if word.startswith("-o"):
            line.output = "".join(whole)[2:]
        elif word.startswith("-x"):
            language = "".join(whole)[2:]
        elif word.startswith("-") and word != "-":
            line.options += whole
            line.words += whole
        elif language in ("c", "c++") or (language == "none" and word.endswith(SOURCE_SUFFIXES)):
            line.sources[len(line.words)] = ["-x", language]
            line.words.append(word)
        else:
            line.other_inputs += 1
            line.words += [word] if language == "none" else ["-x", language, word, "-x", "none"]
    return line


def dependency_flags(options: list[str], output: Path) -> list[str]:
    """The compiler would name them after the assembly."""
    if not {"-MD", "-MMD"} & set(options):
        return []
    has_target = any(option.startswith(("-MT", "-MQ")) for option in options)
    flags = [] if has_target else ["-MQ", str(output)]
    has_file = any(option.startswith("-MF") for option in options)
    return flags if has_file else [*flags, "-MF", str(output.with_suffix(".d"))]


def build(compiler: Compiler, arguments: list[str], scratch: Path) -> None:
    arguments = [word for word in arguments
                 if not word.startswith(("-fsanitize", "-fno-sanitize", "-static"))]
    line = parse(arguments)
    only_compiles = "-c" in line.options
    makes_header = any(word.endswith(("-header", ".h", ".hpp"))
                       for word in line.words if word not in line.options)
    if not line.sources and not line.other_inputs:  # such as --version
        return compiler.run(*arguments)
    if MAKES_NO_OBJECT & set(line.options) or makes_header or (only_compiles and line.other_inputs):
        return compiler.run(*arguments, *compiler.checker_flags)

    flags = [option for option in line.options if option != "-c"] + compiler.checker_flags
    for place, language in line.sources.items():
        source = line.words[place]
        named = Path(line.output or Path(source).with_suffix(".o").name)
        output = named if only_compiles else scratch / f"{place}.o"
        compiler.compile(flags + dependency_flags(flags, named) + language, source, output)
        line.words[place] = str(output)
    if only_compiles:
        return
    runtime = runtime_for(Compiler(real_compiler("CXX")), line.options, cache_folder())
    compiler.run(*([] if "-r" in line.options else link_flags(runtime)), *line.words, "-fno-lto",
                 *["-Qunused-arguments"] * compiler.is_clang, "-o", line.output or "a.out")


def main() -> int:
    name = Path(sys.argv[0]).name
    try:
        with tempfile.TemporaryDirectory(prefix="ctlpool-cc-") as scratch:
            compiler = Compiler(real_compiler("CXX" if name.endswith("++") else "CC"))
            build(compiler, sys.argv[1:], Path(scratch))
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except (Problem, OSError) as problem:
        print(f"{name}: {problem}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
