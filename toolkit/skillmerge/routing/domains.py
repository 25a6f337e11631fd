"""The domains that a router chooses between: those that entries declare, or found."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from skillmerge.embed import Encoder
from skillmerge.model import Entry, Progress, Skill, Tool
from skillmerge.registry.skill_file import metadata_of
from skillmerge.routing.terms import SAYS_NOTHING, spoken
from skillmerge.text import one_line, words
from skillmerge.yamlio import as_list

FOUND_DOMAINS = 12
DECLARED_SHARE = 0.8  # of entries must name a domain; the rest go under "other"
DESCRIBING_WORDS = 60


@dataclass(frozen=True)
class Domain:
    name: str
    description: str
    entries: tuple[Entry, ...]

    @property
    def resident(self) -> str:
        return f"{self.name}: {self.description}"


def domains_of(
    entries: Sequence[Entry], encoder: Encoder, progress: Progress | None = None
) -> tuple[Domain, ...]:
    declared = _declared(entries)
    groups = list(declared.values()) or _found(entries, encoder, progress)
    telling = _telling_words(groups)
    names = list(declared)
    for ranked in telling[len(names) :]:
        name = "-".join(ranked[:2]) or "domain"
        names.append(f"{name}-{len(names)}" if name in names else name)
    domains = (
        Domain(name, f"Covers {', '.join(ranked)}.", tuple(group))
        for name, ranked, group in zip(names, telling, groups, strict=True)
    )
    return tuple(sorted(domains, key=lambda domain: domain.name))


def _declared(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    named = [_domain_names(entry) for entry in entries]
    groups = defaultdict(list)
    for entry, names in zip(entries, named, strict=True):
        for name in names or ["other"]:
            groups[name].append(entry)
    enough = sum(map(bool, named)) >= DECLARED_SHARE * len(entries)
    return groups if enough and len(groups) > 1 else {}


def _domain_names(entry: Entry) -> list[str]:
    if isinstance(entry, Tool):
        return [entry.server.casefold()] if entry.server else []
    assert isinstance(entry, Skill)
    keys = {**entry.frontmatter, **metadata_of(entry.frontmatter)}
    own = [
        one_line(name).casefold() for name in as_list(keys.get("domain") or keys.get("category"))
    ]
    of_cases = (name for case in entry.cases if case.member for name in _domain_names(case.member))
    return list(dict.fromkeys(own or of_cases))


def _found(
    entries: Sequence[Entry], encoder: Encoder, progress: Progress | None
) -> list[list[Entry]]:
    count = min(FOUND_DOMAINS, len(entries) // 3)
    if count < 2:
        return [list(entries)] if entries else []
    from sklearn.cluster import KMeans

    vectors = encoder.encode([f"{spoken(e.name)}: {e.listing}" for e in entries], progress)
    with warnings.catch_warnings(action="ignore"):  # copies may leave fewer clusters than asked
        labels = KMeans(count, n_init=4, random_state=0).fit_predict(vectors.astype(float))
    groups = defaultdict(list)
    for entry, label in zip(entries, labels, strict=True):
        groups[label].append(entry)
    return list(groups.values())


def _telling_words(groups: Sequence[Sequence[Entry]]) -> list[list[str]]:
    """For each group, the words that are common in it and rare outside it, names' words first."""
    counts = [Counter(word for entry in group for word in _vocabulary(entry)) for group in groups]
    overall: Counter[str] = Counter()
    for counted in counts:
        overall.update(counted)
    ranked = []
    for group, counted in zip(groups, counts, strict=True):
        weight = {w: log(1 + n) * (n / overall[w]) ** 0.5 for w, n in counted.items()}
        ranked.append(
            sorted(weight, key=lambda w: (-weight[w], w))[: min(DESCRIBING_WORDS, 10 * len(group))]
        )
    return ranked


def _vocabulary(entry: Entry) -> list[str]:
    named = set(spoken(entry.name).split())
    every = [*named, *named, *named, *set(words(entry.listing))]
    return [w for w in every if len(w) > 1 and w not in SAYS_NOTHING and not w.isdigit()]
