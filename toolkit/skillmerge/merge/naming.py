"""Names for a merged skill or tool, and for its cases.

A client shows most skills by name alone, so a name must lead an agent to every case. It either
has only words that every member says, or spells out the cases.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise

from skillmerge.merge.wording.former import suggest_name
from skillmerge.merge.wording.group import GENERAL, Group, Words, group_of
from skillmerge.merge.wording.lexicon import (
    CONNECTIVES,
    COPY_MARKS,
    READING,
    action_of,
    is_telling,
    key,
)
from skillmerge.merge.wording.reading import Reading, tokens

__all__ = ["suggest_name", "tokens"]

MAX_NAME_LENGTH = 64
RESERVED_CASES = frozenset({"scripts", "references", "assets", "agents", "evals"})

_EASY_LENGTH = 44  # a longer name is a last resort
_FEW = 3  # cases that a name spells out with ease
_SEVERAL = 5  # and at a pinch
_LEGAL = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_UNUPLOADABLE = ("anthropic", "claude")
_COLLECTIONS = ("guides", "toolkit", "playbooks", "handbook", "collection")


def name_fault(name: str) -> str:
    """Why `name` cannot name a skill or a case, or nothing if it can."""
    if not _LEGAL.fullmatch(name):
        return "has something other than lower-case letters, digits and single hyphens"
    return f"is over {MAX_NAME_LENGTH} characters" if len(name) > MAX_NAME_LENGTH else ""


def is_portable(name: str) -> bool:
    """Whether every client takes it: some reserve words that the spec allows."""
    return name != "synced" and not any(word in name for word in _UNUPLOADABLE)


class Rivals:
    """A registry's names, to tell whether some words would lead an agent to another skill too."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_key: dict[str, set[str]] = {}
        for name in names:
            for word in tokens(name):
                self._by_key.setdefault(key(word), set()).add(name)

    def claim(self, words: Words, members: Sequence[str]) -> bool:
        holders = sorted((self._by_key.get(key(w), set()) for w in words if is_telling(w)), key=len)
        return bool(holders) and not set.intersection(*holders).issubset(members)


def skill_name(
    names: Sequence[str],
    descriptions: Sequence[str],
    is_free: Callable[[str], bool],
    *,
    duplicate: bool = False,
    umbrella: bool = False,
    rivals: Rivals | None = None,
) -> str:
    """The best true name that is free. Of duplicates, the earlier members' names are preferred."""
    group = group_of(names, descriptions)
    own = ["-".join(reading.tokens) for reading in group.readings]
    kept = _kept_names(group) if duplicate else own[:1] if len(set(own)) == 1 else []
    found = _skill_names(group, umbrella, lambda words: not (rivals and rivals.claim(words, names)))
    fresh = ("-".join(filter(is_portable, words)) for words in found)
    candidates = chain(kept, (name for name in fresh if name not in own))
    return _first_free((n for n in candidates if not name_fault(n) and is_portable(n)), is_free)


def tool_name(
    names: Sequence[str],
    descriptions: Sequence[str],
    is_free: Callable[[str], bool],
    separator: str = "_",
) -> str:
    """Never a member's: a call to it would fail, and a grant for it would cover every case."""
    group = group_of(names, descriptions)
    own, verbs = [reading.tokens for reading in group.readings], _verbs(group)
    fitting = (w for w in _tool_names(group, verbs) if len(w) > 1 and _fits(w) and w not in own)
    honest = (separator.join(words) for words in fitting if _shows(verbs, words))
    return _first_free(honest, is_free) or separator.join(("read", "change", "or", "delete"))


def name_holds(name: str, names: Sequence[str], descriptions: Sequence[str]) -> bool:
    """Whether a name that was chosen for some of these cases leads to all of them."""
    group, words = group_of(names, descriptions), tokens(name)
    said = {key(word) for word in words if word not in CONNECTIVES}
    if "more" in words or all(
        group.is_true(w) for w in words if group.named[key(w)] and is_telling(w)
    ):
        return True
    return all(said.intersection(map(key, own)) for own in group.own if own)


def tool_name_holds(name: str, names: Sequence[str], descriptions: Sequence[str]) -> bool:
    """The same, and whether it still shows all that the tool can do."""
    verbs = _verbs(group_of(names, descriptions))
    return _shows(verbs, tokens(name)) and name_holds(name, names, descriptions)


