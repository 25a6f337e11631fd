"""From similarity to a collision score: how far a pair stands out from its surroundings."""

import numpy as np

from skillmerge.detect.neighbours import Neighbours
from skillmerge.detect.rows import Floats, Indices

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
    ranks = ranks_at_both_ends(neighbours, similarity, share_ties=True)
    close = ranks_at_both_ends(neighbours, similarity) < CROWD_SIZE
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


def ranks_at_both_ends(neighbours: Neighbours, values: Floats, share_ties: bool = False) -> Indices:
    """Two rows: where each pair stands among the pairs of `a`, and of `b`. The best is 0."""
    ends = np.concatenate([neighbours.a, neighbours.b])
    keys = 4.0 * ends - np.tile(values, 2)
    order = np.argsort(keys, kind="stable")
    places = np.searchsorted(keys[order], keys[order]) if share_ties else np.arange(len(keys))
    ranks = np.empty(len(keys), dtype=np.intp)
    ranks[order] = places - np.searchsorted(ends[order], ends[order])
    return ranks.reshape(2, -1)
