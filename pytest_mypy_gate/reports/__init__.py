"""The Report: all that a run has to say. Each format beside it is a pure function of it."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from pytest_mypy_gate.matching.merge import Error, TargetResult
from pytest_mypy_gate.util import abridged, count, targets, versions
from pytest_mypy_gate.util.targets import Target

_EXIT_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}


class Change(NamedTuple):
    """The edits that a command made to the baseline."""

    added: tuple[Error, ...]
    removed: tuple[Error, ...]  # those with a reason were unchecked, and the others fixed
    written: bool
    is_first: bool  # there was no baseline
    repaired: bool  # a merge conflict
    moved: int
    reworded: int
    converted: bool  # to the current format


class Cause(NamedTuple):
    """The one edit that would remove some errors."""

    id: str  # stays the same while lines move
    kind: str
    path: str
    line: int
    title: str
    remedy: str
    errors: tuple[Error, ...]


class Report(NamedTuple):
    results: tuple[TargetResult, ...] = ()
    new: tuple[Error, ...] = ()
    known: tuple[Error, ...] = ()
    fixed: tuple[Error, ...] = ()
    unchecked: tuple[Error, ...] = ()
    blockers: tuple[Error, ...] = ()
    causes: tuple[Cause, ...] = ()  # of several new errors each, the largest first
    exact: bool = True  # false if the verdict rests on modules that an earlier run checked
    problems: tuple[str, ...] = ()  # reasons for no answer that belong to no one target
    warnings: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()  # next steps that the errors alone do not tell
    doubts_environment: bool = False  # errors may be gone only since the packages differ
    allows_new: bool = False  # the new errors pass, under --allow-revealed
    changed_settings: tuple[str, ...] = ()  # since the merge base, or the baseline
    change: Change | None = None
    baseline: str = ""  # its name in the project; empty when comparing with a base commit
    has_baseline: bool = True
    fail_on_fixed: bool = False
    paths: tuple[str, ...] = ()
    not_found: tuple[str, ...] = ()  # the top-level modules that mypy could not find
    commit: str | None = None
    prefix: str = ""  # from the top of the repository to the project, ending in a slash

    @property
    def status(self) -> str:
        if self.problems or not self.results or self.unanswered:
            return "incomplete"
        fails = (self.new and not self.allows_new) or (self.fixed and self.fail_on_fixed)
        return "failed" if fails else "passed"

    @property
    def severity(self) -> str:
        """The severity of a new error: a warning if --allow-revealed lets it pass."""
        return "warning" if self.allows_new else "error"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    @property
    def targets(self) -> list[Target]:
        return [result.target for result in self.results]

    @property
    def unanswered(self) -> list[Target]:
        return [result.target for result in self.results if result.cause]

    @property
    def has_several_platforms(self) -> bool:
        return len(targets.platforms_of(self.targets)) > 1

    def describe(self, some: Iterable[Target]) -> str:
        return f"Python {targets.describe(some, among=self.targets)}"

    def failures(self) -> list[str]:
        """Say why there is no answer, with each cause once."""
        causes: dict[tuple[str, str], list[Target]] = {}
        for result in self.results:
            if result.cause:
                causes.setdefault((result.cause, result.remedy), []).append(result.target)
        return [
            *self.problems,
            *(
                f"Could not check {self.describe(on)}: {cause}. {remedy}".rstrip()
                for (cause, remedy), on in causes.items()
            ),
        ]

    def omissions(self) -> list[str]:
        """Say which entries are unchecked, with each reason once."""
        reasons: dict[str, list[Error]] = {}
        for error in self.unchecked:
            reasons.setdefault(error.reason, []).append(error)
        return [
            f"Unchecked: {count(len(errors), 'error')} in"
            f" {abridged(sorted({error.path for error in errors}))}, because {reason}."
            for reason, errors in reasons.items()
        ]

    def subset(self, error: Error) -> str:
        """Name an error's targets by what sets them apart, or not at all if they are all."""
        if set(error.targets) >= set(self.targets):
            return ""
        its_versions = targets.versions_of(error.targets)
        its_platforms = targets.platforms_of(error.targets)
        if set(error.targets) == {t for t in self.targets if t.version in its_versions}:
            return versions.describe(its_versions)
        if set(error.targets) == {t for t in self.targets if t.platform in its_platforms}:
            return ", ".join(its_platforms)
        return targets.describe(error.targets, among=self.targets)

    def where(self, error: Error) -> str:
        """Name an error's targets and their mypy releases, if it is not on all."""
        subset = self.subset(error)
        if not subset:
            return ""
        releases = sorted({r.mypy for r in self.results if r.target in error.targets})
        only = "" if self.unanswered else " only"
        return f"{subset}{only}, mypy {' and '.join(releases)}"

    def summary(self) -> str:
        if self.status == "incomplete":
            missing = f" for {self.describe(self.unanswered)}" if self.unanswered else ""
            others = "targets" if self.has_several_platforms else "versions"
            so_far = f"; {count(len(self.new), 'new error')} on the other {others}"
            return f"Incomplete: no answer{missing}{so_far if self.new else ''}"
        noun = "revealed error" if self.allows_new else "new error"
        counts = [count(len(self.new), noun) if self.new else "No new errors"]
        rest = {"known": self.known, "fixed": self.fixed, "unchecked": self.unchecked}
        counts += [f"{len(errors)} {name}" for name, errors in rest.items() if errors]
        scope = f", in {abridged(self.paths)}" if self.paths else ""
        kind = "" if self.exact else ", quick"
        on = self.describe(self.targets)
        if not self.has_several_platforms and self.targets[0].platform != targets.HOST_PLATFORM:
            on += f" on {self.targets[0].platform}"
        return f"{', '.join(counts)} ({on}{scope}{kind})"

    def next_steps(self) -> list[str]:
        steps = []
        if self.new and self.status == "failed" and not self.has_baseline:
            steps.append(
                f"There is no baseline yet. Run `mypy-gate update` (or `pytest --mypy-gate-update`)"
                f" to record today's errors in {self.baseline}."
            )
        if self.doubts_environment and (self.fixed or self.unchecked):
            steps.append(
                "Errors may be gone only because of what is installed here. Install the"
                " project's dependencies as the baseline had them, and check again."
            )
        elif self.baseline:
            steps += self._tidying_steps()
        return [*steps, *self.advice]

    def _tidying_steps(self) -> Iterator[str]:
        if self.unchecked:
            yield "Unchecked errors stay in the baseline until `mypy-gate update` drops them."
        if self.fixed:
            why = " (fail_on_fixed is set)" if self.fail_on_fixed else ""
            yield (
                f"Run `mypy-gate prune` to drop the {count(len(self.fixed), 'fixed error')}"
                f" from {self.baseline}{why}."
            )
