"""Nothing in the drawing covers anything else."""

import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmerge.report.graph import layout
from skillmerge.report.graph.layout import place

names = st.text("abcdefgh-_", min_size=1, max_size=64)


@pytest.mark.parametrize(("count", "links"), [(0, 0), (1, 0), (40, 100), (300, 0), (600, 2000)])
def test_no_two_boxes_overlap(count, links):
    chance = random.Random(count)
    sizes = np.array([chance.choice([(100, 70), (392, 200), (392, 900)]) for _ in range(count)])
    ties = [(*chance.sample(range(count), 2), 1 - index / links) for index in range(links)]
    centres = place(sizes, ties)
    assert len(centres) == count
    for box in range(1, count):
        room = np.abs(centres[:box] - centres[box]) - (sizes[:box] + sizes[box]) / 2
        assert (room.max(axis=1) > -1e-6).all()


def test_linked_boxes_sit_closer_than_others():
    centres = place([(100, 70)] * 400, [(box, box + 200, 1.0) for box in range(200)])
    linked = np.linalg.norm(centres[:200] - centres[200:], axis=1)
    unlinked = np.linalg.norm(centres[:200] - centres[200:][::-1], axis=1)
    assert np.median(linked) < np.median(unlinked) / 4


@given(st.lists(names, min_size=2, max_size=12))
def test_labels_keep_apart_and_inside_their_tile(labels):
    tile = layout.tile(labels)
    boxes = []
    for seat in tile.seats:
        width = layout.LETTER * max(map(len, seat.lines))
        starts = {"left": -layout.LABEL_GAP - width, "right": layout.LABEL_GAP}
        left, top = seat.x + starts.get(seat.side, -width / 2), seat.y + layout.label_top(seat)
        boxes.append((left, top, left + width, top + layout.LINE * len(seat.lines)))
    for left, top, right, bottom in boxes:
        assert max(-left, right) <= layout.TILE_WIDTH / 2
        assert layout.HEADER - tile.height / 2 <= top < bottom <= tile.height / 2
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("loki-logs", ("loki-logs",)),
        ("search_support_tickets", ("search_", "support_", "tickets")),
        ("one-long-name-with-many-more-words-in-go", ("one-long-", "name-with-", "…words-in-go")),
        ("ログを検索する技能", ("ログを検索す", "る技能")),
    ],
)
def test_a_label_breaks_at_separators_and_keeps_its_end(text, lines):
    assert layout.label_lines(text, 12) == lines
