"""The four ways in which two entries can be alike."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from skillmerge.detect.profiles import Profile
from skillmerge.detect.rows import Floats, Indices, Rows, snapped
from skillmerge.detect.terms import IMAGINED_TEXTS, grams, stems, weigh
from skillmerge.embed import Encoder
from skillmerge.model import Progress

# Of meaning, wording, name and content, in the fused similarity.
WEIGHTS = (0.12, 0.10, 0.17, 0.61)
# The content signal counts the name and description this often, so an empty body still has one.
_HEADING_REPEATS = 3
# The rest of a description costs time to embed and finds nothing that its wording does not.
_EMBEDDED_CHARACTERS = 220


@dataclass(frozen=True)
class Signals:
    """A unit row for each entry in each signal."""

    meaning: Floats  # the description's embedding
    lexical: tuple[Rows, ...]  # wording, name and content

    def __len__(self) -> int:
        return len(self.meaning)

    def __getitem__(self, chosen: Indices) -> "Signals":
        return Signals(self.meaning[chosen], tuple(rows[chosen] for rows in self.lexical))


def measure(profiles: Sequence[Profile], encoder: Encoder, progress: Progress | None) -> Signals:
    with ThreadPoolExecutor(1) as pool:
        lexical = pool.submit(_lexical, profiles)
        vectors = encoder.encode([p.scope[:_EMBEDDED_CHARACTERS] for p in profiles], progress)
        return Signals(_centred(vectors), lexical.result())


def _centred(vectors: Floats) -> Floats:
    """Less what the whole registry has in common, which a handful of entries cannot show."""
    centre = vectors.sum(axis=0, dtype=np.float64) / (len(vectors) + IMAGINED_TEXTS)
    centred = vectors - centre.astype(np.float32)
    return snapped(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def _lexical(profiles: Sequence[Profile]) -> tuple[Rows, ...]:
    headings = [f"{profile.spoken_name} {profile.scope} " for profile in profiles]
    contents = [
        heading * _HEADING_REPEATS + profile.entry.content
        for heading, profile in zip(headings, profiles, strict=True)
    ]
    return (
        weigh(headings, grams(4)),
        weigh([profile.spoken_name for profile in profiles], grams(3)),
        weigh(contents, stems),
    )
