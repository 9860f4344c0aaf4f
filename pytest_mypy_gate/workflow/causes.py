"""Having mypy trace the known errors to their causes."""

from __future__ import annotations

from pytest_mypy_gate.checking.mode import Mode
from pytest_mypy_gate.gate import causes
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.reports.causes import Causes
from pytest_mypy_gate.util import GateError, targets
from pytest_mypy_gate.workflow import recorded, reporting
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import judgement
from pytest_mypy_gate.workflow.selection import Selection


def trace(gate: Gate) -> Causes:
    """Check one target, the newest of those asked for, with mypy keeping all that it inferred."""
    settings = gate.settings
    baseline = recorded.read_resolved(settings)
    selection = Selection.of(gate.request, settings.root, baseline)
    planned = gate.plan(baseline.named_platforms)
    newest = targets.versions_of(planned)[-1]
    target = next(target for target in planned if target.version == newest)
    context = gate.context._replace(
        cache=gate.context.cache / "causes",
        mode=Mode(exact=True, reuses_answers=gate.request.use_cache, leaves_modules=False),
        wants_origins=True,
    )
    found = gate._replace(context=context).survey({target: planned[target]}, selection)
    report = reporting.verdict_only(gate, judgement(settings, baseline, found, selection))
    if report.unanswered:
        places = (f"{error.path}:{error.line}: {error.message}." for error in report.blockers[:1])
        raise GateError(" ".join([*places, *report.failures()]))
    origins = {
        (error.path, error.line, error.column + 1, error.text): some
        for error, some in found.runs[0].origins.items()
    }
    on_the_line = {(path, line, text): some for (path, line, _, text), some in origins.items()}
    grouped = causes.group(
        report.known,
        # An error that has no column is shown at the start of its line.
        lambda e: (
            origins.get((e.path, e.line, e.column, e.message))
            or on_the_line.get((e.path, e.line, e.message), ())
        ),
        found.sources.read,
    )
    every = merge.of_entries({other: baseline.entries_for(other) for other in planned})
    elsewhere = sum(target not in error.targets and selection.has(error.path) for error in every)
    name = targets.describe([target], among=planned)
    return Causes(tuple(grouped), len(report.known) + elsewhere, elsewhere, name)
