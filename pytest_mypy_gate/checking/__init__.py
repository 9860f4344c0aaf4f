"""Running mypy: which release, in what process, and when an earlier answer still holds."""
