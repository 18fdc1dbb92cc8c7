# SPDX-License-Identifier: MIT
"""Reads TOML, also on Python 3.10."""

import sys
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return dict(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error


def read_tables(file: Path, name: str) -> list[Any]:
    """Of a file that is a list of [[name]] tables, and nothing else."""
    entries = read_toml(file)
    tables = entries.pop(name, [])
    if entries or not isinstance(tables, list):
        raise ValueError(f"{file}: it may hold only [[{name}]] tables")
    return tables
