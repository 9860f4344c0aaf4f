"""Findings against a baseline: what is new, known and fixed, and the baseline that follows."""
