"""Names in prose: "the `old` skill" becomes "the `new` skill (x case)", and back."""

import posixpath
import re

from skillmerge.rewrite.cues import Setting, doubt, plugin_before
from skillmerge.rewrite.markup import code_span
from skillmerge.rewrite.moves import spoken_name
from skillmerge.rewrite.paths import WHICH_CASE
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.scan import Hit
from skillmerge.rewrite.source import Source

_MARKS = re.compile(r"[/$@]?(?:[\w-]+:)?$")
_CLOSERS = re.compile(r"\*{0,3}(?: [Ss]kill(?![\w'’-]))?\*{0,3}")
_CASE_LABEL = re.compile(r" \(([a-z0-9-]+) case\)")


def rewrite_names(source: Source, setting: Setting, start: int = 0, end: int | None = None) -> None:
    """Settle every name that is still open in a stretch of prose."""
    for hit in source.open_hits(start, end):
        if not source.is_open(hit.start):
            continue
        renames = source.meant(hit, plugin_before(source.text[max(0, hit.start - 80) : hit.start]))
        if not renames:
            continue
        if source.moves.restoring:
            _restore(source, hit, renames)
        elif reason := doubt(source, hit, renames[0], setting):
            if source.is_own(renames[0]) and not source.is_code:
                source.settle(hit.start, hit.end)  # its own title or subject
            source.leave(hit.start, hit.end, reason)
        else:
            rename_in_prose(source, hit, renames[0])


def rename_in_prose(source: Source, hit: Hit, rename: Rename) -> None:
    if source.is_fellow(rename) and hit.name != spoken_name(rename.old_names[0], rename.old_folder):
        source.leave(hit.start, hit.end, "one of two names that the skill goes by")
        return
    source.edit(hit.start, hit.end, rename.new_name, hit.name)
    if rename.case:
        label_at = _label_position(source, hit)
        source.edit(label_at, label_at, f" ({rename.case} case)", hit.name)


def _label_position(source: Source, hit: Hit) -> int:
    """Where a name's case is told: after its code span, its emphasis and the word "skill"."""
    before, after = source.around(hit.start, hit.end)
    marks = _MARKS.search(before[-80:])
    span = code_span(source.text, hit.start - len(marks[0] if marks else ""), hit.end)
    offset = len(span[1]) + len(span[2]) if span else 0
    if before.endswith(("'", '"', "“")) and re.match(r"['\"”] skill", after):
        offset = 1
    closers = _CLOSERS.match(after, offset)
    return hit.end + (closers.end() if closers else offset)


def _restore(source: Source, hit: Hit, renames: list[Rename]) -> None:
    label = _CASE_LABEL.match(source.text, _label_position(source, hit))
    for rename in renames:
        is_its_case = label and label[1] == posixpath.basename(rename.old_folder)
        if label and is_its_case and source.is_open(label.start()):
            source.edit(hit.start, hit.end, spoken_name(rename.new_name, rename.new_root), hit.name)
            source.edit(*label.span(), "", hit.name)
            return
    if source.home and source.home.new_name == hit.name:
        source.settle(hit.start, hit.end)
    source.leave(hit.start, hit.end, WHICH_CASE)
