"""Finding collisions, and proposing a merge for each cluster that is worth one."""

from skillmerge.api.loading import RegistryLike, load
from skillmerge.detect import find_collisions
from skillmerge.embed import load_encoder
from skillmerge.merge.survey import Survey, take_survey
from skillmerge.model import Detection, Progress
from skillmerge.registry.baseline import dismissed_pairs

__all__ = ["Survey", "collisions", "detect"]


def collisions(registry: RegistryLike = ".", *, progress: Progress | None = None) -> Detection:
    """The nearest pairs and the clusters. Dismissed pairs never share a cluster."""
    registry = load(registry)
    encoder = load_encoder(registry.settings.model or None)
    dismissed = dismissed_pairs(registry)
    return find_collisions(registry.entries, encoder, registry.settings.detect, dismissed, progress)


def detect(registry: RegistryLike = ".", *, progress: Progress | None = None) -> Survey:
    """The clusters, with each proposed merge's name, owners, savings and blockers."""
    registry = load(registry)
    return take_survey(registry, collisions(registry, progress=progress))
