"""What `detect` found, with the merge that it proposes for each cluster."""

from collections.abc import Mapping
from dataclasses import dataclass

from skillmerge.merge.proposal import Proposal
from skillmerge.model import Cluster, Detection, Pair
from skillmerge.registry import Registry


@dataclass(frozen=True)
class Survey:
    registry: Registry
    detection: Detection
    proposals: Mapping[str, Proposal]  # by cluster id; duplicate and variant clusters only

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return self.detection.clusters

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.detection.pairs
