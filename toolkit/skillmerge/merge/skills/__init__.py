"""Merging and splitting skills."""
