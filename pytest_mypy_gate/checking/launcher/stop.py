"""The exception by which any step of the launcher gives up."""

from __future__ import annotations

from pytest_mypy_gate.checking.protocol import End, Unfinished


class Stop(Exception):
    def __init__(self, end: End, said: str = "") -> None:
        super().__init__(said)
        self.outcome = Unfinished(end, said)
