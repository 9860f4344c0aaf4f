"""All that the gate knows about mypy's releases, and which of them checks a target.

To support a newer one, run the tests with it and make it the last row of `PINS`. A row stays
for as long as it is the last to accept some target.
"""

from __future__ import annotations

import functools
import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.util import GateError, versions

OLDEST_SUPPORTED = "1.11"  # the first with `--output json`


class Pin(NamedTuple):
    """A tested release, which the gate installs where the installed one will not do."""

    release: str
    oldest_python: str  # pip installs this release there, so a tox matrix uses the same one


PINS = (Pin("1.14.1", "3.8"), Pin("1.19.1", "3.9"), Pin("2.5.0", "3.10"))


class Checker(NamedTuple):
    """The mypy that checks a target."""

    release: str
    is_installed: bool = False  # or else the gate installs it
    problem: str = ""  # why it stands in for an installed mypy that accepts the target


class Installed(NamedTuple):
    release: str
    oldest_target: str | None  # None if it no longer tells
    folder: Path


def choose(version: str, distrust: str = "") -> Checker:
    """`distrust` says why the launcher cannot drive the installed mypy."""
    release, oldest, _ = installed()
    if distrust or oldest is None:
        reason = distrust or "it does not tell which Pythons it accepts"
        problem = f"the gate cannot rely on the installed mypy {release} ({reason})"
        return Checker(newest_tested(version), problem=problem)
    if versions.minor(version) >= versions.minor(oldest):
        return Checker(release, is_installed=True)
    return Checker(newest_tested(version))


@functools.lru_cache(None)
def installed() -> Installed:
    """Read the installed mypy's release and oldest target, without importing it."""
    spec = importlib.util.find_spec("mypy")
    if spec is None or spec.origin is None:
        raise GateError("mypy is not installed. Run `pip install mypy`.")
    folder = Path(spec.origin).parent
    files = (folder / name for name in ("version.py", "defaults.py"))
    text = "".join(file.read_text("utf-8") for file in files if file.exists())
    release = re.search(r'^__version__\b.*= "(\d+(?:\.\d+)+(?:\+dev)?)', text, re.M)
    oldest = re.search(r"^PYTHON3_VERSION_MIN\b.*?\(3, (\d+)\)", text, re.M)
    if not release or is_before(release[1], OLDEST_SUPPORTED):
        raise GateError(
            f"the mypy in {folder} is not supported. Install mypy {OLDEST_SUPPORTED} or later."
        )
    return Installed(release[1], f"3.{oldest[1]}" if oldest else None, folder)


class Quirks(NamedTuple):
    """The ways in which a mypy release differs from the newest."""

    forgets_errors: bool  # it checks every module that has errors again on every run
    sees_unimported_submodules: bool  # `import a` gives `a.b`, if any module made mypy parse that
    has_binary_cache: bool  # in a stable format, which loads twice as fast as JSON
    has_native_parser: bool  # and `num_workers`, which also switches to that parser
    parses_only_files: bool  # its native parser takes no text in place of what is on disk
    parses_comments: bool  # its native parser tells which `# mypy:` lines are comments


def quirks(release: str) -> Quirks:
    return Quirks(
        forgets_errors=is_before(release, "1.19"),
        sees_unimported_submodules=is_before(release, "1.19"),
        has_binary_cache=not is_before(release, "1.19"),
        has_native_parser=not is_before(release, "1.20"),
        parses_comments=not is_before(release, "2.4"),
        parses_only_files=is_before(release, "2.2"),
    )


class NewerCode(NamedTuple):
    name: str
    former_code: str = ""  # under which older releases report the same error, if they do
    pattern: str = ""  # found in the text of such an error


class NewerOption(NamedTuple):
    name: str
    equivalents: tuple[str, ...] | None = None  # older options to switch on; None: there are none
    takes_value: bool = False


# Error codes and options that older releases refuse, although a config may well have them.
NEWER_CODES = (
    NewerCode("deprecated"),
    NewerCode("exhaustive-match"),
    NewerCode("maybe-unrecognized-str-typeform"),
    NewerCode("performance-limit"),
    NewerCode("typeddict-readonly-mutated"),
    NewerCode("explicit-any", "misc", r'Explicit "Any" is not allowed'),
    NewerCode("metaclass", "misc", r"[Mm]etaclass"),
    NewerCode("nonetype-type", "valid-type", r"NoneType should not be used as a type"),
    NewerCode("overload-cannot-match", "misc", r"signature \d+ will never be matched"),
    NewerCode("str-unpack", "misc", r"Unpacking a string is disallowed"),
    NewerCode("untyped-decorator", "misc", r"Untyped decorator makes"),
)
NEWER_OPTIONS = (
    NewerOption("allow_redefinition_new"),  # launcher/older.py translates it where it can
    NewerOption("allow_redefinition_old", ("allow_redefinition",)),
    NewerOption("check_unreachable"),
    NewerOption("deprecated_calls_exclude", takes_value=True),
    NewerOption("follow_untyped_imports"),
    NewerOption("report_deprecated_as_note"),
    NewerOption("strict_bytes", ("disable_bytearray_promotion", "disable_memoryview_promotion")),
    NewerOption("strict_equality_for_none"),
    # The gate asks git what is ignored, and leaves that out itself.
    NewerOption("exclude_gitignore", ()),
    # These are about speed or display.
    NewerOption("disable_expression_cache", ()),
    NewerOption("fixed_format_cache", ()),
    NewerOption("native_parser", ()),
    NewerOption("num_workers", (), takes_value=True),
    NewerOption("reveal_verbose_types", ()),
    NewerOption("sqlite_num_shards", (), takes_value=True),
)


# Flags that only switch off what older releases have off anyway, each with the first to take it.
NEWER_NEGATIONS = {
    "--allow-any-unimported": "1.14",
    "--no-local-partial-types": "1.15",
    "--disallow-redefinition-new": "1.16",
    "--disallow-redefinition-old": "1.20",
}
# Values of enable_incomplete_feature that older releases refuse.
NEWER_FEATURES = ("InlineTypedDict", "TypeForm")
# From this release on, allow_redefinition means the rules that were allow_redefinition_new.
NEW_REDEFINITION_SINCE = "2.0"


def is_before(release: str, other: str) -> bool:
    """Compare two releases, as in is_before("1.9", "1.11"). A `+dev` makes no difference."""
    return _numbers(release) < _numbers(other)


def newest_tested(version: str, host: str = versions.CURRENT) -> str:
    """Return the newest pinned release that accepts a target and runs on the host."""
    oldest = min(versions.minor(version), versions.minor(host))
    return [pin.release for pin in PINS if versions.minor(pin.oldest_python) <= oldest][-1]


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release.partition("+")[0])]
