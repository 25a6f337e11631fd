"""Finding the files that hold any of many names, in one pass over their bytes."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_NAME_CHARACTER = re.compile(r"[A-Za-z0-9_\u00c0-\u024f-]")
_SLASH = re.compile(r"[/\\]")
_PLAIN_WORD = re.compile(r"[^\W_]+")


class Hit(NamedTuple):
    start: int
    end: int
    name: str


def is_one_word(name: str) -> bool:
    """Whether a name may well be an ordinary word, or an ordinary phrase."""
    return " " in name or bool(_PLAIN_WORD.fullmatch(name))


def touches_slash(text: str, start: int, end: int) -> bool:
    return bool(_SLASH.search(text, max(0, start - 1), end + 1))


def as_text(data: bytes) -> str:
    """Text that encodes back to the same bytes, its BOM and any stray bytes included."""
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def searchable(data: bytes) -> bytes:
    """The bytes to look for names in: none for a binary file."""
    if data.startswith(_UTF16_MARKS):
        return data.replace(b"\0", b"")
    return b"" if b"\0" in data[:8000] else data


class NameScanner:
    def __init__(self, names: Iterable[str], in_paths_only: Collection[str] = ()) -> None:
        from ahocorasick_rs import BytesAhoCorasick

        self._in_paths_only = in_paths_only
        spelled = {(s, name) for name in names if name for s in (name, quote(as_bytes(name)))}
        self._spellings = sorted(spelled)
        self._automaton = BytesAhoCorasick([as_bytes(s) for s, _ in self._spellings])

    def hits(self, data: bytes) -> list[Hit]:
        """Whole names, as offsets into `as_text(data)`, in order."""
        matches = self._automaton.find_matches_as_indexes(data, overlapping=True)
        if not matches:
            return []
        text = as_text(data)
        found = [
            Hit(start, start + len(spelling), name)
            for spelling, name in (self._spellings[i] for i in {match[0] for match in matches})
            for start in whole_names(text, spelling)
            if name not in self._in_paths_only or touches_slash(text, start, start + len(spelling))
        ]
        return sorted(found, key=lambda hit: (hit.start, -hit.end))


def whole_names(text: str, name: str) -> Iterator[int]:
    """Where `name` stands alone. A hyphen is no boundary: many names are part of another."""
    start = text.find(name)
    while start >= 0:
        joined_before = start and _NAME_CHARACTER.match(text, start - 1)
        if not (joined_before or _NAME_CHARACTER.match(text, start + len(name))):
            yield start
        start = text.find(name, start + 1)
