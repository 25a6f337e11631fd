"""Rewriting references to skills, one module a file format."""
