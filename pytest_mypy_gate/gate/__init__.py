"""The gate: `check`, `update`, `prune`, `import` and `combine`."""
