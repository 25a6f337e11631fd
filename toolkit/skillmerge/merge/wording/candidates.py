"""The names that a merge could have, as lists of words, best first."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

from skillmerge.merge.wording.group import GENERAL, Group, Words
from skillmerge.merge.wording.lexicon import (
    CONNECTIVES,
    COPY_MARKS,
    DELETING,
    READING,
    action_of,
    is_telling,
    key,
)

MAX_NAME_LENGTH = 64

_EASY_LENGTH, _FAIR_LENGTH = 44, 56  # a longer name is a last resort
_TOOL_LENGTH = 40  # clients put mcp__SERVER__ before it, and APIs stop at 64
_FEW = 3  # cases that a name spells out with ease
_SEVERAL = 5  # and at a pinch
_UNUPLOADABLE = ("anthropic", "claude")
_COLLECTIONS = ("guides", "toolkit", "playbooks", "handbook", "collection")


def is_portable(name: str) -> bool:
    """Whether every client takes it: some reserve words that the spec allows."""
    return name != "synced" and not any(word in name for word in _UNUPLOADABLE)


def kept_names(group: Group) -> list[Words]:
    """The duplicates' names that are true of all and say what they are about; a copy's last."""

    def suits(name: Words) -> bool:
        telling = [word for word in name if is_telling(word) and word not in COPY_MARKS]
        holds = all(group.is_true(word) or group.is_usual(word) for word in telling)
        return holds and any(group.is_true(word) and group.is_central(word) for word in telling)

    def faults(name: Words) -> tuple[bool, bool]:
        return not COPY_MARKS.isdisjoint(name), not all(map(group.is_usual, name))

    return sorted(filter(suits, (reading.tokens for reading in group.readings)), key=faults)


def skill_names(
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
    spelled = list(filter(fits, _spelled(group, group.own, group.size == 2 or umbrella)))
    room = _FAIR_LENGTH if group.size == 2 else _EASY_LENGTH
    easy = [words for words in spelled if fits(words, room) and group.size <= _SEVERAL]
    yield from easy + phrases if group.size == 2 or umbrella else phrases + easy
    yield from (words for words in spelled if few and fits(words, _FAIR_LENGTH))
    yield from (words for words in specific if _weight(words) > 1)
    spelled += filter(fits, _spelled(group, group.briefest))
    if not umbrella:
        spelled.sort(key=lambda words: not fits(words, _FAIR_LENGTH))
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
    job = head + tail
    if job and job[-1] not in CONNECTIVES and (_weight(job) or all(map(group.is_true, job))):
        yield job if job[1:] and _weight(job) else [*job, nouns[0]]
    yield from _sampled(group)
    last = (*subjects, *spelled, job, ["combined"])  # for names with no Latin letters
    yield from ([*words, noun] for words in last if words for noun in nouns)


def _is_whole_job(group: Group, words: Words) -> bool:
    """Whether they say what is done, and not just the subject that the names start with."""
    ends = any(
        key(words[-1]) == key(reading.tokens[-1]) for reading in group.readings if reading.tokens
    )
    gapped = all(group.ends)  # the `software-native` of `software-ios-native`
    named = group.size > 2 or all(group.named[key(word)] != 1 for word in words)
    return named and _weight(words) > 1 and ((ends and not gapped) or any(map(action_of, words)))


def _spelled(group: Group, cases: Sequence[Words], in_full: bool = False) -> Iterator[Words]:
    """The job with its cases as a list: `terraform-azure-or-gcp`."""
    items = _distinct(cases)
    if len(items) < 2 or not all(any(map(is_portable, item)) for item in items):
        return
    head, tail = group.job
    topic = [] if head or tail else group.topic
    topic = [word for word in topic if key(word) not in map(key, chain(*items))]
    # Words that names have in different places do not survive being said once.
    whole = [*group.ends[0], *_as_list(_distinct(group.differences)), *group.ends[1]]
    has_whole = cases is group.own and all(group.differences)
    leads = all(
        r.tokens[: len(case)] == case for r, case in zip(group.readings, cases, strict=True)
    )
    if (
        has_whole
        and in_full
        and not (topic and leads and (topic[1:] or len(whole) < group.size + 2))
    ):
        yield whole
    if head and not tail and [] in cases:  # the job stands for it: `lint-and-strict`
        head = group.readings[cases.index([])].tokens
        items = items[1:] if items[2:] else [["and", *items[1]]]
    if topic and action_of(topic[0]):
        head, tail = [topic[0].removesuffix("s")], topic[1:]
    elif topic and any(reading.tokens[:1] == topic for reading in group.readings):
        head = topic
    elif topic:
        tail = topic
    yield [*head, *_as_list(items), *tail]
    yield from [whole] if has_whole else []
    yield from [_as_list(items)] if topic else []


def _sampled(group: Group) -> Iterator[Words]:
    """For more cases than a name can hold: the commonest of them, and "more"."""
    head, tail = group.job
    every = {key(case[0]): case for case in group.briefest if case and is_telling(case[0])}
    ranked = [every[word] for word in sorted(every, key=lambda word: -group.said[word])]
    sizes = range(min(len(ranked), _SEVERAL) if group.size > _FEW else 0, 1, -1)
    names = [[*head, *chain(*ranked[:size]), "and", "more", *tail] for size in sizes]
    yield from sorted(names, key=lambda words: not fits(words, _EASY_LENGTH))


def tool_names(group: Group, verbs: Words) -> Iterator[Words]:
    """Best first. Only words of the names count: they say what a tool does, and to what."""
    actions = list(dict.fromkeys(filter(None, verbs)))
    changing = [verb for verb in actions if action_of(verb) != READING]
    told = _as_list([[verb] for verb in (actions if len(actions) < 3 else _one_reader(actions))])
    subject = [w for w in [*group.shared(group.in_every_name), []][0] if w not in actions]
    verb_last = group.readings[0].tokens[-1:] == verbs[:1]

    def named(things: Words) -> Words:
        return [*things, *told] if verb_last and things else [*told, *things]

    spelled = _spelled_tool(group)
    if spelled and fits(spelled, _TOOL_LENGTH) and not (actions[1:] and subject):
        yield spelled
    if subject:
        # With one verb and one noun it would pass for a plain tool, as `delete_cache` does.
        yield from [named(subject)] if actions[1:] or subject[1:] else []
        yield named([*subject, "any"] if verb_last else ["any", *subject])
    nouns = [[w for w in r.tokens if w not in (*actions, *subject)] for r in group.readings]
    lists = [nouns, [noun[:1] for noun in nouns]] if all(nouns) else []
    longer = [spelled, *(named([*subject, *_as_list(_distinct(items))]) for items in lists)]
    yield from sorted(longer, key=lambda words: not fits(words, _TOOL_LENGTH))
    yield [*told, "any", *subject]
    yield [*named(subject), "by", "case"]
    yield [*changing, *subject[-1:]]


def _one_reader(verbs: Words) -> Words:
    """Verbs that only read are the least missed."""
    readers = [verb for verb in verbs if action_of(verb) == READING]
    return [verb for verb in verbs if verb not in readers[1:]]


def _spelled_tool(group: Group) -> Words:
    """Nothing unless the names differ in one place, where a list can stand."""
    (head, tail), rests = group.ends, group.differences
    cut = [
        len(r.tokens) - len(head) - len(tail) > len(rest)
        for r, rest in zip(group.readings, rests, strict=True)
    ]
    if any(cut) or any(map(group.in_every_name, chain(*rests))):
        return []
    if all(rests):
        return [*head, *_as_list(rests), *tail]
    return _as_list([head, *filter(None, rests)]) if head[1:] and not tail else []


def verbs_of(group: Group) -> Words:
    """The verb in each tool's name, or nothing where none can be told."""
    names = [reading.tokens or [""] for reading in group.readings]
    place = max((0, -1), key=lambda place: sum(bool(action_of(name[place])) for name in names))

    def verb_of(name: Words) -> str:
        verbs = [word for word in (name[place], *name) if action_of(word) and word[-1] != "s"]
        return min(verbs, key=lambda verb: action_of(verb) != DELETING, default="")

    # A verb that is not in the lexicon stands where the other names have theirs.
    has_verbs = any(action_of(name[place]) for name in names)
    return [verb_of(name) or name[place] * has_verbs for name in names]


def shows(verbs: Words, name: Words) -> bool:
    """Whether a tool's name has the verb of every case that does more than read."""
    return all(verb in name or action_of(verb) == READING for verb in verbs if verb)


def _weight(words: Words) -> int:
    return sum(map(is_telling, words))


def fits(words: Words, length: int = MAX_NAME_LENGTH) -> bool:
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
