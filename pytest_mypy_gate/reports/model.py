"""Everything that a run has to say."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterable

from pytest_mypy_gate import versions
from pytest_mypy_gate.verdict.merge import Error


@dataclass(frozen=True)
class TargetResult:
    version: str
    mypy: str
    cause: str = ""  # why it is incomplete
    remedy: str = ""

    @property
    def status(self) -> str:
        return "incomplete" if self.cause else "complete"


@dataclass(frozen=True)
class Change:
    """What a command did to the baseline."""

    added: tuple[Error, ...]
    removed: tuple[Error, ...]
    written: bool
    repaired: bool  # a merge conflict


@dataclass(frozen=True)
class Report:
    targets: tuple[TargetResult, ...] = ()
    new: tuple[Error, ...] = ()
    known: tuple[Error, ...] = ()
    fixed: tuple[Error, ...] = ()
    blockers: tuple[Error, ...] = ()
    problems: tuple[str, ...] = ()  # reasons for no answer that belong to no one target
    warnings: tuple[str, ...] = ()
    change: Change | None = None
    baseline: str = ""  # its name in the project; empty when comparing with a base commit
    has_baseline: bool = True
    fail_on_fixed: bool = False
    paths: tuple[str, ...] = ()
    commit: str | None = None
    prefix: str = ""  # from the top of the repository to the project, ending in a slash

    @property
    def status(self) -> str:
        if self.problems or not self.targets or any(target.cause for target in self.targets):
            return "incomplete"
        return "failed" if self.new or (self.fixed and self.fail_on_fixed) else "passed"

    @property
    def exit_status(self) -> int:
        return ("passed", "failed", "incomplete").index(self.status)

    def settled(self) -> Report:
        """Apply the two rules that look across targets."""
        report = replace(self, fixed=()) if self.status == "incomplete" else self
        # A `type: ignore` is unused only if no target needs it.
        unused: dict[tuple[str, int], list[Error]] = {}
        for error in (*self.new, *self.known):
            if error.code == "unused-ignore":
                unused.setdefault((error.path, error.line), []).append(error)

        def counts(error: Error) -> bool:
            if error.code != "unused-ignore":
                return True
            alike = (e for e in unused[error.path, error.line] if e.message == error.message)
            return {v for e in alike for v in e.versions} >= {t.version for t in self.targets}

        return replace(
            report, new=tuple(filter(counts, self.new)), known=tuple(filter(counts, self.known))
        )

    def failures(self) -> list[str]:
        """Say why there is no answer, with each cause once."""
        causes: dict[tuple[str, str], list[str]] = {}
        for target in self.targets:
            if target.cause:
                causes.setdefault((target.cause, target.remedy), []).append(target.version)
        return [
            *self.problems,
            *(
                f"Could not check Python {versions.describe(on)}: {cause}. {remedy}".rstrip()
                for (cause, remedy), on in causes.items()
            ),
        ]

    def where(self, error: Error) -> str:
        """Name an error's versions if they are not all that were checked, and else nothing."""
        checked = {target.version for target in self.targets if not target.cause}
        if set(error.versions) >= checked and len(checked) == len(self.targets):
            return ""
        releases = sorted({t.mypy for t in self.targets if t.version in error.versions})
        only = " only" if len(checked) == len(self.targets) else ""
        return f"{versions.describe(error.versions)}{only}, mypy {' and '.join(releases)}"

    def summary(self) -> str:
        on = f"Python {versions.describe(target.version for target in self.targets)}"
        on += f", in {', '.join(self.paths)}" if self.paths else ""
        counts = [count(self.new, "new error") if self.new else "No new errors"]
        counts += [f"{len(self.known)} known"] if self.known else []
        counts += [f"{len(self.fixed)} fixed"] if self.fixed else []
        if self.status != "incomplete":
            return f"{', '.join(counts)} ({on})"
        missing = versions.describe(target.version for target in self.targets if target.cause)
        so_far = f"; {count(self.new, 'new error')} on the other versions" if self.new else ""
        return "Incomplete: no answer" + (f" for Python {missing}" if missing else "") + so_far

    def next_steps(self) -> list[str]:
        steps = []
        if self.new and self.status == "failed" and not self.has_baseline:
            steps.append(
                f"There is no baseline yet. Run `mypy-gate update` (or `pytest --mypy-gate-update`)"
                f" to record today's errors in {self.baseline}."
            )
        if self.fixed and self.baseline:
            steps.append(
                f"Run `mypy-gate prune` to drop the {count(self.fixed, 'fixed error')}"
                f" from {self.baseline}{' (fail_on_fixed is set)' * self.fail_on_fixed}."
            )
        return steps


def count(items: Iterable[object], noun: str) -> str:
    number = sum(1 for _ in items)
    return f"{number} {noun}{'s' * (number != 1)}"
