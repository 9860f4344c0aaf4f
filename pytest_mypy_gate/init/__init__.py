"""`mypy-gate init`: choosing settings that work for a project, and recording its first baseline."""
