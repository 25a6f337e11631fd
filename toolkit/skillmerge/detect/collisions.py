"""Detection from end to end: signals, neighbours, clusters, verdicts."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np

from skillmerge.config import DetectSettings
from skillmerge.detect.cells import cells_of
from skillmerge.detect.cohesion import Group, refine
from skillmerge.detect.contrast import rarity_of_stems
from skillmerge.detect.density import Link, leaves
from skillmerge.detect.evidence import explain
from skillmerge.detect.neighbours import Neighbours, nearest
from skillmerge.detect.profiles import Profile, profile_of
from skillmerge.detect.proposals import judge
from skillmerge.detect.rows import Floats
from skillmerge.detect.scores import collision_scores, kinship, ranks_at_both_ends
from skillmerge.detect.signals import measure
from skillmerge.detect.templates import stamped
from skillmerge.detect.verdict import CLOSE_MEANING, Likeness
from skillmerge.embed import Encoder
from skillmerge.model import Detection, Entry, Pair, Progress

LISTED_NEIGHBOURS = 5
SEARCHED_NEIGHBOURS = 16
# Pairs less similar than this never share a cluster, unless one is brief and their meaning close.
SIMILARITY_FLOOR = 0.15
# A related cluster has a pair that scores this much, and its parts average the second figure.
COLLIDES = 0.485
COHESION_FLOOR = 0.36


def find_collisions(
    entries: Sequence[Entry],
    encoder: Encoder,
    settings: DetectSettings,
    dismissed: Collection[frozenset[str]] = (),
    progress: Progress | None = None,
) -> Detection:
    """Rank the pairs that collide, and cluster them. `dismissed` ids never share a cluster.

    No entry is in two proposals, but a related cluster may overlap a proposal.
    """
    if len(entries) < 2:
        return Detection()
    profiles = [profile_of(entry) for entry in sorted(entries, key=lambda entry: entry.id)]
    signals = measure(profiles, encoder, progress)
    count = max(SEARCHED_NEIGHBOURS, settings.max_cluster_size)
    neighbours = nearest(signals, cells_of(signals), count, progress)
    scores = collision_scores(neighbours, len(profiles))
    links = candidates(profiles, neighbours, scores, set(dismissed))
    groups = _groups(profiles, links, settings.max_cluster_size)
    rarity = rarity_of_stems(profiles)
    clusters = [
        explain([profiles[member] for member in group], _within(group, links), one_job, rarity)
        for group, one_job in groups.items()
    ]
    return Detection(_listed_pairs(profiles, neighbours, scores), tuple(clusters))


def candidates(
    profiles: Sequence[Profile],
    neighbours: Neighbours,
    scores: Floats,
    dismissed: Collection[frozenset[str]] = (),
) -> dict[Link, Likeness]:
    """The pairs that may share a cluster."""
    brief = np.array([profile.is_brief for profile in profiles])
    similarity, kin = neighbours.similarity, kinship(neighbours, brief)
    alike = (neighbours.parts[0] >= CLOSE_MEANING) & (brief[neighbours.a] | brief[neighbours.b])
    close = np.flatnonzero((similarity >= SIMILARITY_FLOOR) | alike)
    figures = np.vstack([neighbours.parts, similarity, scores, kin]).T[close].tolist()
    from_template = stamped(profiles)
    links = {}
    for a, b, row in zip(
        neighbours.a[close].tolist(), neighbours.b[close].tolist(), figures, strict=True
    ):
        one, other = profiles[a], profiles[b]
        if from_template[a] and from_template[b] and one.name_words != other.name_words:
            continue
        if not dismissed or frozenset((one.entry.id, other.entry.id)) not in dismissed:
            links[a, b] = Likeness(*row)
    return links


def _groups(
    profiles: Sequence[Profile], links: Mapping[Link, Likeness], max_size: int
) -> dict[Group, bool]:
    """Each cluster's members, ranked, and whether they do one job."""
    scores = {link: likeness.score for link, likeness in links.items()}
    seeds = list(leaves({link: 2 - score for link, score in scores.items()}))
    proposals, doubtful = judge(profiles, links, seeds, max_size)
    proposal_of = {member: group for group in proposals for member in group}
    related = [
        group
        for group in refine(seeds, scores, COHESION_FLOOR, max_size)
        if any(
            scores[a, b] >= COLLIDES and b not in proposal_of.get(a, ())
            for a, b in combinations(group, 2)
        )
    ]
    reported = {member for group in proposals + related for member in group}
    related += [pair for pair in doubtful if reported.isdisjoint(pair)]
    related.sort(key=lambda group: -max(scores[link] for link in combinations(group, 2)))
    return dict.fromkeys(proposals, True) | dict.fromkeys(related, False)


def _within(group: Group, links: Mapping[Link, Likeness]) -> dict[Link, Likeness]:
    return {(a, b): links[group[a], group[b]] for a, b in combinations(range(len(group)), 2)}


def _listed_pairs(
    profiles: Sequence[Profile], neighbours: Neighbours, scores: Floats
) -> tuple[Pair, ...]:
    places, _ = ranks_at_both_ends(neighbours, scores)
    listed = np.flatnonzero(places.min(axis=0) < LISTED_NEIGHBOURS)
    listed = listed[np.argsort(-scores[listed], kind="stable")]
    columns = (column[listed].tolist() for column in (neighbours.a, neighbours.b, scores))
    ids = [profile.entry.id for profile in profiles]
    return tuple(Pair(ids[a], ids[b], score) for a, b, score in zip(*columns, strict=True))
