"""Removing and repeating the entries of a list, in the list's own style."""

import re

from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.source import Source, Span

_COMMA = re.compile(r"(?:\s|#.*|//.*|/\*(?s:.*?)\*/)*+,")
_BLANK = re.compile(r"[ \t]*")
_ENTRY_OPENING = re.compile(r"[ \t]*(?:-[ \t]+)?")
_LINE_END = re.compile(r"\r\n?|\n")


def remove_entries(
    source: Source, entries: list[Span], removed: dict[int, str], node: Node
) -> None:
    """Remove entries by index. Each has the name that it stood for. Comments stay."""
    text = source.text
    kept = [index for index in range(len(entries)) if index not in removed]
    commas = [None if node.is_block else _COMMA.match(text, end) for _, end in entries]
    ends_bare = not commas[-1] and not (node.is_tuple and len(kept) == 1)
    if ends_bare and kept and (last := commas[kept[-1]]):
        source.edit(last.end() - 1, last.end(), "", removed[len(entries) - 1])
    for index, name in removed.items():
        start, end = entries[index]
        if comma := commas[index]:
            if text[end : comma.end()].strip() == "," and "\n" not in comma[0]:
                end = comma.end()
            else:
                source.edit(comma.end() - 1, comma.end(), "", name)
        source.edit(
            *_with_its_space(source, start, end, is_first=not kept or index < kept[0]), "", name
        )


def _with_its_space(source: Source, start: int, end: int, is_first: bool) -> Span:
    text = source.text
    line_start, line_end = source.line_span(start)[0], source.line_span(end)[1]
    after_space = _BLANK.match(text, end).end()  # type: ignore[union-attr]
    if not _ENTRY_OPENING.fullmatch(text, line_start, start):
        if is_first:
            return start, after_space
        while text[start - 1] in " \t":
            start -= 1
        return start, end
    if after_space < line_end:  # a comment or another entry takes its place
        return _BLANK.match(text, line_start).end(), after_space  # type: ignore[union-attr]
    previous_end = source.line_span(line_start - 1)[1] if line_start else 0
    return previous_end, line_end


def repeat_entry(source: Source, entry: Span, copies: list[str], is_block: bool, name: str) -> None:
    """Put `copies` where one entry is."""
    if len(copies) == 1:
        source.edit(*entry, copies[0], name)
        return
    line_start, line_end = source.line_span(entry[0])
    opening = source.text[line_start : entry[0]]
    line_break = _LINE_END.search(source.text, max(0, line_start - 2))
    newline = line_break[0] if line_break else "\n"
    if is_block:
        indent = re.sub(r"\S(?=.*-)", " ", opening)
        between = newline + indent
    else:
        between = (
            ", " if opening.strip() or line_end == len(source.text) else f",{newline}{opening}"
        )
    source.edit(*entry, between.join(copies), name)
