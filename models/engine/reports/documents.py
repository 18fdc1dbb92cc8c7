# SPDX-License-Identifier: MIT
"""The four forms of the evidence."""

import json
from pathlib import Path

from . import html_report, summaries
from .entries import Check


def write_documents(checks: list[Check], digest: str, folder: Path) -> str:
    """Returns a line that says where they are."""
    documents = {"json": json.dumps(checks, indent=1) + "\n",
                 "xml": summaries.junit(checks, digest),
                 "md": summaries.markdown(checks, digest),
                 "html": html_report.page(checks, digest)}
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, document in documents.items():
        (folder / f"evidence.{suffix}").write_text(document, encoding="utf-8")
    return f"Evidence: {folder}/evidence.{{{','.join(documents)}}}"
