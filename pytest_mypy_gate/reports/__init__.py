"""The Report: all that a run has to say. Each format beside it is a pure function of it."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Iterable, Iterator, Mapping, NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.util import Target, abridged, count, targets, versions


class TargetResult(NamedTuple):
    target: Target
    mypy: str
    cause: str = ""  # why it is incomplete
    remedy: str = ""
    used_ignores: Mapping[str, tuple[int, ...]] = {}  # by file, where one silences an error

    @property
    def status(self) -> str:
        return "incomplete" if self.cause else "complete"


class Change(NamedTuple):
    """The edits that a command made to the baseline."""

    added: tuple[Error, ...]
    removed: tuple[Error, ...]  # those with a reason were unchecked, and the others fixed
    baseline: Baseline  # the new one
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

    def settled(self) -> Report:
        """Keep what holds for all targets together. Without every answer, nothing is fixed."""
        unused_on: dict[tuple[str, int, str], set[Target]] = defaultdict(set)
        for error in (e for e in (*self.new, *self.known) if e.code == "unused-ignore"):
            unused_on[error.path, error.line, error.message].update(error.targets)

        def counts(e: Error) -> bool:
            """An ignore is not unused if another target needs it, or may for all we know."""
            on = unused_on.get((e.path, e.line, e.message))
            rest = [result for result in self.results if result.target not in on] if on else []
            return not any(r.cause or e.line in r.used_ignores.get(e.path, ()) for r in rest)

        new, known = tuple(filter(counts, self.new)), tuple(filter(counts, self.known))
        fixed = () if self.status == "incomplete" else self.fixed
        return self._replace(new=new, known=known, fixed=fixed)

    @property
    def severity(self) -> str:
        """The severity of a new error: a warning if --allow-revealed lets it pass."""
        return "warning" if self.allows_new else "error"

    @property
    def exit_status(self) -> int:
        return {"passed": 0, "failed": 1, "incomplete": 2}[self.status]

    @property
    def targets(self) -> list[Target]:
        return [result.target for result in self.results]

    @property
    def unanswered(self) -> list[Target]:
        return [result.target for result in self.results if result.cause]

    def describe(self, some: Iterable[Target]) -> str:
        return f"Python {targets.describe(some, among=self.targets)}"

    def failures(self) -> list[str]:
        """Say why there is no answer, with each cause once."""
        causes = defaultdict(list)
        for result in (result for result in self.results if result.cause):
            causes[f"{result.cause}. {result.remedy}".rstrip()].append(result.target)
        said = (f"Could not check {self.describe(on)}: {why}" for why, on in causes.items())
        return [*self.problems, *said]

    def no_answer(self) -> str:
        """Say the same in one line, with the first place at which mypy stopped."""
        places = (f"{error.path}:{error.line}: {error.message}." for error in self.blockers[:1])
        return " ".join([*places, *self.failures()])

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

    def summary(self) -> str:
        platforms = targets.platforms_of(self.targets)
        if self.status == "incomplete":
            missing = f" for {self.describe(self.unanswered)}" if self.unanswered else ""
            others = "targets" if len(platforms) > 1 else "versions"
            so_far = f"; {count(len(self.new), 'new error')} on the other {others}"
            return f"Incomplete: no answer{missing}{so_far if self.new else ''}"
        noun = "revealed error" if self.allows_new else "new error"
        counts = [count(len(self.new), noun) if self.new else "No new errors"]
        rest = {"known": self.known, "fixed": self.fixed, "unchecked": self.unchecked}
        counts += [f"{len(errors)} {name}" for name, errors in rest.items() if errors]
        scope = f", in {abridged(self.paths)}" if self.paths else ""
        kind = "" if self.exact else ", quick"
        on = self.describe(self.targets)
        if len(platforms) == 1 and sys.platform not in platforms:
            on += f" on {platforms[0]}"
        return f"{', '.join(counts)} ({on}{scope}{kind})"

    def next_steps(self) -> Iterator[str]:
        if self.new and self.status == "failed" and not self.has_baseline:
            yield (
                f"There is no baseline yet. Run `mypy-gate update` (or `pytest --mypy-gate-update`)"
                f" to record today's errors in {self.baseline}."
            )
        if self.doubts_environment and (self.fixed or self.unchecked):
            yield (
                "Errors may be gone only because of what is installed here. Install the"
                " project's dependencies as the baseline had them, and check again."
            )
        elif self.baseline:
            if self.unchecked:
                yield "Unchecked errors stay in the baseline until `mypy-gate update` drops them."
            if self.fixed:
                fixed = count(len(self.fixed), "fixed error")
                why = " (fail_on_fixed is set)" if self.fail_on_fixed else ""
                yield f"Run `mypy-gate prune` to drop the {fixed} from {self.baseline}{why}."
        yield from self.advice