def case_names(
    names: Sequence[str],
    separator: str = "-",
    *,
    descriptions: Sequence[str] = (),
    is_free: Callable[[str], bool] = lambda _: True,
) -> list[str]:
    """What tells each member from the others: distinct, free, and never reserved."""
    group = group_of(names, descriptions)
    cases: list[str] = []

    def is_open(case: str) -> bool:
        unused = case not in cases and case not in RESERVED_CASES
        return 0 < len(case) <= MAX_NAME_LENGTH and unused and is_free(case)

    def candidates(reading: Reading, own: Words) -> Iterator[Words]:
        if own:
            yield list(dict.fromkeys(own))
            yield reading.tokens[max(0, reading.tokens.index(own[0]) - 1) :]
            yield reading.tokens
        yield from [[GENERAL]] if reading.tokens else []
        yield from map(tokens, group.own_products(reading))
        unique = (w for w in tokens(reading.opening) if group.said[key(w)] == 1 and is_telling(w))
        yield from ([word] for word in unique)
        yield from (reading.tokens, [GENERAL], ["other"])

    for reading, own in zip(group.readings, group.own, strict=True):
        found = _first_free(map(separator.join, candidates(reading, own)), is_open)
        cases.append(found if is_open(found) else numbered("case", is_open, separator))
    return cases


def numbered(name: str, is_free: Callable[[str], bool], separator: str = "-") -> str:
    """`name`, or the first of `name-2`, `name-3` and so on that is free; `name` if none is."""
    whole = name[:MAX_NAME_LENGTH].rstrip(separator)
    stem = name[: MAX_NAME_LENGTH - 4].rstrip(separator)
    candidates = chain([whole], (f"{stem}{separator}{number}" for number in range(2, 1000)))
    return next(filter(is_free, candidates), whole)


def _kept_names(group: Group) -> list[str]:
    """The duplicates' names that would do for all: no one product's, and a copy's only last."""
    ranked = []
    for reading in group.readings:
        untrue = {key(w) for w in reading.tokens if is_telling(w) and not group.is_true(w)}
        if untrue.isdisjoint(key(word) for name in reading.products for word in tokens(name)):
            faults = not COPY_MARKS.isdisjoint(reading.tokens), bool(untrue)
            ranked.append((faults, len(ranked), "-".join(reading.tokens)))
    return [name for *_, name in sorted(ranked)]


def _skill_names(
    group: Group, umbrella: bool, is_specific: Callable[[Words], bool]
) -> Iterator[Words]:
    """Best first."""
    few = group.size <= _FEW
    subjects = group.subjects
    shared = [words for words in subjects if len(words) > 1]
    specific = list(filter(is_specific, shared))
    if not (few and umbrella):
        yield from (words for words in specific if not few or _is_whole_job(group, words))
    phrases = [] if shared or (few and umbrella) else list(filter(is_specific, group.phrases))
    spelled = list(filter(_fits, _spelled(group, group.own)))
    easy = [words for words in spelled if _fits(words, _EASY_LENGTH) and group.size <= _SEVERAL]
    yield from easy + phrases if group.size == 2 or umbrella else phrases + easy
    yield from (words for words in specific if _weight(words) > 1)
    spelled += filter(_fits, _spelled(group, group.briefest))
    if not umbrella:
        spelled.sort(key=lambda words: not _fits(words, _EASY_LENGTH + 8))
    yield from spelled if few or (group.size <= _SEVERAL and all(group.own)) else ()

    head, tail = group.job
    nouns = _COLLECTIONS[umbrella:]
    # The `law` of `law-of-closure` is no subject.
    whole = [] if head and head[-1] in CONNECTIVES else subjects[:1]
    if umbrella:  # its subject alone would claim the requests of the skills left outside
        yield from ([*words, nouns[0]] for words in whole if is_specific(words))
        yield from chain(spelled, _sampled(group))
    yield from shared + group.phrases
    yield from ([*words, nouns[0]] for words in whole)
    yield from spelled
    if _weight(job := head + tail) and job[-1] not in CONNECTIVES:
        yield [*job, nouns[0]] if len(job) == 1 else job
    yield from _sampled(group)
    yield from ([*words, noun] for words in (*subjects, *spelled, job) for noun in nouns)


def _is_whole_job(group: Group, words: Words) -> bool:
    """Whether they say what is done, and not just the subject that the names start with."""
    ends = any(
        key(words[-1]) == key(reading.tokens[-1]) for reading in group.readings if reading.tokens
    )
    gapped = all(group.ends)  # the `software-native` of `software-ios-native`
    named = group.size > 2 or all(group.named[key(word)] != 1 for word in words)
    return named and _weight(words) > 1 and ((ends and not gapped) or any(map(action_of, words)))


