"""A large registry as overlapping cells of similar entries, so that comparing stays linear."""

import numpy as np

from skillmerge.detect.rows import Floats, Indices, snapped
from skillmerge.detect.signals import WEIGHTS, Signals

EXACT_UP_TO = 6000
ENTRIES_PER_CENTRE = 300
CELLS_PER_ENTRY = 3
_SKETCH_COLUMNS = 1024
_SKETCH_ROWS = 2048
_ROUNDS = 5
_TRAIN_ON_ONE_IN = 2


def cells_of(signals: Signals) -> list[Indices]:
    """Sorted positions: one cell of all, unless the registry is too large for that."""
    if len(signals) <= EXACT_UP_TO:
        return [np.arange(len(signals))]
    return overlapping_cells(signals, len(signals) // ENTRIES_PER_CENTRE)


def overlapping_cells(signals: Signals, count: int) -> list[Indices]:
    """Spherical k-means from evenly spaced entries. Each entry joins its nearest few centres."""
    positions = np.arange(len(signals))
    batches = np.array_split(positions, -(-len(signals) // _SKETCH_ROWS))
    sketch = np.concatenate([_sketch(signals[batch]) for batch in batches])
    centres = sketch[positions[:: len(signals) // count][:count]]
    sample = sketch[::_TRAIN_ON_ONE_IN].copy()
    for _ in range(_ROUNDS):
        homes = (sample @ centres.T).argmax(axis=1)
        centres = _unit(np.stack([sample[homes == cell].sum(axis=0) for cell in range(count)]))
    nearest = np.argsort(-(sketch @ centres.T), axis=1, kind="stable")[:, :CELLS_PER_ENTRY]
    cells = [np.flatnonzero((nearest == cell).any(axis=1)) for cell in range(count)]
    # Thousands of equal texts share their centres, and would make one cell quadratic.
    return [
        cell[start : start + EXACT_UP_TO]
        for cell in cells
        for start in range(0, len(cell), EXACT_UP_TO)
    ]


def _sketch(signals: Signals) -> Floats:
    """Short dense rows whose dot products estimate the fused similarity."""
    folded = np.zeros(len(signals) * _SKETCH_COLUMNS)
    for rows, weight in zip(signals.lexical, WEIGHTS[1:], strict=True):
        signs = 1 - 2 * (rows.terms // _SKETCH_COLUMNS & 1)
        places = rows.owners * _SKETCH_COLUMNS + rows.terms % _SKETCH_COLUMNS
        folded += np.bincount(places, signs * rows.weights, len(folded)) * weight**0.5
    meaning = signals.meaning * WEIGHTS[0] ** 0.5
    return _unit(np.hstack([meaning, folded.reshape(len(signals), -1)]))


def _unit(rows: Floats) -> Floats:
    return snapped(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
