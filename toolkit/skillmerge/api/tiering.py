"""Splitting a registry into core and deferred, from a log of its use."""

import os

from skillmerge.api.detecting import collisions
from skillmerge.api.guards import not_empty
from skillmerge.api.loading import RegistryLike, load
from skillmerge.model import Progress
from skillmerge.registry.baseline import dismissed_pairs
from skillmerge.report.tiers import deferred_definitions
from skillmerge.tiers.deciding import Tiering, assign_tiers, closeness
from skillmerge.tiers.usage import read_usage

__all__ = ["Tiering", "deferred_definitions", "tier"]


def tier(
    registry: RegistryLike,
    usage: str | os.PathLike[str],
    *,
    first_turn: int | None = None,
    progress: Progress | None = None,
) -> Tiering:
    """Each entry's answers and tier, and the thrashing. `usage` is JSON Lines or CSV."""
    registry = not_empty(load(registry))
    log = read_usage(registry, usage, first_turn)
    close = closeness(registry, collisions(registry, progress=progress), dismissed_pairs(registry))
    return assign_tiers(registry, log, close)
