"""Detection figures that training does not give: tools, and the search of large registries.

python benchmarks/detection_quality.py CORPUS [--generated 8000]
"""

import argparse
import json
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from generate import generate
from skillmerge import api
from skillmerge.detect.collisions import SEARCHED_NEIGHBOURS
from skillmerge.detect.judge import judge_for, meanings
from skillmerge.detect.neighbours import (
    ENTRIES_PER_CENTRE,
    Signals,
    lexical_rows,
    nearest,
    overlapping_cells,
    ranks_at_both_ends,
)
from skillmerge.detect.profiles import profile_of
from skillmerge.embed import load_encoder
from skillmerge.registry import load_registry


def tool_merges(corpus):
    print(
        "| Tools | Merges | With a proposed pair | Overlapped by half | Proposed pairs | Merged |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for labels in sorted((corpus / "tools").glob("*.merged-into.json")):
        name = labels.name.partition(".")[0]
        merges = [set(old) for old in json.loads(labels.read_bytes()).values() if len(old) > 1]
        clusters = api.collisions(labels.with_name(f"{name}.json")).clusters
        groups = [set(cluster.members) for cluster in clusters if cluster.verdict.mergeable]
        touched = sum(any(len(m & g) >= 2 for g in groups) for m in merges)
        matched = sum(any(len(m & g) >= max(2, len(m | g) / 2) for g in groups) for m in merges)
        pairs = [set(pair) for group in groups for pair in combinations(group, 2)]
        right = sum(any(pair <= merge for merge in merges) for pair in pairs)
        print(f"| {name} | {len(merges)} | {touched} | {matched} | {len(pairs)} | {right} |")


def neighbour_recall(name, entries, cell_count):
    profiles = [profile_of(entry) for entry in entries]
    _, encoder = judge_for(load_encoder())
    signals = Signals(meanings(profiles, encoder, None), lexical_rows(profiles))
    whole = nearest(signals, [np.arange(len(signals))], SEARCHED_NEIGHBOURS)
    part = nearest(signals, overlapping_cells(signals, cell_count), SEARCHED_NEIGHBOURS)
    kept = np.isin(whole.a * len(signals) + whole.b, part.a * len(signals) + part.b)
    ranks = ranks_at_both_ends(whole, whole.similarity.astype(float))[0].min(axis=0)
    shares = [kept[chosen].mean() for chosen in (whole.similarity >= 0.3, ranks < 1, ranks < 5)]
    print(
        f"| {name} | {len(signals):,} | {cell_count} | {' | '.join(f'{s:.3f}' for s in shares)} |"
    )


def approximate_neighbours(corpus, generated):
    print("\n| Registry | Skills | Cells | Similarity 0.3 or more | Nearest | Five nearest |")
    print("|---|--:|--:|--:|--:|--:|")
    real = [
        replace(entry, id=f"{folder}/{entry.id}")
        for folder in ("merges", "registries")
        for entry in load_registry(corpus / folder).entries
    ]
    # The same share of all pairs is compared as in a registry of 40,000.
    neighbour_recall("whole corpus", real, 40_000 // ENTRIES_PER_CENTRE)
    with tempfile.TemporaryDirectory() as folder:
        generate(generated, Path(folder))
        made_up = load_registry(folder).entries
    neighbour_recall("generated", made_up, generated // ENTRIES_PER_CENTRE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--generated", type=int, default=8000)
    arguments = parser.parse_args()
    tool_merges(arguments.corpus)
    approximate_neighbours(arguments.corpus, arguments.generated)
