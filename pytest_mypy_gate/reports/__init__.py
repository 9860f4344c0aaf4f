"""The report of a run, and its formats. Each format is a pure function of the report."""
