"""Finding the files that hold any of many names, in one pass over their bytes."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_TEXT_SUFFIXES = (".md", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".py", ".txt", ".csv")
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


def searchable(path: str, data: bytes) -> bytes:
    """The bytes to look for names in: none for a binary file."""
    if data.startswith(_UTF16_MARKS):
        return data.replace(b"\0", b"")
    return b"" if b"\0" in data[:8000] and not path.lower().endswith(_TEXT_SUFFIXES) else data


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
        text, found = as_text(data), []
        offset = start = 0
        for index, first, _ in sorted(matches, key=lambda match: (match[1], -match[2])):
            start, offset = start + len(as_text(data[offset:first])), first
            spelling, name = self._spellings[index]
            end = start + len(spelling)
            if not _is_whole(text, start, end):
                continue
            if name not in self._in_paths_only or touches_slash(text, start, end):
                found.append(Hit(start, end, name))
        return found


def whole_names(text: str, name: str) -> Iterator[int]:
    starts = (found.start() for found in re.finditer(re.escape(name), text))
    return (start for start in starts if _is_whole(text, start, start + len(name)))


def _is_whole(text: str, start: int, end: int) -> bool:
    """A hyphen is no boundary, since many names are part of another."""
    joined_before = start and _NAME_CHARACTER.match(text, start - 1)
    return not (joined_before or _NAME_CHARACTER.match(text, end))
