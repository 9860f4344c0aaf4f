"""`mypy-gate init`: choosing settings that work for a project, and recording its first baseline."""

from pytest_mypy_gate.init.command import main

__all__ = ["main"]
