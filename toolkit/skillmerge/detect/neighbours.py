"""Each entry's nearest neighbours, found a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skillmerge.detect.rows import Floats, Indices, Products
from skillmerge.detect.signals import WEIGHTS, Signals
from skillmerge.model import Progress

_BLOCK_CELLS = 1 << 19


@dataclass(frozen=True)
class Neighbours:
    """Pairs of positions, each once with `a` below `b`, and their exact similarities."""

    a: Indices
    b: Indices
    parts: Floats  # a row for each signal

    @property
    def similarity(self) -> Floats:
        return _fused(list(self.parts))


def nearest(
    signals: Signals, cells: Sequence[Indices], count: int, progress: Progress | None = None
) -> Neighbours:
    """Pairs each entry with the `count` most similar in every cell that it is in."""
    found = []
    done, total = 0, sum(map(len, cells))
    for cell in cells:
        for rows, columns, parts in _search(signals[cell], count):
            a, b = np.broadcast_arrays(cell[rows], cell[columns])
            keys = np.minimum(a, b) * len(signals) + np.maximum(a, b)
            found.append((keys.ravel(), parts.reshape(len(parts), -1)))
            done += len(rows)
            if progress:
                progress("Comparing", done, total)
    keys, firsts = np.unique(np.concatenate([keys for keys, _ in found]), return_index=True)
    parts = np.concatenate([parts for _, parts in found], axis=1)[:, firsts]
    return Neighbours(keys // len(signals), keys % len(signals), parts)


def _search(signals: Signals, count: int) -> Iterator[tuple[Indices, Indices, Floats]]:
    size = len(signals)
    count = min(count, size - 1)
    products = [Products(rows) for rows in signals.lexical]
    # Smaller than any difference in similarity; gives ties to the earlier id.
    tie_break = np.arange(size) * 2.0**-48
    step = max(_BLOCK_CELLS // size, 128)
    for start in range(0, size, step):
        stop = min(start + step, size)
        blocks: list[Floats] = [signals.meaning[start:stop] @ signals.meaning.T]
        blocks += [product.block(start, stop) for product in products]
        distance = tie_break - _fused(blocks)
        np.fill_diagonal(distance[:, start:], np.inf)
        columns = np.argpartition(distance, count, axis=1)[:, :count]
        parts = np.stack([np.take_along_axis(block, columns, axis=1) for block in blocks])
        yield np.arange(start, stop)[:, None], columns, parts


def _fused(parts: Sequence[Floats]) -> Floats:
    total = np.zeros_like(parts[0])
    for part, weight in zip(parts, WEIGHTS, strict=True):
        total += part * weight
    return total
