"""`causes`: group the known errors by the one edit that would remove them."""

from __future__ import annotations

import sys
from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import causes
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.causes import trace

_FORMATS = {"text": causes.as_text, "json": causes.as_json, "markdown": causes.as_markdown}


def main(args: Namespace) -> int:
    settings = shell.settings_here()
    found = gate.run(trace, settings, shell.request_of(args, settings))
    sys.stdout.write(_FORMATS[args.format](found))
    return 0
