"""Rewriting references to skills, one module a file format."""

from skillmerge.rewrite.links import BrokenLink, newly_broken_links
from skillmerge.rewrite.questions import Mention, Question, mentions_in
from skillmerge.rewrite.renames import (
    MEMO_KEY,
    Reference,
    Rename,
    Renames,
    Rewritten,
    Unparsable,
    renames_in,
)
from skillmerge.rewrite.repo import find_references, restore_references, rewrite_references
from skillmerge.rewrite.unparsable import find_unparsable

__all__ = [
    "MEMO_KEY",
    "BrokenLink",
    "Mention",
    "Question",
    "Reference",
    "Rename",
    "Renames",
    "Rewritten",
    "Unparsable",
    "find_references",
    "find_unparsable",
    "mentions_in",
    "newly_broken_links",
    "renames_in",
    "restore_references",
    "rewrite_references",
]
