"""Texts as sparse TF-IDF rows, and the exact dot products among them.

Not scipy.sparse: its import is a tenth of a cold run, and its products of common terms are slow.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

# Rarity is judged as if there were this many more texts. Without them, whatever two texts out of
# three share would count as commonplace.
IMAGINED_TEXTS = 30
_TEXTS_PER_CHUNK = 128
# ASCII in lower case, with spaces for all but letters and digits. Other bytes stay as they are.
_PLAIN = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_GRID = 1 << 11
# A term in more than one row of this many is cheaper as a column of a dense matrix.
_DENSE_ONE_IN = 28


def snapped(values: Floats) -> Floats:
    """Parts of unit vectors, on a grid so coarse that float32 sums their products exactly.

    So no result depends on the order in which a processor or its threads add them up.
    """
    return (np.rint(values * _GRID) / _GRID).astype(np.float32)


def spans(starts: Indices, sizes: Indices) -> Indices:
    """The ranges from each start, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - starts_of(sizes), sizes)


def starts_of(sizes: Indices) -> Indices:
    return np.cumsum(sizes) - sizes


@dataclass(frozen=True)
class Rows:
    """Each row's number of terms, then all terms and weights, row after row."""

    sizes: Indices
    terms: Indices
    weights: Floats

    @cached_property
    def owners(self) -> Indices:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def __getitem__(self, chosen: Indices) -> "Rows":
        places = spans(starts_of(self.sizes)[chosen], self.sizes[chosen])
        return Rows(self.sizes[chosen], self.terms[places], self.weights[places])


def weigh(texts: Iterable[str], terms_in: Callable[[str], Iterable[str]]) -> Rows:
    """Unit TF-IDF rows, less the terms that only one text has, which match nothing.

    `terms_in` is given each distinct word once.
    """
    chunks = list(_counts(iter(texts), terms_in))
    size = sum(len(chunk.sizes) for chunk in chunks)
    frequency = np.bincount(np.concatenate([chunk.terms for chunk in chunks]))
    rarity = np.log((size + IMAGINED_TEXTS) / np.maximum(frequency, 1))
    parts = []
    while chunks:
        chunk = chunks.pop(0)
        weights = (1 + np.log(chunk.weights)) * rarity[chunk.terms]
        weights /= np.sqrt(np.bincount(chunk.owners, weights * weights))[chunk.owners]
        shared = frequency[chunk.terms] > 1
        sizes = np.bincount(chunk.owners[shared], minlength=len(chunk.sizes))
        parts.append((sizes, chunk.terms[shared], snapped(weights[shared])))
    return Rows(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _counts(texts: Iterator[str], terms_in: Callable[[str], Iterable[str]]) -> Iterator[Rows]:
    """How often each text has each term, some texts at a time."""
    numbers: dict[str, int] = defaultdict(count().__next__)

    @cache
    def numbered(word: bytes) -> bytes:
        found = terms_in(word.decode(errors="ignore"))
        return array("i", map(numbers.__getitem__, found)).tobytes()

    while chunk := list(islice(texts, _TEXTS_PER_CHUNK)):
        # Bytes are cut and joined several times faster than a pattern finds words in text.
        cut = (text.encode(errors="ignore").translate(_PLAIN).split() for text in chunk)
        packed = [b"".join(map(numbered, found)) for found in cut]
        owners = np.repeat(np.arange(len(chunk)), [len(each) // 4 for each in packed])
        terms = np.frombuffer(b"".join(packed), np.int32)
        keys, counts = np.unique(owners << 32 | terms, return_counts=True)
        sizes = np.bincount(keys >> 32, minlength=len(chunk))
        yield Rows(sizes, keys.astype(np.int32), counts.astype(np.float32))


class Products:
    """Dot products among rows: common terms as a dense matrix, rare ones by an inverted index."""

    def __init__(self, rows: Rows) -> None:
        self._size = len(rows.sizes)
        order = np.sort(rows.terms.astype(np.int64) << 32 | np.arange(len(rows.terms)))
        terms, order = order >> 32, order & 0xFFFFFFFF
        self._owners, self._weights = rows.owners[order], rows.weights[order]
        firsts = np.flatnonzero(np.diff(terms, prepend=-1))
        counts = np.diff(firsts, append=len(terms))

        common = counts > max(self._size // _DENSE_ONE_IN, 8)
        places = spans(firsts[common], counts[common])
        columns = np.repeat(np.arange(common.sum()), counts[common])
        self._dense = np.zeros((self._size, common.sum()), dtype=np.float32)
        self._dense[self._owners[places], columns] = self._weights[places]

        rare = ~common & (counts > 1)
        self._rare = spans(firsts[rare], counts[rare])
        self._rare_owners = self._owners[self._rare]
        self._firsts = np.repeat(firsts[rare], counts[rare])
        self._counts = np.repeat(counts[rare], counts[rare])

    def block(self, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` against all rows."""
        block: Floats = self._dense[start:stop] @ self._dense.T
        inside = np.flatnonzero((self._rare_owners >= start) & (self._rare_owners < stop))
        counts = self._counts[inside]
        others = spans(self._firsts[inside], counts)
        cells = np.repeat((self._rare_owners[inside] - start) * self._size, counts)
        weights = np.repeat(self._weights[self._rare[inside]], counts)
        np.add.at(block.reshape(-1), cells + self._owners[others], weights * self._weights[others])
        return block
