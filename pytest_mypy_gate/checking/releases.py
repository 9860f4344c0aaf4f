"""All that the gate knows about mypy's releases.

To support a newer one, run the tests with it and make it the last row of `PINS`. A row stays
for as long as it is the last to accept some target.
"""

from __future__ import annotations

from typing import NamedTuple

from packaging.version import Version

from pytest_mypy_gate import versions
from pytest_mypy_gate.checking.protocol import NewerCode, NewerOption, Quirks

OLDEST_SUPPORTED = Version("1.11")  # the first with `--output json`


class Pin(NamedTuple):
    """A tested release, which the gate installs where the installed one will not do."""

    release: str
    oldest_python: str  # pip installs this release there, so a tox matrix uses the same one


PINS = (Pin("1.14.1", "3.8"), Pin("1.19.1", "3.9"), Pin("2.5.0", "3.10"))

# Before this release, mypy checks every module that has errors again on every run.
_CACHES_ERRORS_SINCE = Version("1.19")
# Before this release, `import a` is enough for `a.b` if any other module has made mypy parse it.
_HIDES_UNIMPORTED_SUBMODULES_SINCE = Version("1.19")
# From this release on, mypy's binary cache format is stable. It loads twice as fast as JSON.
_BINARY_CACHE_SINCE = Version("1.19")
# From this release on, `num_workers` exists, and also switches to the native parser.
_WORKERS_SINCE = Version("1.20")

# Error codes and options that older releases refuse, although a config may well have them.
_NEWER_CODES = (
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
_NEWER_OPTIONS = (
    NewerOption("allow_redefinition_new"),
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


def quirks(release: Version) -> Quirks:
    return Quirks(
        forgets_errors=release < _CACHES_ERRORS_SINCE,
        sees_unimported_submodules=release < _HIDES_UNIMPORTED_SUBMODULES_SINCE,
        has_binary_cache=release >= _BINARY_CACHE_SINCE,
        has_workers=release >= _WORKERS_SINCE,
        newer_codes=_NEWER_CODES,
        newer_options=_NEWER_OPTIONS,
    )


def newest_tested(version: str, host: str = versions.CURRENT) -> Version:
    """Return the newest pinned release that accepts a target and runs on the host."""
    oldest = min(versions.minor(version), versions.minor(host))
    return max(Version(pin.release) for pin in PINS if versions.minor(pin.oldest_python) <= oldest)
