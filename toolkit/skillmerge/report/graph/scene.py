"""A survey as something to draw: a titled tile for each cluster, and a place for every entry."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from skillmerge.merge.proposal import Proposal
from skillmerge.merge.survey import Survey
from skillmerge.model import Cluster, Entry, Pair
from skillmerge.paths import shared_length
from skillmerge.report.graph import tiles
from skillmerge.report.graph.placement import place
from skillmerge.report.graph.tiles import Seat, Tile
from skillmerge.text import one_line, plural, printable

_NOT_IN_XML = re.compile("[\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Group:
    rank: int
    cluster: Cluster
    proposal: Proposal | None
    title: str
    status: str
    tile: Tile  # a seat for each of `cluster.members`, in order

    @property
    def heading(self) -> str:
        return f"{self.rank}   {tiles.shortened(self.title, 38)}"


@dataclass(frozen=True)
class Atlas:
    """The whole registry on one plane."""

    centres: list[tuple[int, int]]  # of each group's tile
    seats: dict[str, Seat]  # by id; an entry of several clusters has its seat in the first


def shown(text: str) -> str:
    """`text` with whatever XML forbids, or a reader could not see, spelled out."""
    return _NOT_IN_XML.sub("\ufffd", printable(text.replace("\r\n", "\n")))


def groups(survey: Survey, most: int | None = None) -> list[Group]:
    found = []
    for rank, cluster in enumerate(survey.clusters[:most], 1):
        members = [survey.registry.by_id[member] for member in cluster.members]
        proposal = survey.proposals.get(cluster.id)
        title = shown(one_line(proposal.name if proposal else _family(members)))
        tile = tiles.tile(_labels(members))
        found.append(Group(rank, cluster, proposal, title, _status(proposal), tile))
    return found


def pairs(survey: Survey) -> list[Pair]:
    """Near neighbours and the pairs inside clusters, each once, strongest first."""
    inside = (pair for cluster in survey.clusters for pair in cluster.pairs)
    unique = {(pair.a, pair.b): pair for pair in (*inside, *survey.pairs)}
    return sorted(unique.values(), key=lambda pair: (-pair.score, pair.a, pair.b))


def atlas(survey: Survey, drawn: Sequence[Group], edges: Sequence[Pair]) -> Atlas:
    """Clusters as their tiles and other entries alone, each near what it resembles."""
    gap = 2 * tiles.TILE_GAP
    sizes: list[tuple[float, float]] = [
        (tiles.TILE_WIDTH + gap, group.tile.height + gap) for group in drawn
    ]
    box_of: dict[str, int] = {}
    within: dict[str, Seat] = {}
    for box, group in reversed(list(enumerate(drawn))):
        box_of |= dict.fromkeys(group.cluster.members, box)
        within |= zip(group.cluster.members, group.tile.seats, strict=True)
    for entry in survey.registry.entries:
        if entry.id not in box_of:
            box_of[entry.id] = len(sizes)
            within[entry.id], size = tiles.alone(shown(one_line(entry.name)))
            sizes.append(size)

    links = [(box_of[pair.a], box_of[pair.b], max(pair.score, 0) ** 2) for pair in edges]
    placed = place(sizes, [link for link in links if link[0] != link[1]])
    centres = [(round(x), round(y)) for x, y in placed.tolist()]
    seats = {}
    for key, seat in within.items():
        x, y = centres[box_of[key]]
        seats[key] = Seat(x + seat.x, y + seat.y, seat.side, seat.lines)
    return Atlas(centres[: len(drawn)], seats)


def _status(proposal: Proposal | None) -> str:
    if proposal is None:
        return "keep apart"
    if proposal.blockers:
        return "blocked"
    saved = proposal.tokens_saved
    return f"saves {plural(saved, 'token')}" if saved > 0 else "ready"


def _family(members: Sequence[Entry]) -> str:
    """A title for entries that have no merged name: their prefix, or else their names."""
    names = list(dict.fromkeys(member.name for member in members))
    pieces = [re.split(r"([-_.])", name) for name in names]
    prefix = "".join(pieces[0][: shared_length(*pieces)])
    if prefix and len(names) > 1:
        return f"{prefix}*"
    return ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(members) - 1} more"


def _labels(members: Sequence[Entry]) -> list[str]:
    """Names and, where one repeats, the first folder in which its holders differ."""
    held = Counter(member.name for member in members)
    labels = []
    for member in members:
        label = member.name
        if held[label] > 1:
            shared = shared_length(*(m.id.split("/") for m in members if m.name == label))
            folders = member.id.split("/")
            label += f" ({folders[min(shared, len(folders) - 1)]})"
        labels.append(shown(one_line(label)))
    return labels
