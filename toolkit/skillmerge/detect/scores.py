"""From similarity to a collision score: how far a pair stands out from its surroundings."""

import numpy as np
from numpy.typing import NDArray

from skillmerge.detect.neighbours import Neighbours
from skillmerge.detect.rows import Floats, Indices, starts_of

CROWD_SIZE = 5
# Stands in for the neighbours that a tiny registry lacks.
_USUAL_SIMILARITY = 0.15
_CROWD_DISCOUNT = 0.6
_MUTUAL_BONUS = 0.2
_ONE_SIDED_BONUS = 0.1
_SCORE_OF_TWINS = 1.25
# Stands in for the rival that a tiny registry lacks.
_USUAL_MEANING = 0.2
# Two full bodies with little in common speak against one job; a brief body does not.
_BRIEF_BONUS = 0.15


def collision_scores(neighbours: Neighbours, size: int) -> Floats:
    """From 0 to 1. Lower where both have many close neighbours, higher where each is the
    other's closest."""
    similarity = neighbours.similarity.astype(np.float64)
    ends = np.stack([neighbours.a, neighbours.b])
    places, ranks = ranks_at_both_ends(neighbours, similarity)
    close = places < CROWD_SIZE
    excess = np.broadcast_to(similarity - _USUAL_SIMILARITY, ends.shape)
    crowd = _USUAL_SIMILARITY + np.bincount(ends[close], excess[close], size) / CROWD_SIZE
    nearness = 1 / (1 + ranks)
    scores: Floats = (
        similarity
        - _CROWD_DISCOUNT * crowd[ends].mean(axis=0)
        + _MUTUAL_BONUS * nearness.min(axis=0)
        + _ONE_SIDED_BONUS * nearness.sum(axis=0)
    )
    return (scores / _SCORE_OF_TWINS).clip(0, 1).round(4)


def kinship(neighbours: Neighbours, brief: NDArray[np.bool_]) -> Floats:
    """For two that are each other's closest, their meaning plus its lead over their best rival's.
    For any other pair, 0. `brief` marks the entries with a brief body."""
    size = len(brief)
    meaning = neighbours.parts[0].astype(np.float64)
    ends = np.stack([neighbours.a, neighbours.b])
    similarity = neighbours.similarity
    best = np.zeros(size, dtype=similarity.dtype)
    for end in ends:
        np.maximum.at(best, end, similarity)
    closest = best[ends] == similarity
    untied = np.bincount(ends[closest], minlength=size) == 1
    mutual = (closest & untied[ends]).all(axis=0)
    rival = np.full(size, _USUAL_MEANING)
    for end in ends:
        np.maximum.at(rival, end[~mutual], meaning[~mutual])
    lead = meaning - rival[ends].max(axis=0)
    return np.where(mutual, meaning + lead + _BRIEF_BONUS * brief[ends].any(axis=0), 0)


def ranks_at_both_ends(neighbours: Neighbours, values: Floats) -> tuple[Indices, Indices]:
    """Where each pair stands among the pairs of `a` (first row) and of `b`; the best is 0.

    Given twice: with ties in order of position, and with ties sharing a rank.
    """
    ends = np.concatenate([neighbours.a, neighbours.b])
    # Two quick sorts, several times faster than one stable sort.
    _, levels = np.unique(4.0 * ends - np.tile(values, 2), return_inverse=True)
    order = np.sort(levels * len(ends) + np.arange(len(ends))) % len(ends)
    places = np.empty_like(order)
    places[order] = np.arange(len(ends))
    firsts = starts_of(np.bincount(ends))[ends]
    shared = starts_of(np.bincount(levels))[levels]
    return (places - firsts).reshape(2, -1), (shared - firsts).reshape(2, -1)
