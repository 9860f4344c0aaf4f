"""What the user asked for, on the command line or through pytest."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    command: str = "check"  # or update, prune or import
    paths: tuple[str, ...] = ()  # from the project's root; for `update`, also PATH:LINE
    python: str | None = None  # a set of versions, as it was typed
    base: str | None = None
    use_cache: bool = True
    legacy_file: Path | None = None  # for `import`
    platform: str | None = None  # a set of platforms, as it was typed
    baseline_at: str | None = None
    verbose: bool = False
