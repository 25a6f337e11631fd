"""Fits the judge's regressions, on vectors from an encoder that never saw the registry."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from corpus import IN_A_GROUP, pairs_of
from skillmerge.detect.clusters import form_groups
from skillmerge.detect.judge import Judge, apartness_of, read_pairs

BASE = "sentence-transformers/all-MiniLM-L6-v2"
# What one pair counts for beside a pair with a sure label.
CLOSE_PAIR, GROUP_PAIR, UNLABELLED_PAIR, MERGED_PAIR = 0.4, 0.05, 0.3, 30
FAMILY_FLOOR = 0.45
# The larger, the more freely each kind of weight may grow.
CLUE_SPREAD, WORD_SPREAD = 3.0, 0.6


def fit_judge(compared):
    """A judge of pairs only, from pairs of a labelled registry and its comparison."""
    score_weights = _fit(*_joined(_score_rows(*each) for each in compared if not each[0].written))
    glance_weights = _fit(*_joined(_glance_rows(*each) for each in compared))
    rows, targets, counts = _joined(_chance_rows(*each) for each in compared)
    words, vectors = _word_vectors()
    *weights, bias = _fit(rows, targets, counts)
    clue_weights, word_weights = np.split(np.array(weights), [-vectors.shape[1]])
    leanings = (vectors @ word_weights * WORD_SPREAD).round(2).tolist()
    return Judge(
        score_weights=np.round(score_weights, 4).tolist(),
        glance_weights=np.round(glance_weights, 4).tolist(),
        chance_weights=np.round([*clue_weights * CLUE_SPREAD, bias], 4).tolist(),
        apart_weight=0,
        words=dict(zip(words, leanings, strict=True)),
        sure=1,
        likely=FAMILY_FLOOR,
    )


def fit_apart_weight(cases, max_size):
    """What standing apart adds, on the scale of the pairs' own log odds."""
    rows = []
    for registry, profiles, chances in cases:
        groups = form_groups(chances, FAMILY_FLOOR, max_size)
        for group, apartness in zip(groups, apartness_of(groups, chances, profiles), strict=True):
            chance = np.mean([chances[link] for link in combinations(group, 2)])
            row = np.array([np.log(chance / (1 - chance)), apartness]) * CLUE_SPREAD
            pairs = pairs_of(profiles[member].entry.id for member in group)
            if judged := [registry.sure[pair] for pair in pairs if pair in registry.sure]:
                rows.append(([row], [np.mean(judged)], [len(judged) ** 0.5]))
    of_odds, of_apartness, _ = _fit(*_joined(rows))
    return round(float(of_apartness / of_odds), 4)


def pairs_in(comparison):
    ids = [profile.entry.id for profile in comparison.profiles]
    ends = zip(comparison.neighbours.a.tolist(), comparison.neighbours.b.tolist(), strict=True)
    return [frozenset((ids[a], ids[b])) for a, b in ends]


def _score_rows(registry, comparison):
    """Only the closest pairs were labelled, so a pair with no label is seldom close. A family
    counts about once, however many pairs it has."""
    pairs = pairs_in(comparison)
    partners = Counter(id for pair in pairs if pair in registry.close for id in pair)
    counts = [
        (MERGED_PAIR if pair in registry.merged else 1) / max(map(partners.get, pair)) ** 2
        if pair in registry.close
        else UNLABELLED_PAIR
        for pair in pairs
    ]
    return comparison.standing, [pair in registry.close for pair in pairs], counts


def _glance_rows(registry, comparison):
    pairs = pairs_in(comparison)
    counts = [1 if pair in registry.all_chances else UNLABELLED_PAIR for pair in pairs]
    return comparison.standing, [registry.all_chances.get(pair, 0) for pair in pairs], counts


def _chance_rows(registry, comparison):
    labelled = {row: p for row, p in enumerate(pairs_in(comparison)) if p in registry.all_chances}
    read = read_pairs(comparison, np.fromiter(labelled, int))
    words, vectors = _word_vectors()
    differing = np.zeros((len(labelled), vectors.shape[1]))
    for row, own in zip(differing, read.differing, strict=True):
        row += vectors[[words[w] for w in own if w in words]].sum(axis=0) / max(len(own), 1)
    return (
        np.hstack([read.clues * CLUE_SPREAD, differing * WORD_SPREAD]),
        [registry.all_chances[pair] for pair in labelled.values()],
        [_count(registry, pair) for pair in labelled.values()],
    )


def _count(registry, pair):
    if pair in registry.sure or registry.written or pair in registry.late:
        return 1
    if pair not in registry.chances:
        return 0
    return GROUP_PAIR if registry.chances[pair] == IN_A_GROUP else CLOSE_PAIR


@cache
def _word_vectors():
    """MiniLM's whole words, numbered, and their vectors. Weighing a word by its vector lets
    "rust" count like "python", though no label has it."""
    vocabulary = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json")).get_vocab()
    table = load_file(hf_hub_download(BASE, "model.safetensors"))
    words = sorted(word for word in vocabulary if word.isascii() and word.isalnum())
    vectors = table["embeddings.word_embeddings.weight"][[vocabulary[word] for word in words]]
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {word: number for number, word in enumerate(words)}, vectors


def _joined(parts):
    return [np.concatenate(column).astype(float) for column in zip(*parts, strict=True)]


def _fit(rows, targets, counts):
    """Weights, then the bias. A target between 0 and 1 is a row for each side."""
    model = LogisticRegression(solver="newton-cholesky")
    shares = np.concatenate([targets * counts, (1 - targets) * counts])
    sides = np.repeat([1, 0], len(rows))
    model.fit(np.vstack([rows, rows])[shares > 0], sides[shares > 0], shares[shares > 0])
    return [*model.coef_[0], *model.intercept_]
