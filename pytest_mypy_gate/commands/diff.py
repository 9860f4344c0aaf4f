"""`diff`: say what a branch did to the known errors."""

from __future__ import annotations

import sys
from argparse import Namespace

from pytest_mypy_gate.branches.compare import with_merge_base
from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import diff, text
from pytest_mypy_gate.workflow import gate

_FORMATS = {"text": diff.as_text, "json": diff.as_json, "markdown": diff.as_markdown}


def main(args: Namespace) -> int:
    settings = shell.settings_here()
    request = shell.request_of(args, settings)._replace(baseline_at=args.ref)
    comparison = gate.run(with_merge_base, settings, request)
    if comparison.against_base.status == "incomplete":
        sys.stderr.write(text.render(comparison.against_base))
        return shell.COULD_NOT_CHECK
    sys.stdout.write(_FORMATS[args.format](comparison.against_base, comparison.base_commit))
    return 0
