"""Why entries share a cluster, in words that a reviewer can check against the files."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import combinations, permutations

from skillmerge.detect.barriers import barrier
from skillmerge.detect.profiles import Profile, profile_of
from skillmerge.language import SAYS_NOTHING, spoken, stem, terms_of, words
from skillmerge.model import Entry, Tool, Verdict

SHOWN_WORDS = 6
# Of their words: what duplicates share at least, and what copies share whatever they are called.
_DUPLICATES_SHARE, _COPIES_SHARE = 0.35, 0.9
_PROPER_NAME = re.compile(r"(?<=\W)\w*[A-Z0-9]\w*")
_TELLING_LINE = 20  # characters; shorter lines are fences, rules and stock headings


def are_duplicates(entries: Sequence[Entry]) -> bool:
    """Whether they say much the same, and none has a vendor, version or parameter of its own.

    In doubt they are not: a merge of duplicates leads with one member's guide.
    """
    members = list(map(profile_of, entries))
    return all(_repeats(one, other) for one, other in permutations(members, 2))


def _repeats(one: Profile, other: Profile) -> bool:
    if _parameters(one) != _parameters(other) or one.points_at(other) or barrier(one, other):
        return False
    if _own_words(one, [other]):
        return False
    theirs = set(map(stem, [*other.name_words, *words(other.opening)]))
    share = _DUPLICATES_SHARE if theirs.issuperset(map(stem, one.name_words)) else _COPIES_SHARE
    if not _share(_stems(one.scope), _stems(other.scope), share):
        return False
    if (one.scope, one.entry.content) == (other.scope, other.entry.content):
        return True
    texts = [_stems(f"{member.scope} {member.entry.content}") for member in (one, other)]
    names = _stems(" ".join(_PROPER_NAME.findall(one.opening)))
    return names <= texts[1] and _share(texts[0], texts[1], share)


def _share(mine: Set[str], theirs: Set[str], share: float) -> bool:
    return len(mine & theirs) >= share * math.sqrt(len(mine) * len(theirs))


def rarity_of_stems(profiles: Sequence[Profile]) -> dict[str, float]:
    holders = Counter(key for profile in profiles for key in set(map(stem, profile.words)))
    return {key: math.log(1 + len(profiles) / count) for key, count in holders.items()}


def shared_words(members: Sequence[Profile], rarity: Mapping[str, float]) -> list[str]:
    """Words of most members' descriptions: those that more have first, then the most telling."""
    said = [[w for w in member.words if len(w) > 1 and w not in SAYS_NOTHING] for member in members]
    spelled = {stem(word): word for own in reversed(said) for word in reversed(own)}
    holders = Counter(key for own in said for key in set(map(stem, own)))
    uses = Counter(stem(word) for m in members for word in (*m.name_words, *m.words))
    shared = [key for key, count in holders.items() if count > len(members) / 2]
    shared.sort(key=lambda key: (-holders[key], -rarity[key] * uses[key], key))
    return [spelled[key] for key in shared[:SHOWN_WORDS]]


def reasons(members: Sequence[Profile], verdict: Verdict, shared: Sequence[str]) -> Iterator[str]:
    if shared:
        yield f"Descriptions share: {', '.join(shared)}."
    if verdict == Verdict.RELATED:
        yield from _why_apart(members)
    elif verdict != Verdict.DUPLICATE:
        cases = [_own_words(one, [m for m in members if m is not one]) for one in members]
        if sum(map(bool, cases)) > len(cases) / 2:
            yield f"They differ by case: {' / '.join(' '.join(c) or 'general' for c in cases)}."
    if isinstance(members[0].entry, Tool):
        common = sorted(set.intersection(*map(_parameters, members)))[:SHOWN_WORDS]
        yield f"Parameters in common: {', '.join(common) or 'none'}."
        return
    bodies = [
        {line for line in map(str.strip, m.entry.content.splitlines()) if len(line) > _TELLING_LINE}
        for m in members
    ]
    if (same := len(set.intersection(*bodies))) > 1:
        yield f"Identical lines: {same} of the shortest body's {min(map(len, bodies))}."


def weakest_pair(one: Profile, other: Profile, rarity: Mapping[str, float]) -> str:
    a, b = one.entry, other.entry
    names = (a.id, b.id) if a.name == b.name else (a.name, b.name)
    shared = shared_words([one, other], rarity)[:3]
    sharing = f" ({', '.join(shared)})" if shared else ""
    return f"Weakest pair: {' and '.join(names)}{sharing}."


def overlap(parts: Sequence[float]) -> str:
    signals = zip(("meaning", "wording", "name", "content"), parts, strict=True)
    return ", ".join(f"{signal} {min(max(part, 0), 1):.0%}" for signal, part in signals)


def _why_apart(members: Sequence[Profile]) -> list[str]:
    """The first reason that the files give, if they give any."""
    barriers = (barrier(one, other) for one, other in combinations(members, 2))
    pointers = (
        f"The description of {one.entry.name} points at {other.entry.name}."
        for one, other in permutations(members, 2)
        if one.points_at(other)
    )
    reason = next(filter(None, barriers), "") or next(pointers, "")
    return [reason] if reason else []


def _own_words(member: Profile, others: Sequence[Profile]) -> list[str]:
    """The words of its name and folder that its description bears out, and the others lack."""
    theirs = (_stems(f"{spoken(o.entry.id)} {o.spoken_name} {o.scope}") for o in others)
    own = _stems(member.scope).difference(*theirs)
    called = dict.fromkeys([*words(spoken(member.entry.id)), *member.name_words])
    return [word for word in called if own.intersection(terms_of(word))]


def _parameters(member: Profile) -> set[str]:
    entry = member.entry
    return set(entry.input_schema.get("properties", ())) if isinstance(entry, Tool) else set()


@lru_cache(maxsize=64)  # each member of a cluster is read beside every other
def _stems(text: str) -> frozenset[str]:
    distinct = set(words(" ".join(set(text.split()))))
    return frozenset(term for word in distinct - SAYS_NOTHING for term in terms_of(word))
