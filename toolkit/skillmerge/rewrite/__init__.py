"""Rewriting references to skills, one module a file format."""

from skillmerge.rewrite.links import BrokenLink, newly_broken_links
from skillmerge.rewrite.renames import Mention, Reference, Rename, Renames, Rewritten, Unparsable
from skillmerge.rewrite.repo import find_references, restore_references, rewrite_references
from skillmerge.rewrite.unparsable import find_unparsable

__all__ = [
    "BrokenLink",
    "Mention",
    "Reference",
    "Rename",
    "Renames",
    "Rewritten",
    "Unparsable",
    "find_references",
    "find_unparsable",
    "newly_broken_links",
    "restore_references",
    "rewrite_references",
]