def _spelled(group: Group, cases: Sequence[Words]) -> Iterator[Words]:
    """The job with its cases as a list: `terraform-azure-or-gcp`."""
    items = _distinct(cases)
    if len(items) < 2 or not all(any(map(is_portable, item)) for item in items):
        return
    head, tail = group.job
    if head and items[0] == [GENERAL]:  # the job's own words stand for it: `lint-and-strict`
        items = items[1:] if items[2:] else [["and", *items[1]]]
    if not (head or tail):
        topic = [word for word in group.topic if key(word) not in map(key, chain(*items))]
        if topic and action_of(topic[0]):
            yield [topic[0].removesuffix("s"), *_as_list(items), *topic[1:]]
        elif topic:
            yield [*_as_list(items), *topic]
        if cases is group.own:
            yield _as_list(_distinct([reading.tokens for reading in group.readings]))
    yield [*head, *_as_list(items), *tail]


def _sampled(group: Group) -> Iterator[Words]:
    """For more cases than a name can hold: the commonest of them, and "more"."""
    head, tail = group.job
    every = {key(case[0]): case for case in group.briefest if case and is_telling(case[0])}
    ranked = [every[word] for word in sorted(every, key=lambda word: -group.said[word])]
    for size in range(min(len(ranked), _SEVERAL) if group.size > _FEW else 0, 1, -1):
        yield [*head, *chain(*ranked[:size]), "and", "more", *tail]


def _tool_names(group: Group, verbs: Words) -> Iterator[Words]:
    """Best first. Only words of the names count: they say what a tool does, and to what."""
    (head, tail), rests = group.ends, group.differences
    spelled = []
    if all(rests):
        spelled = [[*head, *_as_list(rests), *tail]]
        spelled += _spelled(group, group.own) if all(group.own) else []
    elif (
        len(head) > 1
        and not tail
        and not any(r.tokens[len(head) :][:1] == ["by"] for r in group.readings)
    ):
        spelled = [_as_list([head, *filter(None, rests)])]  # get_page_or_history
    yield from (words for words in spelled if _fits(words, _EASY_LENGTH))

    actions = [verb for verb, _ in Counter(filter(None, verbs)).most_common()]
    changing = [verb for verb in actions if action_of(verb) != READING]
    reading = [verb for verb in actions if verb not in changing]
    subject = [w for w in [*group.shared(group.in_every_name), []][0] if w not in actions]
    nouns = [[w for w in r.tokens if w not in (*actions, *subject)] for r in group.readings]
    verb_last = group.readings[0].tokens[-1:] == verbs[:1]

    def named(things: Words, verbs: Words = reading[:1] + changing) -> Words:
        told = _as_list([[verb] for verb in verbs])
        return [*things, *told] if verb_last else [*told, *things]

    yield from [named(subject)] if len(subject) > 1 else []
    yield from spelled
    if all(nouns):
        yield named([*subject, *_as_list(_distinct(nouns))])
        yield named([*subject, *_as_list(_distinct([noun[:1] for noun in nouns]))])
    yield named([*subject, "any"]) if verb_last and subject else [*named([]), "any", *subject]
    yield [*named(subject), "by", "case"]
    yield [*changing, *subject[-1:]]


def _verbs(group: Group) -> Words:
    """The verb in each tool's name, or nothing where none can be told."""
    names = [reading.tokens or [""] for reading in group.readings]
    place = max((0, -1), key=lambda place: sum(bool(action_of(name[place])) for name in names))
    known = [
        next((w for w in (name[place], *name) if action_of(w) and w[-1] != "s"), "")
        for name in names
    ]
    # A verb that is not in the lexicon stands where the other names have theirs.
    has_verbs = any(action_of(name[place]) for name in names)
    return [verb or name[place] * has_verbs for verb, name in zip(known, names, strict=True)]


def _shows(verbs: Words, name: Words) -> bool:
    """Whether a tool's name has the verb of every case that does more than read."""
    return all(verb in name or action_of(verb) == READING for verb in verbs if verb)


def _first_free(candidates: Iterable[str], is_free: Callable[[str], bool]) -> str:
    """Or the first of all if none is free, so that a blocker can say what holds it."""
    tried: dict[str, None] = {}
    for name in candidates:
        if name not in tried and is_free(name):
            return name
        tried[name] = None
    return next(iter(tried), "")


def _weight(words: Words) -> int:
    return sum(map(is_telling, words))


def _fits(words: Words, length: int = MAX_NAME_LENGTH) -> bool:
    return len("-".join(words)) <= length


def _as_list(items: Sequence[Sequence[str]]) -> Words:
    """`a-b-or-c`."""
    return [*chain.from_iterable(items[:-1]), *(["or"] if items[1:] else []), *chain(*items[-1:])]


def _distinct(cases: Sequence[Words]) -> list[Words]:
    """With the general case first, and with a word that neighbours share said once."""
    items = [list(case) for case in dict.fromkeys(tuple(case) for case in cases if case)]
    for before, after in reversed(list(pairwise(items))):
        if len(after) > 1 and after[0] == before[0]:
            del after[0]
    return items if all(cases) else [[GENERAL], *items]
