"""The drawing of one cluster: where its members sit, and how their labels are broken."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from unicodedata import east_asian_width

Side = Literal["top", "bottom", "left", "right"]

TILE_WIDTH = 360
TILE_GAP = 16
HEADER = 46  # the title and the line under it
LINE = 14  # a line of a label, set in 12px type
LETTER = 6.4  # a generous mean for that type
LABEL_GAP = 14  # from a node's centre to its label

_MARGIN = 14
_MOST_LINES = 3
_PIECE = re.compile(r"[^-_/. ]*[-_/. ]|[^-_/. ]+")


@dataclass(frozen=True, slots=True)
class Seat:
    """A node's place, from the middle of what holds it, and the label beside it."""

    x: int
    y: int
    side: Side
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Tile:
    height: int
    seats: tuple[Seat, ...]


def tile(labels: Sequence[str]) -> Tile:
    """Members on a ring, with their labels outside it so that no edge crosses one."""
    seats = _few(labels) if len(labels) <= 4 else _many(labels)
    spans = [_span(seat) for seat in seats]
    top, bottom = min(low for low, _ in spans), max(high for _, high in spans)
    middle = (top + bottom - HEADER) // 2
    centred = tuple(Seat(seat.x, seat.y - middle, seat.side, seat.lines) for seat in seats)
    return Tile(HEADER + bottom - top + 2 * _MARGIN, centred)


def alone(label: str) -> tuple[Seat, tuple[float, float]]:
    """An entry that is in no cluster, and the width and height that it needs."""
    lines = label_lines(label, 22)
    letters = max(len(line) * _letter_width(line) for line in lines)
    size = (max(letters * LETTER, 70) + 2 * _MARGIN, LINE * len(lines) + 4 * _MARGIN)
    return Seat(0, -LINE * len(lines) // 2, "bottom", lines), size


def label_lines(text: str, letters: int, most: int = _MOST_LINES) -> tuple[str, ...]:
    """`text` broken after separators. What is cut goes from the middle: names differ at the end."""
    letters //= _letter_width(text)
    lines = [""]
    for piece in _PIECE.findall(text):
        for start in range(0, len(piece), letters):
            part = piece[start : start + letters]
            if len(lines[-1]) + len(part.rstrip()) > letters:
                lines.append("")
            lines[-1] += part
    if len(lines) > most:
        lines[most - 1 :] = ["…" + "".join(lines[most - 1 :])[1 - letters :]]
    return tuple(line.strip() for line in lines)


def shortened(text: str, letters: int) -> str:
    """`text` on one line of about this many letters."""
    first, *rest = label_lines(text, letters, most=2)
    return f"{first.rstrip('-_/.,')}…" if rest else first


def _letter_width(text: str) -> int:
    wide = not text.isascii() and any(east_asian_width(letter) in "WF" for letter in text)
    return 2 if wide else 1


def _few(labels: Sequence[str]) -> list[Seat]:
    upper = {3: [0], 4: [-86, 86]}.get(len(labels), [])
    places: list[tuple[int, int, Side]] = [(x, 0, "top") for x in upper]
    places += [(x, 56, "bottom") for x in (-86, 86)]
    return [
        Seat(x, y, side, label_lines(label, 50 if x == 0 else 25))
        for label, (x, y, side) in zip(labels, places, strict=False)
    ]


def _many(labels: Sequence[str]) -> list[Seat]:
    """Two bowed columns, under one node at the top if the count is odd."""
    rows, odd = divmod(len(labels), 2)
    broken = [label_lines(label, 18, most=4) for label in labels[odd:]]
    pitch = max(40, LINE * max(map(len, broken)) + 8)
    seats = [Seat(0, 10 - pitch, "top", label_lines(labels[0], 50))] if odd else []
    for index, lines in enumerate(broken):
        row, right = divmod(index, 2)
        x = round(52 * math.sin(math.pi * (row + 0.7 + 0.7 * odd) / (rows + 0.4 + 0.7 * odd)))
        seats.append(Seat(x if right else -x, row * pitch, "right" if right else "left", lines))
    return seats


def label_top(seat: Seat) -> int:
    """Where the first line of the label starts, from the node's centre."""
    height = LINE * len(seat.lines)
    return {"top": -LABEL_GAP - height, "bottom": LABEL_GAP}.get(seat.side, -height // 2)


def _span(seat: Seat) -> tuple[int, int]:
    top = label_top(seat)
    return seat.y + min(top, -10), seat.y + max(top + LINE * len(seat.lines), 10)
