"""Each entry's nearest neighbours, found a block of rows at a time."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from skillmerge.detect.rows import Floats, Indices, Products
from skillmerge.detect.signals import WEIGHTS, Signals
from skillmerge.model import Progress

_BLOCK_ROWS = 160
_MAX_THREADS = 4
_BELOW_ANY_DIFFERENCE = 2.0**-46

_Block = tuple[Indices, Indices, Floats]  # rows, their neighbours, and each signal's similarity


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
    # BLAS's own threads spin while they wait, which on a busy machine costs more than they save.
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for cell in cells:
            for rows, columns, parts in _search(signals[cell], count, pool):
                a, b = np.broadcast_arrays(cell[rows], cell[columns])
                keys = np.minimum(a, b) * len(signals) + np.maximum(a, b)
                found.append((keys.ravel(), parts.reshape(len(parts), -1)))
                done += len(rows)
                if progress:
                    progress("Comparing", done, total)
    keys, firsts = np.unique(np.concatenate([keys for keys, _ in found]), return_index=True)
    parts = np.concatenate([parts for _, parts in found], axis=1)[:, firsts]
    return Neighbours(keys // len(signals), keys % len(signals), parts)


def _search(signals: Signals, count: int, pool: Executor) -> Iterator[_Block]:
    size = len(signals)
    count = min(count, size - 1)
    products = list(pool.map(Products, signals.lexical))

    def search_from(start: int) -> _Block:
        stop = min(start + _BLOCK_ROWS, size)
        blocks: list[Floats] = [signals.meaning[start:stop] @ signals.meaning.T]
        blocks += [product.block(start, stop) for product in products]
        rows = np.arange(start, stop)[:, None]
        # Ties go to the closest ids, so that many copies do not all choose the same few.
        distance = np.abs(np.arange(size) + 0.25 - rows) * _BELOW_ANY_DIFFERENCE - _fused(blocks)
        np.fill_diagonal(distance[:, start:], np.inf)
        columns = np.argpartition(distance, count, axis=1)[:, :count]
        parts = np.stack([np.take_along_axis(block, columns, axis=1) for block in blocks])
        return rows, columns.copy(), parts

    return pool.map(search_from, range(0, size, _BLOCK_ROWS))


def _fused(parts: Sequence[Floats]) -> Floats:
    total = np.zeros_like(parts[0])
    for part, weight in zip(parts, WEIGHTS, strict=True):
        total += part * weight
    return total
