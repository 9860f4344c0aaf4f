"""Which mypy release checks a target, and whose packages it sees."""
