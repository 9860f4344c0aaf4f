"""What the gate asks of one mypy subprocess."""

from __future__ import annotations

from typing import NamedTuple


class Job(NamedTuple):
    version: str
    release: str
    home: str | None  # of a provisioned mypy
    config_file: str
    args: list[str]
    paths: list[str]
    interpreter: str | None  # whose packages mypy sees, if not our own
    redirect: list[str]  # a checkout, and the copy whose sources stand in for it
    # The rest varies between attempts at the same question.
    result: str = ""
    mypy_cache: str = ""
    untyped: dict[str, str] = {}  # noqa: RUF012  (package -> its unreadable file)
    salts: dict[str, str] = {}  # noqa: RUF012  (see Tracker)
