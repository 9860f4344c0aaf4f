"""What mypy's options are about. tests/launcher/test_options.py classifies every one of them."""

from __future__ import annotations

from typing import Iterable, Iterator

# The flags that the next word belongs to, besides those that end in `-report`.
FLAGS_WITH_VALUES = frozenset(
    [
        *("--always-false", "--always-true", "--cache-dir", "--command", "--config-file"),
        *("--custom-typeshed-dir", "--custom-typing-module", "--deprecated-calls-exclude"),
        *("--disable-error-code", "--enable-error-code", "--enable-incomplete-feature"),
        *("--exclude", "--find-occurrences", "--follow-imports", "--junit-format", "--junit-xml"),
        *("--line-checking-stats", "--module", "--num-workers", "--output", "--package"),
        *("--package-root", "--platform", "--python-executable", "--python-version"),
        *("--quickstart-file", "--soft-error-limit", "--sqlite-num-shards", "--timing-stats"),
        *("--untyped-calls-exclude", "-O", "-a", "-c", "-m", "-n", "-p"),
    ]
)

# These decide only where files are found.
ABOUT_PLACES = frozenset(
    [
        *("files", "packages", "modules", "build_type", "exclude", "exclude_gitignore"),
        *("mypy_path", "python_executable", "custom_typeshed_dir", "abs_custom_typeshed_dir"),
        *("cache_dir", "config_file", "unused_configs"),
    ]
)

# The launcher sets these, since other values would change or cut mypy's output, write files or
# weaken the cache.
FORCED = {
    "output": "json",
    "pretty": False,
    "show_error_context": False,
    "show_absolute_path": False,
    "show_column_numbers": True,
    "show_error_end": False,
    "show_error_code_links": False,
    "hide_error_codes": False,
    "many_errors_threshold": -1,
    "verbosity": 0,
    "pdb": False,
    "show_traceback": True,
    "incremental": True,
    "semantic_analysis_only": False,
    "skip_version_check": False,
    "skip_cache_mtime_checks": False,
    "cache_fine_grained": False,
    "sqlite_cache": False,  # single files can be shared between caches by hard links
    "bazel": False,
    "quickstart_file": None,
    "report_dirs": {},
}

# No verdict depends on what a config says of these. The version and platform are the target's.
WITHOUT_EFFECT = frozenset(
    [
        *FORCED,
        *("python_version", "platform", "cache_dir", "config_file", "color_output"),
        *("error_summary", "show_error_codes", "warn_unused_configs", "fixed_format_cache"),
    ]
)

# The error codes that a switch brings. One that is not listed, such as check_untyped_defs, can
# bring errors of any code.
CODES_OF_SWITCHES = {
    "disallow_any_explicit": ("explicit-any", "misc"),
    "disallow_any_generics": ("type-arg",),
    "disallow_any_unimported": ("no-any-unimported",),
    "disallow_incomplete_defs": ("no-untyped-def",),
    "disallow_subclassing_any": ("misc",),
    "disallow_untyped_calls": ("no-untyped-call",),
    "disallow_untyped_decorators": ("untyped-decorator",),
    "disallow_untyped_defs": ("no-untyped-def",),
    "ignore_missing_imports": ("import-not-found", "import-untyped"),
    "implicit_reexport": ("attr-defined",),
    "no_implicit_reexport": ("attr-defined",),
    "strict_equality": ("comparison-overlap",),
    "strict_equality_for_none": ("comparison-overlap",),
    "warn_redundant_casts": ("redundant-cast",),
    "warn_return_any": ("no-any-return",),
    "warn_unreachable": ("unreachable",),
    "warn_unused_ignores": ("unused-ignore",),
    "strict": (
        *("type-arg", "no-untyped-def", "no-untyped-call", "untyped-decorator", "no-any-return"),
        *("comparison-overlap", "redundant-cast", "unused-ignore"),
    ),
}


def grouped(words: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Split a mypy command line into flags, each with its values, and ("", path) for each path."""
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        # mypy takes any start of a long flag, as long as no other has it.
        meant = [other for other in FLAGS_WITH_VALUES if other.startswith(flag)]
        if len(meant) == 1 and len(flag) > len("--co"):
            flag = meant[0]
        if word == "--":
            yield from (("", path) for path in remaining)
        elif not word.startswith("-"):
            yield ("", word)
        elif word == "--shadow-file":
            yield (word, next(remaining, ""), next(remaining, ""))
        elif equals and word.startswith("--"):
            yield (flag, value)
        elif flag in FLAGS_WITH_VALUES or flag.endswith("-report"):
            yield (flag, next(remaining, ""))
        elif word[:2] in FLAGS_WITH_VALUES:  # as in -Ojson
            yield (word[:2], word[2:])
        else:
            yield (word,)
