"""The names of distributions."""

import re


def normalised(name: str) -> str:
    """Spell the name of a package, an extra or a group as the packaging standards compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()
