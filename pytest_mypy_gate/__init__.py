"""Run mypy for several Python versions and fail only on new errors."""

__version__ = "0.4.0"

pytest_plugins = ["pytest_mypy_gate.plugin"]
