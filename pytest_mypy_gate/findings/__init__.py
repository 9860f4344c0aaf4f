"""From mypy's messages to findings: errors with a fingerprint of the code that they are in."""
