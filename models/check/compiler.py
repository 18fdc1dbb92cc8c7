# SPDX-License-Identifier: MIT
"""Compiles one source for the checker. It goes by way of assembly, to show the runtime what the
compiler's own instrumentation leaves out."""

import json
import os
import platform
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
FLAGS = json.loads((HERE / "flags.json").read_text())

# How g++ and clang frame an asm statement.
INLINE_ASSEMBLY = re.compile(
    r'^# \d+ ".*" 1\n(?:.*\n)*?# 0 "" 2\n|^\t#APP\n(?:.*\n)*?\t#NO_APP\n', re.M)
# A long nop, which runtime/supervisor/disassembly.cpp knows by its operand.
MARK = "\t.byte 0x0f, 0x1f, 0x80\n\t.long 0x61736d3{}\n"
LEFT_OUT_UPDATE = re.compile(
    r"atomicrmw (?:volatile )?(?P<how>u?max|u?min|fadd|fsub|fmax|fmin) "
    r"(?P<at>(?P<pointer>\S+) .+), "
    r"(?P<type>i8|i16|i32|i64|float|double) (?P<operand>.+) (?P<order>\w+), align \d+")
ORDERS = {"monotonic": 0, "acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}


class Problem(Exception):
    """The check cannot be made."""


def real_compiler(language: str) -> list[str]:
    """The one that the wrapper of "CC" or "CXX" runs."""
    usual = {"CC": "cc", "CXX": "c++"}[language]
    return shlex.split(os.environ.get(f"CTLPOOL_{language}") or usual)


def with_marks(assembly: str) -> str:
    def marked(statement: re.Match[str]) -> str:
        touches_memory = "(%" in statement[0] or "[" in statement[0]
        return MARK.format(1) + statement[0] + MARK.format(0) if touches_memory else statement[0]

    return INLINE_ASSEMBLY.sub(marked, assembly) if platform.machine() == "x86_64" else assembly


def with_calls(llvm: str) -> str:
    """The updates that clang does not instrument become calls, which keep their memory order."""
    declarations = set()

    def call(update: re.Match[str]) -> str:
        function = "{type} @__ctlpool_{how}_{type}".format_map(update)
        declarations.add(f"declare {function}({update['pointer']}, {update['type']}, i32)\n")
        return (f"call {function}({update['at']}, {update['type']} {update['operand']}, "
                f"i32 {ORDERS[update['order']]})")

    return LEFT_OUT_UPDATE.sub(call, llvm) + "".join(sorted(declarations))


class Compiler:
    def __init__(self, command: list[str]) -> None:
        self.command = command
        try:
            self.version = subprocess.check_output([*command, "--version"], text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Problem(f"cannot run the compiler '{shlex.join(command)}'") from error
        self.is_clang = "clang" in self.version
        own = "-Qunused-arguments" if self.is_clang else FLAGS["program_with_gcc"]
        self.checker_flags = [own, *FLAGS["program"].split(), "-isystem", str(HERE / "include")]

    def run(self, *arguments: str | Path) -> None:
        subprocess.check_call([*self.command, *arguments])

    def compile(self, flags: list[str], source: str, output: Path) -> None:
        """`flags` include the checker's. Raises CalledProcessError if the compiler fails."""
        for_code = [flag for flag in flags if flag.startswith(("-m", "-Wa,", "-Q", "--target="))
                    and flag != "-mllvm"]
        with tempfile.TemporaryDirectory(prefix="ctlpool-cc-") as scratch:
            assembly, llvm = Path(scratch, "unit.s"), Path(scratch, "unit.ll")
            self.run(*flags, "-S", source, "-o", assembly)
            text = assembly.read_text("latin-1")
            if self.is_clang and "\tlock\t" in INLINE_ASSEMBLY.sub("", text):
                self.run(*flags, "-w", "-S", "-emit-llvm", source, "-o", llvm)
                llvm.write_text(with_calls(llvm.read_text("latin-1")), "latin-1")
                self.run(*for_code, *(flag for flag in flags if flag.lower().startswith("-fpi")),
                         "-w", "-S", llvm, "-o", assembly)
                text = assembly.read_text("latin-1")
            assembly.write_text(with_marks(text), "latin-1")
            self.run(*for_code, "-gdwarf-4", "-c", assembly, "-o", output)
