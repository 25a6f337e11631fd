"""Placing boxes on a plane: linked ones close together, and none on top of another.

Boxes are gathered into small neighbourhoods along their strongest links. Each is settled on its
own and then placed as one box, so the work is linear in the number of boxes and links.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Link = tuple[int, int, float]

_NEIGHBOURHOOD = 48
_GAP = 0.02  # between neighbourhoods, as a share of their size

_turn = np.arange(320)
_angle = _turn * np.pi * (3 - np.sqrt(5))
# The spots that a box tries, nearest first: a sunflower, wider than high as a screen is.
_SPOTS = (0.11 * _turn**0.68)[:, None] * np.column_stack([1.7 * np.cos(_angle), np.sin(_angle)])


def place(sizes: Sequence[tuple[float, float]] | Points, links: Sequence[Link]) -> Points:
    """The centre of each box. Earlier boxes sit nearer the middle; `links` come strongest first."""
    boxes = np.array(sizes, dtype=float).reshape(-1, 2)
    if len(boxes) <= _NEIGHBOURHOOD:
        return _settle(boxes, links)

    groups = _neighbourhoods(len(boxes), links)
    seat = {box: (g, i) for g, group in enumerate(groups) for i, box in enumerate(group)}
    inside: list[list[Link]] = [[] for _ in groups]
    between: dict[tuple[int, int], float] = defaultdict(float)
    for a, b, weight in links:
        (group_a, seat_a), (group_b, seat_b) = seat[a], seat[b]
        if group_a == group_b:
            inside[group_a].append((seat_a, seat_b, weight))
        else:
            between[min(group_a, group_b), max(group_a, group_b)] += weight

    centres = np.zeros_like(boxes)
    extents = []
    for group, own_links in zip(groups, inside, strict=True):
        centres[group] = _settle(boxes[group], own_links)
        extents.append((2 * np.abs(centres[group]) + boxes[group]).max(axis=0) * (1 + _GAP))
    outer = sorted(((a, b, weight) for (a, b), weight in between.items()), key=lambda e: -e[2])
    for group, centre in zip(groups, place(np.array(extents), outer), strict=True):
        centres[group] += centre
    return centres


def _neighbourhoods(count: int, links: Sequence[Link]) -> list[list[int]]:
    group_of = [[box] for box in range(count)]
    for a, b, _ in links:
        large, small = sorted((group_of[a], group_of[b]), key=len, reverse=True)
        if large is not small and len(large) + len(small) <= _NEIGHBOURHOOD:
            large += small
            for box in small:
                group_of[box] = large

    # Small leftovers share a neighbourhood, so that every round shrinks the problem.
    groups: list[list[int]] = []
    for group in {id(group): group for group in group_of}.values():
        if groups and len(groups[-1]) + len(group) <= _NEIGHBOURHOOD:
            groups[-1] += sorted(group)
        else:
            groups.append(sorted(group))
    return groups


def _settle(boxes: Points, links: Sequence[Link]) -> Points:
    """Add boxes one by one, each at the free spot nearest to those that it is linked with."""
    count = len(boxes)
    centres = np.zeros_like(boxes)
    if not count:
        return centres
    weights = np.zeros((count, count))
    for a, b, weight in links:
        weights[a, b] = weights[b, a] = weights[a, b] + weight

    spots = _SPOTS * np.sqrt(boxes.prod(axis=1).mean())
    placed = [0]
    pull = weights[0].copy()
    pull[0] = -np.inf
    while len(placed) < count:
        box = int(pull.argmax())
        taken = centres[placed]
        # Every placed box pulls a little, which keeps the whole compact.
        ties = weights[box, placed] + (0.25 * pull[box] or 1) / len(placed)
        wanted = (ties[:, None] * taken).sum(axis=0) / ties.sum()
        centres[box] = _free_spot(wanted, spots, taken, (boxes[placed] + boxes[box]) / 2)
        placed.append(box)
        pull += weights[box]
        pull[box] = -np.inf
    middle: Points = ((centres - boxes / 2).min(axis=0) + (centres + boxes / 2).max(axis=0)) / 2
    return centres - middle


def _free_spot(wanted: Points, spots: Points, taken: Points, clearance: Points) -> Points:
    while True:
        tried = np.rint(wanted + spots)
        apart = np.abs(tried[:, :1] - taken[:, 0]) >= clearance[:, 0]
        apart |= np.abs(tried[:, 1:] - taken[:, 1]) >= clearance[:, 1]
        if (free := apart.all(axis=1)).any():
            spot: Points = tried[free.argmax()]
            return spot
        spots = spots * 2
