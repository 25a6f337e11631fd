"""Detection figures that the corpus's own scorer does not give.

python benchmarks/detection_quality.py CORPUS [--generated 8000]
"""

import argparse
import json
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from generate import generate
from skillmerge import api
from skillmerge.detect import cells
from skillmerge.detect.barriers import barrier
from skillmerge.detect.collisions import SEARCHED_NEIGHBOURS, candidates
from skillmerge.detect.neighbours import nearest
from skillmerge.detect.profiles import profile_of
from skillmerge.detect.scores import collision_scores, ranks_at_both_ends
from skillmerge.detect.signals import measure
from skillmerge.detect.verdict import clues
from skillmerge.embed import load_encoder
from skillmerge.registry import load_registry


def measured(entries):
    profiles = [profile_of(entry) for entry in sorted(entries, key=lambda entry: entry.id)]
    return profiles, measure(profiles, load_encoder(), None)


def exact(signals):
    return nearest(signals, [np.arange(len(signals))], SEARCHED_NEIGHBOURS)


def labelled_clues(corpus):
    """For each labelled pair: its registry, its label, and its clues unless it is ruled out."""
    for name, pairs in json.loads((corpus / "pairs.json").read_bytes()).items():
        profiles, signals = measured(load_registry(corpus / "registries" / name).entries)
        neighbours = exact(signals)
        links = candidates(profiles, neighbours, collision_scores(neighbours, len(profiles)))
        place = {profile.entry.id: number for number, profile in enumerate(profiles)}
        for pair in (pair for pair in pairs if pair["label"] != "unsure"):
            link = tuple(sorted((place[pair["a"]], place[pair["b"]])))
            ends = [profiles[end] for end in link]
            possible = link in links and not barrier(*ends)
            yield name, pair["label"] != "distinct", possible and clues(*ends, links[link])


def verdicts_on_unseen_registries(corpus):
    rows = list(labelled_clues(corpus))
    print("| Registry left out | Mergeable pairs | Proposed | Right |\n|---|--:|--:|--:|")
    for name in dict.fromkeys(row[0] for row in rows):
        seen = [row for row in rows if row[0] != name and row[2]]
        model = make_pipeline(StandardScaler(), LogisticRegression())
        model.fit([row[2] for row in seen], [row[1] for row in seen])
        unseen = [row for row in rows if row[0] == name]
        proposed = [
            row[1] for row in unseen if row[2] and model.predict_proba([row[2]])[0, 1] > 0.7
        ]
        print(f"| {name} | {sum(row[1] for row in unseen)} | {len(proposed)} | {sum(proposed)} |")


def tool_merges(corpus):
    print(
        "\n| Tools | Merges | With a proposed pair | Overlapped by half | Proposed pairs | Merged |"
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
    _, signals = measured(entries)
    whole = exact(signals)
    part = nearest(signals, cells.overlapping_cells(signals, cell_count), SEARCHED_NEIGHBOURS)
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
    neighbour_recall("whole corpus", real, 40_000 // cells.ENTRIES_PER_CENTRE)
    with tempfile.TemporaryDirectory() as folder:
        generate(generated, Path(folder))
        made_up = load_registry(folder).entries
    neighbour_recall("generated", made_up, generated // cells.ENTRIES_PER_CENTRE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--generated", type=int, default=8000)
    arguments = parser.parse_args()
    verdicts_on_unseen_registries(arguments.corpus)
    tool_merges(arguments.corpus)
    approximate_neighbours(arguments.corpus, arguments.generated)
