"""Comparing the working tree with the commit that its branch started from."""
