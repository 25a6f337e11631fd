"""The names that a merge could have, as lists of words, best first."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

from skillmerge.merge.wording.group import GENERAL, Group
from skillmerge.merge.wording.lexicon import (
    CONNECTIVES,
    COPY_MARKS,
    Words,
    action_of,
    as_list,
    is_telling,
    key,
)
from skillmerge.merge.wording.reading import is_proper

MAX_NAME_LENGTH = 64

_EASY_LENGTH, _FAIR_LENGTH = 44, 56  # a longer name is a last resort
_FEW = 3  # cases that a name spells out with ease
_SEVERAL = 5  # and at a pinch
_UNUPLOADABLE = ("anthropic", "claude")
_COLLECTIONS = ("toolkit", "guides", "playbooks", "handbook", "collection")


def is_portable(name: str) -> bool:
    """Whether every client takes it: some reserve words that the spec allows."""
    return name != "synced" and not any(word in name for word in _UNUPLOADABLE)


def kept_names(group: Group) -> list[Words]:
    """The duplicates' names that are true of all and say what they are about; a copy's last."""

    def faults(name: Words) -> tuple[bool, bool]:
        return not COPY_MARKS.isdisjoint(name), not all(map(group.is_usual, name))

    return sorted(
        filter(group.suits_all, (reading.tokens for reading in group.readings)), key=faults
    )


def skill_names(
    group: Group, umbrella: bool, is_specific: Callable[[Words], bool]
) -> Iterator[Words]:
    """Best first."""
    few = group.size <= _FEW
    subjects = group.subjects
    shared = [words for words in subjects if len(words) > 1]
    specific = list(filter(is_specific, shared))
    if not umbrella:
        yield from (words for words in specific if not few or _is_whole_job(group, words))
    is_new = [words for words in shared if all(words != r.tokens for r in group.readings)]
    phrases = [] if is_new or umbrella else list(filter(is_specific, group.phrases))
    full = list(filter(fits, _spelled(group, group.own, group.size == 2)))
    brief = list(filter(fits, _spelled(group, group.briefest)))
    spelled = full + brief
    spelled = [words for words in spelled if _repeats(words) <= (group.size == 2)] or spelled
    sure = [words for words in spelled if words in full or group.is_brief_safe or umbrella]
    easy = [words for words in sure if fits(words, _EASY_LENGTH)]
    yield from easy + phrases if group.size == 2 else phrases + easy
    fair = [words for words in sure if fits(words, _FAIR_LENGTH)]
    yield from fair if umbrella else ()
    yield from (words for words in specific if _weight(words) > 1)
    yield from spelled if umbrella else fair if group.size <= _SEVERAL and all(group.own) else ()

    head, tail = group.job
    # The `law` of `law-of-closure` is no subject.
    whole = [] if head and head[-1] in CONNECTIVES else subjects[:1]
    if umbrella:  # its subject alone would claim the requests of the skills left outside
        yield from ([*words, _COLLECTIONS[0]] for words in whole if is_specific(words))
        yield from _sampled(group)
    yield from shared + group.phrases
    labels = group.labels(["-".join(own) or GENERAL for own in group.own])
    sorted_by = ["by", "stack" if sum(map(is_proper, labels)) * 3 > group.size else "topic"]
    yield from spelled if few and all(group.own) else ()
    yield from (words + sorted_by for words in whole)
    yield from spelled
    job = head + tail
    if job and job[-1] not in CONNECTIVES and (_weight(job) or all(map(group.is_true, job))):
        yield job + sorted_by * (_weight(job) < 2)
    yield from _sampled(group)
    last = (*subjects, *spelled, job, ["combined"])  # for names with no Latin letters
    yield from ([*words, noun] for words in last if words for noun in _COLLECTIONS)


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
    if len(items) + ([] in cases) < 2 or not all(any(map(is_portable, item)) for item in items):
        return
    head, tail = group.job
    topic = [] if head or tail else group.topic
    topic = [word for word in topic if key(word) not in map(key, chain(*items))]
    # Words that names have in different places do not survive being said once.
    whole = [*group.ends[0], *as_list(_distinct(group.differences)), *group.ends[1]]
    has_whole = cases is group.own and all(cases)
    leads = all(
        r.tokens[: len(case)] == case for r, case in zip(group.readings, cases, strict=True)
    )
    if (
        has_whole
        and in_full
        and not (topic and leads and (topic[1:] or len(whole) < group.size + 2))
    ):
        yield whole
    if [] in cases:  # the job stands for it: `lint-including-strict`
        job = group.readings[cases.index([])].tokens
        yield [*job, "including", *as_list(items, "and")]
        return
    if topic and action_of(topic[0]):
        head, tail = [topic[0].removesuffix("s")], topic[1:]
    elif topic and any(reading.tokens[:1] == topic for reading in group.readings):
        head = topic
    elif topic:
        tail = topic
    yield [*head, *as_list(items), *tail]
    yield from [whole] if has_whole else []
    yield from [as_list(items)] if topic else []


def _sampled(group: Group) -> Iterator[Words]:
    """For more cases than a name can hold: as many as fit, the commonest first."""
    head, tail = group.job
    every = {key(case[0]): case for case in group.briefest if case and is_telling(case[0])}
    ranked = [every[word] for word in sorted(every, key=lambda word: -group.said[word])]
    for size in range(len(ranked) if group.size > _FEW else 0, 1, -1):
        words = [*head, *tail, *chain(*ranked[:size]), *["etc"] * (size < len(every))]
        yield from [words] if fits(words) else []


def _repeats(words: Words) -> int:
    return len(words) - len(set(map(key, words)))


def _weight(words: Words) -> int:
    return sum(map(is_telling, words))


def fits(words: Words, length: int = MAX_NAME_LENGTH) -> bool:
    return len("-".join(words)) <= length


def _distinct(cases: Sequence[Words]) -> list[Words]:
    """With a word that neighbours share said once."""
    items = [list(case) for case in dict.fromkeys(tuple(case) for case in cases if case)]
    for before, after in reversed(list(pairwise(items))):
        if len(after) > 1 and after[0] == before[0]:
            del after[0]
    return items
