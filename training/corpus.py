"""The labelled registries, each in the fold of its repository."""

import csv
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import yaml

from skillmerge.model import Skill, Tool
from skillmerge.registry import load_registry

FOLDS = 3
ONE_JOB = {"duplicate", "variant"}
# The chance of one job that a label stands for.
CLOSE_CALL, IN_A_GROUP = 0.7, 0.9
ANSWERS = {"yes": 1, "probably": CLOSE_CALL, "probably not": 1 - CLOSE_CALL, "no": 0}


@dataclass
class Labelled:
    """A registry and what is known of it. A pair is a frozenset of two ids."""

    name: str
    repo: str
    entries: list
    written: bool = False  # from examples.yaml, and so no part of any figure
    fold: int = 0
    chances: dict = field(default_factory=dict)  # of one job, by pair
    late: dict = field(default_factory=dict)  # more, where the first round was weak
    sure: dict = field(default_factory=dict)  # whether it is one job, for pairs with a sure label
    close: set = field(default_factory=set)  # the pairs that share a job or a narrow subject
    merges: list = field(default_factory=list)  # its maintainers' merges of one job, as sets of ids
    merged: set = field(default_factory=set)  # the pairs in its maintainers' merges of any kind

    @cached_property
    def all_chances(self):
        return self.chances | self.late


def pairs_of(ids):
    return [frozenset(pair) for pair in combinations(ids, 2)]


def read_corpus(folder):
    labels = _read(folder / "labels.json")
    snapshots = {f"merges/{each['name']}": each for each in _read(folder / "merges.json")}
    repos = {name: snapshot["repo"] for name, snapshot in snapshots.items()}
    for part, sources in (("registries", "sources.json"), ("labelled", "labelled/sources.json")):
        repos |= {f"{part}/{each['name']}": each["repo"] for each in _read(folder / sources)}
    registries = []
    for name in sorted({*labels, *snapshots}):
        registry = Labelled(name, repos[name].lower(), list(load_registry(folder / name).entries))
        if name in labels:
            _add_labels(registry, labels[name])
        if name in snapshots:
            _add_merges(registry, snapshots[name]["groups"])
        registries.append(registry)
    by_name = {registry.name: registry for registry in registries}
    with Path(__file__).with_name("doubtful.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            by_name[row["registry"]].late[frozenset((row["a"], row["b"]))] = ANSWERS[row["one job"]]
    examples = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_bytes())
    late = _in_folds(list(_written(examples["second round"])))
    return [
        *_in_folds(registries),
        *_in_folds(list(_written(examples))),
        *(replace(registry, chances={}, late=registry.chances) for registry in late),
    ]


def _read(file):
    return json.loads(file.read_bytes())


def _add_labels(registry, labels):
    for group in labels["groups"]:
        registry.chances |= dict.fromkeys(pairs_of(group["skills"]), IN_A_GROUP)
        registry.close.update(pairs_of(group["skills"]))
    for each in labels["pairs"]:
        pair, one_job = frozenset((each["a"], each["b"])), each["label"] in ONE_JOB
        belief = 1 if each["sure"] else CLOSE_CALL
        registry.chances[pair] = belief if one_job else 1 - belief
        if each["sure"]:
            registry.sure[pair] = one_job
        if each["label"] != "distinct":
            registry.close.add(pair)


def _add_merges(registry, groups):
    for group in groups:
        pairs = pairs_of(group["skills"])
        registry.merged.update(pairs)
        registry.close.update(pairs)
        if group["kind"] in ONE_JOB:
            registry.merges.append(set(group["skills"]))
            registry.chances |= {pair: IN_A_GROUP for pair in pairs if pair not in registry.sure}


def _written(examples):
    for section, kind in (("skills", Skill), ("tools", Tool)):
        for subject, jobs in examples[section].items():
            entries = [
                kind(id=name, name=name, description=description, path="")
                for job in jobs
                for name, description in job.items()
            ]
            chances = dict.fromkeys(pairs_of(entry.id for entry in entries), 0)
            chances |= {pair: 1 for job in jobs for pair in pairs_of(job)}
            yield Labelled(subject, subject, entries, written=True, chances=chances)


def _in_folds(registries):
    """Each repository, from the largest down, joins the fold with the fewest labels."""
    sizes = Counter()
    for registry in registries:
        sizes[registry.repo] += len(registry.chances)
    totals, folds = [0] * FOLDS, {}
    for repo, size in sizes.most_common():
        folds[repo] = totals.index(min(totals))
        totals[folds[repo]] += size
    for registry in registries:
        registry.fold = folds[registry.repo]
    return registries
