"""Searching by words: a request's parts, and Okapi BM25 over an inverted index."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from skillmerge.language import sentences, terms

MAX_PARTS = 4

_JOINT = re.compile(
    r";\s|,? (?:and then|and also|then|after that|as well as|plus|and),? ", re.IGNORECASE
)
_ARTICLE = re.compile(r"(?:an?|the) ", re.IGNORECASE)

Scores = NDArray[np.float32]

SATURATION = 1.2
LENGTH_WEIGHT = 0.75


def parts_of(request: str) -> list[str]:
    """Its sentences and clauses, or nothing if it is all of a piece."""
    parts: list[str] = []
    for clause in (c for sentence in sentences(request) for c in _JOINT.split(sentence)):
        if parts and not (_stands_alone(clause) and _stands_alone(parts[-1][:200])):
            parts[-1] += f" {clause}"
        else:
            parts.append(clause)
    size = -(-len(parts) // MAX_PARTS)
    if len(parts) < 2:
        return []
    return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]


def _stands_alone(clause: str) -> bool:
    """One word is a part in "a flight and a hotel", and not in "install and configure it"."""
    return len(terms(clause)) >= (1 if _ARTICLE.match(clause) else 2)


class Bm25:
    def __init__(self, documents: Iterable[Iterable[str]]) -> None:
        numbering: defaultdict[str, int] = defaultdict(count().__next__)
        term_ids, counts, sizes = array("i"), array("i"), []
        for document in documents:
            counted = Counter(document)
            term_ids.extend(map(numbering.__getitem__, counted))
            counts.extend(counted.values())
            sizes.append(len(counted))
        self._ids = dict(numbering)
        self._size = len(sizes)
        term, often = np.asarray(term_ids), np.asarray(counts, dtype=np.float32)
        document_of = np.repeat(np.arange(self._size, dtype=np.int32), sizes)
        lengths = np.bincount(document_of, often, self._size)
        relative = lengths * self._size / max(lengths.sum(), 1)
        damping = (SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative)).astype(np.float32)
        spread = np.bincount(term, minlength=len(self._ids))
        rarity = np.log1p((self._size - spread + 0.5) / (spread + 0.5)).astype(np.float32)
        order = np.argsort(term)
        self._documents = document_of[order]
        self._weights = (rarity[term] * often / (often + damping[document_of]))[order]
        self._starts = np.concatenate([[0], np.cumsum(spread)])

    def scores(self, query: Iterable[str]) -> Scores:
        """Each document's score, as a share of the best one's."""
        scores = np.zeros(self._size, dtype=np.float32)
        for term in dict.fromkeys(query):
            if (number := self._ids.get(term)) is not None:
                postings = slice(self._starts[number], self._starts[number + 1])
                scores[self._documents[postings]] += self._weights[postings]
        scores /= scores.max(initial=1e-9)
        return scores


def best_first(scores: Scores, k: int) -> list[int]:
    """The places of the `k` highest scores. Ties go to the earlier place."""
    if k <= 0:
        return []
    floor = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
    places = np.flatnonzero(scores >= floor)
    return [int(place) for place in places[np.argsort(-scores[places], kind="stable")[:k]]]
