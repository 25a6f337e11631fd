"""The domains that a router chooses between: those that entries declare, or found."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from skillmerge.embed import Encoder
from skillmerge.language import SAYS_NOTHING, spoken, words
from skillmerge.model import Entry, Progress, Skill, Tool
from skillmerge.registry.skill_file import metadata_of
from skillmerge.search.cases import members_of
from skillmerge.text import one_line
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
    """A merged entry is in each of its members' domains, so a merge moves no boundary."""
    pairs = [(part, entry) for entry in entries for part in members_of(entry) or [entry]]
    pairs.sort(key=lambda pair: pair[0].name)
    parts = [part for part, _ in pairs]
    declared = _declared([_domain_names(entry) or _domain_names(part) for part, entry in pairs])
    groups = list(declared.values()) or _found(parts, encoder, progress)
    telling = _telling_words([[parts[place] for place in group] for group in groups])
    names = list(declared)
    for ranked in telling[len(names) :]:
        name = "-".join(ranked[:2]) or "domain"
        names.append(f"{name}-{len(names)}" if name in names else name)
    domains = []
    for name, ranked, group in zip(names, telling, groups, strict=True):
        members = {pairs[place][1].id: pairs[place][1] for place in group}
        domains.append(Domain(name, f"Covers {', '.join(ranked)}.", tuple(members.values())))
    return tuple(sorted(domains, key=lambda domain: domain.name))


def _declared(named: Sequence[list[str]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for place, names in enumerate(named):
        for name in names or ["other"]:
            groups[name].append(place)
    enough = sum(map(bool, named)) >= DECLARED_SHARE * len(named)
    return groups if enough and len(groups) > 1 else {}


def _domain_names(entry: Entry) -> list[str]:
    if not isinstance(entry, Skill):
        return [entry.server.casefold()] if isinstance(entry, Tool) and entry.server else []
    keys = {**entry.frontmatter, **metadata_of(entry.frontmatter)}
    return [
        one_line(name).casefold() for name in as_list(keys.get("domain") or keys.get("category"))
    ]


def _found(
    entries: Sequence[Entry], encoder: Encoder, progress: Progress | None
) -> list[list[int]]:
    count = min(FOUND_DOMAINS, len(entries) // 3)
    if count < 2:
        return [list(range(len(entries)))] if entries else []
    from sklearn.cluster import KMeans

    vectors = encoder.encode([f"{spoken(e.name)}: {e.listing}" for e in entries], progress)
    with warnings.catch_warnings(action="ignore"):  # copies may leave fewer clusters than asked
        labels = KMeans(count, n_init=4, random_state=0).fit_predict(vectors.astype(float))
    groups = defaultdict(list)
    for place, label in enumerate(labels):
        groups[label].append(place)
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
