"""Anchors into a merged SKILL.md, which tell a split the case that a link means."""

import posixpath
import re
from functools import lru_cache

from skillmerge.registry.merged import find_section
from skillmerge.rewrite.moves import Moves, is_inline
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.scan import as_text

CASE_ANCHOR = re.compile(r"#case-[a-z0-9-]+")

_HEADING = re.compile(r"^#{1,6} +(.*\S)", re.MULTILINE)


@lru_cache(maxsize=64)
def anchors_of(moves: Moves, rename: Rename) -> set[str]:
    """The anchor of an inline case, and those of its headings as GitHub spells them."""
    case = posixpath.basename(rename.old_folder)
    text = as_text(moves.tree.read(rename.old_file)) if is_inline(rename) else ""
    section = find_section(text, case) or (0, 0)
    headings = _HEADING.findall(text, *section)
    return {
        f"case-{case}",
        *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
    }
