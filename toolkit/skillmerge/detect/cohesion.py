"""HDBSCAN's leaves, held to a floor of cohesion and a size that a person would review."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product

from skillmerge.detect.density import Link

Group = tuple[int, ...]


def refine(
    leaves: Iterable[list[int]], affinity: Mapping[Link, float], floor: float, max_size: int
) -> list[Group]:
    """Split each leaf where it is loose, then join the pieces that belong to one family.

    Two points with no affinity never share a group.
    """
    leaf_of = {point: number for number, leaf in enumerate(leaves) for point in leaf}
    strong = [link for link, value in affinity.items() if value >= floor]
    groups: dict[int, Group] = {point: (point,) for link in strong for point in link}
    inside = [(a, b) for a, b in strong if leaf_of.get(a, -1) == leaf_of.get(b)]
    for links in (inside, strong):
        _join(groups, links, affinity, floor, max_size)
    return sorted({group for group in groups.values() if len(group) > 1})


def unite(
    groups: Iterable[Group], affinity: Mapping[Link, float], floor: float, max_size: int
) -> list[Group]:
    """Join whole groups whose members' affinity across averages `floor`."""
    group_of = {point: group for group in groups for point in group}
    links = [(a, b) for a, b in affinity if a in group_of and b in group_of]
    _join(group_of, links, affinity, floor, max_size)
    return sorted(set(group_of.values()))


def _join(
    groups: dict[int, Group],
    links: list[Link],
    affinity: Mapping[Link, float],
    floor: float,
    max_size: int,
) -> None:
    """Average linkage along `links`. `groups` gives each point's group, and is updated."""
    linked = defaultdict(list)
    for a, b in links:
        linked[a].append(b)
        linked[b].append(a)
    offers: list[tuple[float, Group, Group]] = []

    def offer(one: Group, other: Group) -> None:
        if one != other and len(one) + len(other) <= max_size:
            across = [affinity.get((min(pair), max(pair))) for pair in product(one, other)]
            if None not in across and (mean := sum(filter(None, across)) / len(across)) >= floor:
                heapq.heappush(offers, (-mean, one, other))

    for one, other in {(groups[a], groups[b]) for a, b in links}:
        offer(one, other)
    while offers:
        _, one, other = heapq.heappop(offers)
        if groups[one[0]] == one and groups[other[0]] == other:
            joined = tuple(sorted(one + other))
            groups.update(dict.fromkeys(joined, joined))
            for beside in {groups[point] for member in joined for point in linked[member]}:
                offer(joined, beside)
