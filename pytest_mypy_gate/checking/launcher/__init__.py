"""The code that runs in the mypy subprocess. Nothing else in the package imports mypy."""
