"""Which lines two texts share, in time near their length. difflib's grows with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_MOST_EDITS = 400  # between two anchors; past it, the stretch is shown as replaced whole


class Edit(NamedTuple):
    """`old[old_start:old_end]` becomes `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def line_edits(old: Sequence[bytes], new: Sequence[bytes]) -> list[Edit]:
    edits = []
    for i, old_end, j, new_end in _gaps(_anchors(old, new), len(old), len(new)):
        kept = _shared(old[i:old_end], new[j:new_end])
        edits += [
            Edit(i + a, i + b, j + c, j + d) for a, b, c, d in _gaps(kept, old_end - i, new_end - j)
        ]
    return edits


def _gaps(shared: list[tuple[int, int]], old_size: int, new_size: int) -> Iterator[Edit]:
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *shared, (old_size, new_size)]):
        if next_i > i + 1 or next_j > j + 1:
            yield Edit(i + 1, next_i, j + 1, next_j)


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that each text has once: patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    tops: list[int] = []
    below = {}
    for _, j in pairs:
        pile = bisect_left(tops, j)
        below[j] = tops[pile - 1] if pile else -1
        tops[pile : pile + 1] = [j]
    run = set()
    j = tops[-1] if tops else -1
    while j >= 0:
        run.add(j)
        j = below[j]
    return [pair for pair in pairs if pair[1] in run]


def _shared(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Lines that one side lacks cannot be kept, and leaving them out spares most of the search."""
    both = set(old) & set(new)
    rows, columns = ([i for i, line in enumerate(side) if line in both] for side in (old, new))
    kept = _myers([old[i] for i in rows], [new[j] for j in columns])
    return [(rows[i], columns[j]) for i, j in kept]


def _myers(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The lines that a shortest edit script keeps."""
    paths: dict[int, _Path] = {1: _Path(0, 0, 0, None)}
    for edits in range(_MOST_EDITS):
        for diagonal in range(-edits, edits + 1, 2):
            inserts = diagonal == -edits or (
                diagonal != edits and paths[diagonal - 1].end < paths[diagonal + 1].end
            )
            parent = paths[diagonal + 1 if inserts else diagonal - 1]
            start = end = parent.end + (not inserts)
            while end < len(old) and end - diagonal < len(new) and old[end] == new[end - diagonal]:
                end += 1
            paths[diagonal] = _Path(start, end, diagonal, parent)
            if end >= len(old) and end - diagonal >= len(new):
                return sorted(_kept(paths[diagonal]))
    return []


class _Path(NamedTuple):
    """An edit script that ends by keeping `old[start:end]`."""

    start: int
    end: int
    diagonal: int
    parent: "_Path | None"


def _kept(path: _Path | None) -> Iterator[tuple[int, int]]:
    while path:
        yield from ((i, i - path.diagonal) for i in range(path.start, path.end))
        path = path.parent
