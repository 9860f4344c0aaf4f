"""What the user asked for, on the command line or through pytest."""

from __future__ import annotations

from typing import NamedTuple


class Request(NamedTuple):
    command: str = "check"
    paths: tuple[str, ...] = ()  # from the project's root; for `update`, also PATH:LINE
    python: str | None = None  # a set of versions, as it was typed
    platform: str | None = None  # a set of platforms, as it was typed
    base: str | None = None
    baseline_at: str | None = None
    allow_revealed: bool = False
    codes: tuple[str, ...] = ()  # for `update`: accept only these
    exact: bool | None = None  # True for --exact, and False for --quick
    use_cache: bool = True
    verbose: bool = False

    @property
    def writes_baseline(self) -> bool:
        return self.command in ("update", "prune", "import")
