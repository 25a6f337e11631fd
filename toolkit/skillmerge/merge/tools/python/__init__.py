"""Merging tools in Python source: a new function that calls the old ones."""
