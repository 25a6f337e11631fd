"""Sparse rows and their exact dot products.

numpy alone does this as fast as scipy.sparse, whose import would be a fifth of a warm run.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

TERM_BITS = 20
TERMS = 1 << TERM_BITS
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
