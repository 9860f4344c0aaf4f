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


# The tested releases, which the gate installs where the installed one will not do. Each has the
# oldest Python on which pip installs it, so that a tox matrix uses the same one.
PINS = {"1.14.1": "3.8", "1.19.1": "3.9", "2.5.0": "3.10"}


class Checker(NamedTuple):
    """The mypy that checks a target."""

    release: str
    is_installed: bool = False  # or else the gate installs it
    problem: str = ""  # why it stands in for an installed mypy that accepts the target


class InstalledMypy(NamedTuple):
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
def installed() -> InstalledMypy:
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
        raise GateError(f"the mypy in {folder} is too old. Install {OLDEST_SUPPORTED} or later.")
    return InstalledMypy(release[1], f"3.{oldest[1]}" if oldest else None, folder)


# The first release that...
CACHES_ERRORS = "1.19"  # keeps the modules that have errors, in a binary cache that loads faster
HIDES_SUBMODULES = "1.19"  # does not give `a.b` after `import a` just because it parsed that
NATIVE_PARSER = "1.20"  # has that parser, and `num_workers`, which also switches to it
NEW_REDEFINITION = "2.0"  # means by allow_redefinition what was allow_redefinition_new
PARSES_TEXT = "2.2"  # lets its native parser take text in place of what is on disk
PARSES_COMMENTS = "2.4"  # lets it tell which `# mypy:` lines are comments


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


def is_before(release: str, other: str) -> bool:
    """Compare two releases, as in is_before("1.9", "1.11"). A `+dev` makes no difference."""
    one, two = (re.findall(r"\d+", text.partition("+")[0]) for text in (release, other))
    return list(map(int, one)) < list(map(int, two))


def newest_tested(version: str, host: str = versions.CURRENT) -> str:
    """Return the newest pinned release that accepts a target and runs on the host."""
    oldest = min(versions.minor(version), versions.minor(host))
    return [release for release, python in PINS.items() if versions.minor(python) <= oldest][-1]
