"""From similarity to a collision score: how far a pair stands out from its surroundings."""

import numpy as np

from skillmerge.detect.neighbours import Neighbours
from skillmerge.detect.rows import Floats, Indices, starts_of

CROWD_SIZE = 5
# Stands in for the neighbours that a tiny registry lacks.
_USUAL_SIMILARITY = 0.15
_CROWD_DISCOUNT = 0.6
_MUTUAL_BONUS = 0.2
_ONE_SIDED_BONUS = 0.1
_SCORE_OF_TWINS = 1.25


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
