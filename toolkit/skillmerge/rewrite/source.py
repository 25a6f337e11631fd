"""One file while it is rewritten: its text, where it moves, and what has been decided so far."""

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate

from skillmerge.paths import ancestors, is_within
from skillmerge.registry.merged import INLINE_HEAD
from skillmerge.rewrite.moves import Moves, is_inline
from skillmerge.rewrite.renames import Mention, Reference, Rename
from skillmerge.rewrite.scan import Hit
from skillmerge.text import plural

Span = tuple[int, int]

SAME_NAME = "another skill of this name is as near"
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?/|__tests__/|test_[^/]*$)|[._](?:test|spec)\.\w+$")


class Source:
    """Each stretch of text is settled once, by the first reader that understands it."""

    def __init__(
        self, moves: Moves, path: str, text: str, hits: list[Hit], home: Rename | None
    ) -> None:
        self.moves = moves
        self.path = path
        self.text = text
        self.hits = hits
        self.home = home  # the rename that moves this file
        self.is_code = False  # relative paths in code start from wherever it is run
        self.edits: list[tuple[int, int, str, str]] = []  # start, end, new text, skill's name
        self.left: list[tuple[int, str, str]] = []  # position, skill's name, reason
        self.core: set[str] = set()  # the old folders of the skills that it lists as core
        self._settled = bytearray(len(text) + 1)
        # An inline case's frontmatter is stored apart, but was written as part of SKILL.md.
        stored_head = home and moves.restoring and path == f"{home.old_folder}/{INLINE_HEAD}"
        place = home.old_file if home and stored_head and is_inline(home) else path
        self.is_main = bool(home and place == home.old_file)
        self.folder = posixpath.dirname(place)
        self.new_folder = posixpath.dirname(moves.moved(place, home)) if home else self.folder

    @property
    def leaves_its_files(self) -> bool:
        """Whether this is a SKILL.md that changes level against its bundled files."""
        return bool(self.home and self.is_main and is_inline(self.home))

    @property
    def is_test(self) -> bool:
        """Whether this is a test's code, whose strings often describe made-up files."""
        return self.is_code and not self.home and bool(_TEST_CODE.search(self.path))

    def is_fellow(self, rename: Rename) -> bool:
        """Whether this file is, or will be, in the same merged skill as `rename`."""
        if not rename.case or self.moves.restoring:
            return False
        if self.home:
            return self.home.new_root == rename.new_root
        return is_within(self.path, rename.new_root)

    def is_own(self, rename: Rename) -> bool:
        if self.home or rename not in self.moves.done:
            return rename == self.home
        return self.folder == rename.new_root or rename.new_folder in ancestors(self.path)

    def meant(self, hit: Hit, plugin: str = "") -> list[Rename]:
        """The renames that a name here stands for. If there are none, the hit is settled."""
        renames = self.moves.meant(hit.name, self.path, plugin=plugin)
        if renames is None:
            self.leave(hit.start, hit.end, SAME_NAME)
        elif renames and renames[0] in self.moves.done and self.moves.live_folders(hit.name):
            renames = []
        if not renames:
            self.settle(hit.start, hit.end)
        return renames or []

    def is_open(self, position: int) -> bool:
        return not self._settled[position]

    def open_hits(self, start: int = 0, end: int | None = None) -> list[Hit]:
        first = bisect_left(self.hits, (start,))
        last = len(self.hits) if end is None else bisect_left(self.hits, (end,))
        return [hit for hit in self.hits[first:last] if self.is_open(hit.start)]

    def settle(self, start: int, end: int) -> None:
        self._settled[start:end] = b"\1" * (end - start)

    def edit(self, start: int, end: int, new: str, name: str) -> None:
        self.settle(start, end)
        if new != self.text[start:end]:
            self.edits.append((start, end, new, name))

    def leave(self, start: int, end: int, reason: str) -> None:
        """List the names in a stretch as mentions, and edit nothing there."""
        for hit in self.open_hits(start, end):
            if self.moves.meant(hit.name, self.path) != []:
                self.note(hit.start, hit.name, reason)
        self.settle(start, end)

    def note(self, position: int, name: str, reason: str) -> None:
        self.left.append((position, name, reason))

    def summarise(self) -> None:
        """Keep one mention of each name, with the number of lines that hold it."""
        lines = Counter(mention.name for mention in self.mentions())
        first = {name: (at, why) for at, name, why in sorted(self.left, reverse=True)}
        self.left = [
            (at, name, f"{why} ({plural(lines[name], 'line')})")
            for name, (at, why) in first.items()
        ]

    def withdraw(self, start: int, end: int, reason: str) -> None:
        """Turn the edits in a stretch into mentions."""
        self.left += [(at, name, reason) for at, _, _, name in self.edits if start <= at <= end]
        self.edits = [edit for edit in self.edits if not start <= edit[0] <= end]

    def result(self, start: int = 0, end: int | None = None) -> str:
        """A stretch of the text with its edits made."""
        end = len(self.text) if end is None else end
        return spliced(self.text, [e for e in self.edits if start <= e[0] <= end], start, end)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text)

    def line_span(self, position: int) -> Span:
        """The line around a position, without its line end."""
        index = bisect_right(self._line_starts, position)
        start = self._line_starts[index - 1]
        end = self._line_starts[index] if index < len(self._line_starts) else len(self.text)
        while end > start and self.text[end - 1] in "\r\n":
            end -= 1
        return start, end

    def around(self, start: int, end: int, reach: int = 300) -> tuple[str, str]:
        """The text on the same line before and after a stretch."""
        first, last = self.line_span(start)
        return self.text[max(first, start - reach) : start], self.text[end : min(last, end + reach)]

    def line(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def mentions(self, lines_before: int = 0) -> set[Mention]:
        places = {(self.line(at) + lines_before, name, why) for at, name, why in self.left}
        return {Mention(self.path, *place) for place in places}

    def references(self) -> set[Reference]:
        return {Reference(self.path, self.line(edit[0]), edit[3]) for edit in self.edits}


def line_starts(text: str) -> list[int]:
    lines = text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
    return [0, *accumulate(len(line) + 1 for line in lines[:-1])]


def spliced(text: str, edits: list[tuple[int, int, str, str]], start: int, end: int) -> str:
    pieces = []
    for first, last, new, _ in sorted(edits):
        if first >= start:  # an edit inside an entry that is removed goes with it
            pieces += [text[start:first], new]
            start = last
    return "".join(pieces) + text[start:end]
