"""What mypy's options are about. tests/launcher/test_options.py classifies every one of them."""

from __future__ import annotations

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
