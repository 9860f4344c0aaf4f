"""The code that runs inside mypy's process. Nothing else in the package imports mypy."""
