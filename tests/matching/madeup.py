"""Findings without mypy: `«message»` stands before the code that has that error."""

import re
import textwrap

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.findings.locate import describe
from pytest_mypy_gate.findings.outline import Outline, Sources

_ERROR = re.compile(r"«(?:\[(?P<code>[\w-]+)\] )?(?P<text>[^»]*)»")


def project(files):
    """Return the findings and the sources of files by path, or of the text of a.py."""
    findings, texts = [], {}
    for path, marked in (files if isinstance(files, dict) else {"a.py": files}).items():
        marked = textwrap.dedent(marked)
        texts[path] = _ERROR.sub("", marked)
        outline, removed = Outline(texts[path]), 0
        for error in _ERROR.finditer(marked):
            line, column = outline.place_of(error.start() - removed)
            removed += len(error[0])
            message = Message(path, line, column, error["code"] or "misc", error["text"])
            findings.append(describe(message, outline.site(line, column)))
    return findings, Sources(texts.get, texts)
