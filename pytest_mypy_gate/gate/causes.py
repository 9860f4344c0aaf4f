"""Grouping errors by the one edit that would remove them."""

from __future__ import annotations

import heapq
import re
from collections import Counter, defaultdict
from typing import Callable, Hashable, Iterator, Mapping, Sequence

from pytest_mypy_gate.findings.hashes import short_hash
from pytest_mypy_gate.gate.verdict import UNRESOLVED_IMPORT
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Cause, Report
from pytest_mypy_gate.runs import Origin, Runs

# Each kind of origin, with the title of its cause and the remedy.
_KINDS = {
    "variable": ('Variable "{name}" {has} "{type}"', ""),
    "attribute": ('Attribute "{name}" {has} "{type}"', ""),
    "parameter": ('Parameter "{name}" {has} "{type}"', ""),
    "return": ('"{name}" is declared to return "{type}"', ""),
    "field": (
        'Class attributes are inferred as "{name}"',
        "Annotate such fields with the type of their values, as with SQLAlchemy's Mapped[...].",
    ),
    "missing": ('Attribute "{name}" is used, but not declared', "Declare it in the class."),
    "signature": ('Calls disagree with the signature of "{name}"', "Give it their parameters."),
    "untyped": ('Function "{name}" has no annotations', "Annotate it."),
    "base": ('Overrides disagree with "{name}"', "Give it a signature that they all fit."),
    "undefined": ('Name "{name}" is not defined in this file', "Import or define it."),
    "package": ('Package "{name}" has no types here', ""),
    "generated": (
        "This file looks generated",
        "Generate stubs for it, or set `ignore_errors = true` for its module.",
    ),
}
_FEWEST = 2  # one error is its own cause, unless a package has no types
_SHARE_OF_A_GENERATED_FILE, _FEWEST_IN_A_GENERATED_FILE = 0.05, 5
_GENERATED_NAME = re.compile(r"_pb2(_grpc)?\.pyi?$|(^|[/_])(generated|_?gen)[/_.]")
_GENERATED_HEADING = re.compile(
    r"generated (by|from|code|file|with)|(auto|@)-?generated|do not (edit|modify)", re.I
)
_HEADING_LENGTH = 1500
_QUOTED_NAME = re.compile(r'"([\w.]+)"')
_STUBS_HINT = re.compile(r"pip install ([\w.-]+)")
_ID_LENGTH = 6


def with_causes(report: Report, runs: Runs, read: Callable[[str], str | None]) -> Report:
    """Add the causes that several new errors share, and give each of those errors its place."""
    found = group(report.new, runs, read) if report.new else []
    causes = [cause for cause in found if len(cause.errors) >= _FEWEST]
    places = {error: f"{cause.path}:{cause.line}" for cause in causes for error in cause.errors}
    new = tuple(error._replace(cause=places.get(error, "")) for error in report.new)
    return report._replace(new=new, causes=tuple(causes))


def group(errors: Sequence[Error], runs: Runs, read: Callable[[str], str | None]) -> list[Cause]:
    """Return the causes, the largest first. An error is in at most one."""
    traced = {(m.path, m.line, m.text): run.origins[m] for run in runs for m in run.origins}
    fewest = max(_FEWEST_IN_A_GENERATED_FILE, _SHARE_OF_A_GENERATED_FILE * len(errors))
    large = (path for path, n in Counter(error.path for error in errors).items() if n >= fewest)
    generated = {path for path in large if _looks_generated(path, read(path) or "")}
    candidates: dict[Hashable, dict[Error, Origin]] = defaultdict(dict)
    distance: Counter[Hashable] = Counter()  # between equals, the likelier origin wins
    for error in errors:
        origins = [*_by_message(error), *traced.get((error.path, error.line, error.message), ())]
        if error.path in generated:
            origins = [Origin("generated", error.path, 1, error.path)]
        for rank, origin in enumerate(origins):
            candidates[_key(origin)].setdefault(error, origin)
            distance[_key(origin)] += rank
    return [_cause(members) for members in _largest_first(candidates, distance)]


def _largest_first(
    candidates: Mapping[Hashable, dict[Error, Origin]], distance: Mapping[Hashable, int]
) -> Iterator[dict[Error, Origin]]:
    """Take the candidate with the most errors that are still free, again and again."""
    heap = [(-len(c), distance[key], n, c) for n, (key, c) in enumerate(candidates.items())]
    heapq.heapify(heap)
    taken: set[Error] = set()
    while heap:
        _, far, number, members = heapq.heappop(heap)
        free = {error: origin for error, origin in members.items() if error not in taken}
        if len(free) < len(members):
            heapq.heappush(heap, (-len(free), far, number, free))
        elif len(free) >= _FEWEST or any(origin.kind == "package" for origin in free.values()):
            taken.update(free)
            yield free


def _key(origin: Origin) -> Hashable:
    """Return what makes two origins one cause. Packages and fields have several places."""
    if origin.kind in ("package", "field"):
        return (origin.kind, origin.name)
    return (origin.kind, origin.path, origin.name, origin.kind != "undefined" and origin.line)


def _by_message(error: Error) -> Iterator[Origin]:
    """Yield the origin of an error about something that has no definition for mypy to know."""
    name = _QUOTED_NAME.search(error.message)
    if name and error.code in UNRESOLVED_IMPORT:
        yield Origin("package", error.path, error.line, name[1].partition(".")[0])
    elif name and error.code == "name-defined":
        yield Origin("undefined", error.path, error.line, name[1])


def _looks_generated(path: str, text: str) -> bool:
    above_the_code = re.split(r"(?m)^(?:import|from|def|class) ", text[:_HEADING_LENGTH])[0]
    return bool(_GENERATED_NAME.search(path) or _GENERATED_HEADING.search(above_the_code))


def _cause(members: Mapping[Error, Origin]) -> Cause:
    origin = Counter(members.values()).most_common(1)[0][0]
    errors = tuple(sorted(members))
    title, remedy = _KINDS[origin.kind]
    has = "is inferred as" if origin.is_inferred else "is declared as"
    if origin.kind == "package":
        remedy = _for_package(origin.name, errors)
    elif origin.needs and all(other.needs for other in members.values()):
        remedy = f'Annotate it as "{origin.needs}".'
    home = "" if origin.kind in ("package", "field") else origin.path
    is_local = origin.kind == "variable" and len({error.symbol for error in errors}) == 1
    identity = f"{origin.kind} {home} {errors[0].symbol if is_local else ''} {origin.name}"
    id = short_hash(identity, _ID_LENGTH).replace("-", "x")
    title, remedy = title.format(**origin._asdict(), has=has), remedy or _for_type(origin, errors)
    return Cause(id, origin.kind, origin.path, origin.line, title, remedy, errors)


def _for_type(origin: Origin, errors: Sequence[Error]) -> str:
    about_none = sum("None" in e.message or "Optional[" in e.message for e in errors)
    if 2 * about_none > len(errors) and re.search(r"\| None$|^Optional\[", origin.type):
        return "If it is never None where it is used, drop None from its type, or check it once."
    if origin.is_inferred:
        return "Annotate it with the type that its uses need."
    return "Change that to the type that its uses need."


def _for_package(name: str, errors: Sequence[Error]) -> str:
    stubs = next(filter(None, (_STUBS_HINT.search(error.notes) for error in errors)), None)
    if stubs:
        return f"Install {stubs[1]}."
    if any(error.code == "import-not-found" for error in errors):
        return "Install it where mypy looks, or put its folder on `mypy_path`."
    options = "`follow_untyped_imports` or `ignore_missing_imports`"
    return f"Install stubs, or set {options} for {name}.*."
