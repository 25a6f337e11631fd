"""Finding the entries that a request needs, by meaning and by words. It may read bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from skillmerge.embed import Encoder
from skillmerge.language import sentences, spoken, terms, terms_and_pairs
from skillmerge.model import Entry, Progress
from skillmerge.search.cases import members_of
from skillmerge.search.lexical import Bm25, Scores, best_first, parts_of

# Beside a cosine. The same for every catalogue.
LISTING_WEIGHT = 0.15
BODY_WEIGHT = 0.25
BODY_CHARACTERS = 8000  # a body says what it is for near its top
PARTS_SHARE = 0.4  # of the results, at most, go to the parts of a request
PART_MEANING_WEIGHT = 0.3  # a part goes by its words; embedding each found no more


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Entry
    score: float


class Index:
    def __init__(
        self, entries: Sequence[Entry], encoder: Encoder, progress: Progress | None = None
    ) -> None:
        self._entries = entries
        self._encoder = encoder
        # A merged entry is found by any of its cases, each as sharp as it was on its own.
        facets = [(place, f) for place, e in enumerate(entries) for f in (e, *members_of(e))]
        self._starts = np.flatnonzero(np.diff([-1, *(place for place, _ in facets)]))
        listings = [f"{spoken(facet.name)}: {facet.listing}" for _, facet in facets]
        openings = [next(iter(sentences(listing)), "") for listing in listings]
        vectors = encoder.encode(listings + openings, progress)
        self._vectors = (vectors[: len(facets)] + vectors[len(facets) :]) / 2
        self._listings = Bm25(map(terms_and_pairs, listings))
        self._bodies = Bm25(
            terms(f"{listing} {' '.join(facet.former_names)} {facet.content[:BODY_CHARACTERS]}")
            for listing, (_, facet) in zip(listings, facets, strict=True)
        )

    def search(self, request: str, k: int) -> list[Hit]:
        """The `k` best entries: those for the whole request first, then those for its parts."""
        if not self._entries or k < 1:
            return []
        return self._hits(request, self._encoder.encode_request(request), k)

    def search_all(
        self, requests: Sequence[str], k: int, progress: Progress | None = None
    ) -> list[list[Hit]]:
        """`search` for each request, with their vectors cached."""
        if not self._entries:
            return [[] for _ in requests]
        vectors = self._encoder.encode(requests, progress)
        return [self._hits(*asked, k) for asked in zip(requests, vectors, strict=True)]

    def _hits(self, request: str, vector: Scores, k: int) -> list[Hit]:
        # Not `@`: for one vector, BLAS's threads cost more than they save on a busy machine.
        meaning = np.einsum("ij,j->i", self._vectors, vector)
        whole = self._scores(request, meaning)
        ranked = best_first(whole, k)
        parts, spare = parts_of(request), int(k * PARTS_SHARE)
        for_parts = (
            best_first(self._scores(part, PART_MEANING_WEIGHT * meaning), spare // len(parts))
            for part in parts
        )
        places = dict.fromkeys(chain(ranked[: k - spare], *zip(*for_parts, strict=True), ranked))
        return [Hit(self._entries[place], float(whole[place])) for place in places][:k]

    def _scores(self, text: str, meaning: Scores) -> Scores:
        listings = self._listings.scores(terms_and_pairs(text))
        scores = (
            meaning + LISTING_WEIGHT * listings + BODY_WEIGHT * self._bodies.scores(terms(text))
        )
        best: Scores = np.maximum.reduceat(scores, self._starts)
        return best
