"""Where the code and the links are in a Markdown text."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from skillmerge.rewrite.source import Span, line_starts

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")

_FENCE = re.compile(r"(`{3,}|~{3,})([^\r\n]*)")
_CONTAINER = re.compile(r"[\s>*+\d.)-]+")
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_INLINE_LINK = re.compile(r"\]\([ \t]*(?!https?:|#)")
_DEFINITION = re.compile(
    r"\]:[ \t]*(?!https?:|#)(?=\S{1,2000}+[ \t]*(?:[\"'(]|\r?$))", re.MULTILINE
)
_LABEL = re.compile(r"[ >]*\[(?!\^)[^\]]+")
_ATTRIBUTE = re.compile(r"""=(?:(?<=href=)|(?<=src=))(["'])([^"'\r\n]*)\1""")
_LINK_END = re.compile(r"""\s*(?:\)|["'(])""")
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|//|[#?]|$")
_HEADING = re.compile(r"^#{1,6}[ \t].*|^\*\*[^*\n]+\*\*:?[ \t\r]*$", re.MULTILINE)
_TABLE = re.compile(r"^([^|\n]*\|.*)\n[ |:]*-[ |:-]*\r?(?:\n[^|\n]*\|.*)+", re.MULTILINE)
_LONGEST_LINK = 2000


@dataclass(frozen=True)
class Link:
    """A relative link. The span is its path, without the query or anchor in `suffix`."""

    start: int
    end: int
    path: str
    suffix: str

    def target(self, folder: str) -> str:
        return posixpath.normpath(posixpath.join(folder, self.path)).lstrip("/")


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "html_block", "reference"])


class Markup:
    """Each question is answered on demand, since most files need few or none."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _fences(self) -> list[Span]:
        fences: list[Span] = []
        opening: re.Match[str] | None = None
        for marker in _FENCE.finditer(self.text):
            indent = self.text[self._line_start(marker.start()) : marker.start()]
            if not opening and _CONTAINER.fullmatch(indent):
                return self._parsed_fences()  # in a list or a quote, where it may end unmarked
            if indent.strip() or len(indent) > 3:
                continue
            if not opening:
                opening = None if "`" in marker[2] else marker
            elif marker[1].startswith(opening[1]) and not marker[2].strip():
                fences.append((opening.start(), marker.end()))
                opening = None
        return [*fences, (opening.start(), len(self.text))] if opening else fences

    def _parsed_fences(self) -> list[Span]:
        starts = [*line_starts(self.text), len(self.text)]
        return [
            (starts[token.map[0]], starts[token.map[1]])
            for token in _block_parser().parse(self.text)
            if token.type == "fence" and token.map
        ]

    def _line_start(self, position: int) -> int:
        reach = max(0, position - _LONGEST_LINK)
        return max(reach, self.text.rfind("\n", reach, position) + 1)

    def in_fence(self, position: int) -> bool:
        index = bisect_right(self._fences, (position, len(self.text)))
        return bool(index) and position < self._fences[index - 1][1]

    def in_code(self, position: int) -> bool:
        return code_span(self.text, position, position + 1) is not None or self.in_fence(position)

    @cached_property
    def _headings(self) -> list[tuple[int, str]]:
        return [(found.start(), found[0]) for found in _HEADING.finditer(self.text)]

    def heading_above(self, position: int) -> str:
        index = bisect_right(self._headings, (position,))
        return self._headings[index - 1][1] if index else ""

    @cached_property
    def _tables(self) -> list[tuple[int, int, str]]:
        return [(*found.span(), found[1]) for found in _TABLE.finditer(self.text)]

    def table_header(self, position: int) -> str:
        """The first row of the table that holds `position` in a later row, if one does."""
        index = bisect_right(self._tables, (position,))
        return self._tables[index - 1][2] if index and position < self._tables[index - 1][1] else ""

    def links(self) -> Iterator[Link]:
        """Whatever is written as a relative link, in code or not."""
        for start, end in sorted(self._destinations()):
            written = self.text[start:end]
            if not _NOT_RELATIVE.match(written):
                path = re.split(r"[#?]", written)[0]
                plain = unquote(re.sub(r"\\([^\w.])", r"\1", path))
                yield Link(start, start + len(path), plain, written[len(path) :])

    def _destinations(self) -> Iterator[Span]:
        text = self.text
        for found in _ATTRIBUTE.finditer(text):
            yield found.span(2)
        for found in (*_INLINE_LINK.finditer(text), *_DEFINITION.finditer(text)):
            from markdown_it.helpers import parseLinkDestination

            start = found.end()
            parsed = parseLinkDestination(text, start, min(len(text), start + _LONGEST_LINK))
            if found.re is _INLINE_LINK:
                is_link = _LINK_END.match(text, parsed.pos)
            else:
                is_link = _LABEL.fullmatch(text, self._line_start(start), found.start())
            if parsed.ok and is_link:
                bracketed = text[start] == "<"
                yield start + bracketed, parsed.pos - bracketed


def code_span(text: str, start: int, end: int) -> tuple[str, str, str] | None:
    """For a stretch in a code span: the span's text before it and after it, and its backticks."""
    before = text[max(0, start - _LONGEST_LINK) : start].rpartition("\n")[2]
    after = text[end : end + _LONGEST_LINK].partition("\n")[0]
    if before.endswith("`") and re.match("`(?!`)", after):
        return "", "", "`"  # whatever a span that began on an earlier line does to the count
    if "`" in before and "`" in after:
        for span in _CODE_SPAN.finditer(f"{before}x{after}"):
            if span.start(2) <= len(before) < span.end(2):
                return before[span.start(2) :], after[: span.end(2) - len(before) - 1], span[1]
    return None
