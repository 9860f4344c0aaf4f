"""Running every check for every target, and gathering what mypy found."""
