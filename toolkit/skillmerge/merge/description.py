"""The words of a merge: its description, and when each case applies.

A description says the shared job once, then the cases, then when to use it. Apart from a few
linking words it is made of the members' own, and the branch lines keep the detail.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, zip_longest

from skillmerge.merge.wording.group import GENERAL, Group, group_of
from skillmerge.merge.wording.lexicon import listed
from skillmerge.merge.wording.opening import shared_opening
from skillmerge.merge.wording.reading import (
    REFUSAL,
    ended,
    keys_of,
    plain,
    read,
)
from skillmerge.merge.wording.shortening import cut, leading, shortened

CONDITION_LIMIT = 560  # every run reads the branch, and longer lines chose the case no better

_SHARE_KEPT = 0.5  # of the members' descriptions
_LEAST_ROOM, _ROOM_FOR_TWO, _ROOM_PER_CASE = 200, 480, 40
_FIRST_SIGHT = 200  # characters within which every case is named
_LEAST_GIST = 56
_TRIGGER_LENGTH = 120
_MOST_LISTED = 8  # products and topics, or quoted phrases, before a list reads as padding

_SENDS_TO = r"(?:\b(?:see|use|prefer|try|call|invoke|belongs? to|(?:defer|route|go)s? to) |→ ?)"
_INSTEAD = re.compile(r"(?i)\b(?:instead|rather than)\b")
_USE_WHEN = re.compile(r"(?:Use when (?:\w+ ){1,4}?(?=to |about )|Use )(?P<link>to|about|when|if) ")
_POINTER = re.compile(rf"(?i){_SENDS_TO}(?:the )?\W?\w+[-_:]\w")


@dataclass(frozen=True)
class Member:
    case: str
    name: str
    description: str


def merged_description(
    members: Sequence[Member],
    limit: int = 1024,
    *,
    duplicate: bool = False,
    umbrella: bool = False,
    details: bool = True,
) -> str:
    """Of duplicates, the first member leads. Without `details`: only the job and the cases."""
    group = _group(members)
    whole = sum(len(member.description) for member in members)
    most = _ROOM_FOR_TWO + _ROOM_PER_CASE * (len(members) - 2)
    room = min(limit, most, max(_LEAST_ROOM, int(_SHARE_KEPT * whole)))
    english = sum(reading.is_english for reading in group.readings) * 2 > group.size
    cases = [plain(member.case) for member in members]
    if duplicate:
        text = _led_by_first(group, max(_LEAST_ROOM, room - _LEAST_GIST), min(limit, most))
        room, cases = min(limit, len(text) + _LEAST_GIST), [GENERAL] * len(cases)
    elif english and not umbrella and (opening := shared_opening(group, cases)):
        text = _sentence(opening)
    else:
        text = _job_by_job(group, _within(group.labels(cases), limit), room, english, umbrella)
    # What every member rules out, such as production, holds for the merge whatever the room.
    refusals = [
        s for s in group.readings[0].refusals if all(s in r.refusals for r in group.readings)
    ]
    if english and details:
        text = _with_details(text, group, cases, room - sum(map(len, refusals)))
    return cut(" ".join([text, *(s for s in refusals if s not in text)]), limit)


def case_conditions(members: Sequence[Member]) -> list[str]:
    """For each member, one line that tells an agent when to follow its case."""
    return [leading(reading.sentences, CONDITION_LIMIT) for reading in _group(members).readings]


def _group(members: Sequence[Member]) -> Group:
    """Each member less its sentences that send the reader to another, which is now itself."""
    names = [member.name for member in members]
    descriptions = []
    for member in members:
        every = read(member.name, member.description).sentences
        others = [name for name in names if name != member.name and name in member.description]
        own = [s for s in every if not any(_sends_to(name, s) for name in others)]
        changed = " ".join(own or every[:1]) or plain(member.name) or member.case
        descriptions.append(member.description if own and own == every else changed)
    return group_of(names, descriptions)


def _sends_to(name: str, sentence: str) -> bool:
    if name not in sentence:
        return False
    whole = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    if name.isalpha():  # a plain word is a name only where it is marked as one or ends a clause
        whole += r"(?=[`*.,;)]| (?:skill|tool|instead|for|or|and)\b)"
    elif re.search(whole, sentence) and (REFUSAL.search(sentence) or _INSTEAD.search(sentence)):
        return True
    return bool(re.search(rf"(?i:{_SENDS_TO})(?:the )?[`*'\"/$@]*(?:[\w-]+:)?{whole}", sentence))


def _led_by_first(group: Group, room: int, most: int) -> str:
    """The leading duplicate's own words, with the job of any other that puts it quite otherwise."""
    first, *rest = group.readings[0].sentences
    known = set(group.readings[0].keys)
    jobs: list[str] = []
    for reading in group.readings[1:]:
        job = shortened(reading.opening, _FIRST_SIGHT // 2)
        if len(jobs) < 2 and len((keys := keys_of(job)) - known) > max(2, len(keys) / 2):
            jobs.append(_sentence(job))
            known |= keys
    opening = " ".join([leading([first], most), *jobs])
    return leading([opening, *rest], max(room, len(opening)))


def _job_by_job(
    group: Group, labels: Sequence[str], room: int, english: bool, umbrella: bool
) -> str:
    """What each member does, in its own words, for members that share no sentence."""
    readings = group.readings
    common = [job for job in readings[0].jobs if all(job in r.jobs for r in readings[1:])]
    subject = shortened(common[0], _FIRST_SIGHT // 2) if common else ""
    jobs = [next((job for job in r.jobs if job not in common), "") for r in readings]
    if len(labels) == group.size <= 3 and all(jobs):
        share = max(_LEAST_GIST + 16, min(room * 3 // 4, _FIRST_SIGHT + 40) // group.size)
        gists = [shortened(job, share) for job in jobs]
        text = _sentences([subject, *gists])
        if all(_names(label, gist) for label, gist in zip(labels, gists, strict=True)):
            if all(_names(label, text[:_FIRST_SIGHT]) for label in labels):
                return text
        elif not subject and sum(map(len, chain(labels, gists[:-1]))) < _FIRST_SIGHT - 10:
            return _sentences(f"{label}: {gist}" for label, gist in zip(labels, gists, strict=True))
    heading = _heading(subject or _subject(group), labels, english)
    share = (room - len(heading)) // group.size
    if group.size <= 3 or (
        share >= _LEAST_GIST / 2 and (umbrella or not english or group.size <= 5)
    ):
        gists = [shortened(job, max(share - 2, _LEAST_GIST)) for job in jobs]
        return _sentences([heading, *gists])
    return _sentence(heading)


def _within(labels: list[str], limit: int) -> list[str]:
    """As many as one sentence has room for."""
    ends = accumulate(len(label) + 3 for label in labels)
    fitting = sum(end <= limit - _FIRST_SIGHT // 2 for end in ends)
    return (
        labels
        if fitting >= len(labels) - 1
        else [*labels[:fitting], f"{len(labels) - fitting} more"]
    )


def _names(label: str, text: str) -> bool:
    return label == GENERAL or label.lower() in text.lower() or bool(keys_of(label) & keys_of(text))


def _subject(group: Group) -> str:
    """The words that the names share, or else the descriptions, as a description writes them."""
    whole = [words for words in group.subjects if len(words) > 1]
    choices = (*whole, *group.phrases, *group.subjects, group.topic, list(chain(*group.job)))
    if not (shared := next(filter(None, choices), [])):
        return ""
    spellings = (text for reading in group.readings[:8] for text in reading.spellings(shared))
    return next(spellings, " ".join(shared))


def _heading(subject: str, labels: Sequence[str], english: bool) -> str:
    cases = listed(labels, "or" if subject else "and") if english else " / ".join(labels)
    if not subject:
        return f"Covers {cases}" if english else cases
    return f"{subject}: {cases}"


def _with_details(text: str, group: Group, cases: Sequence[str], room: int) -> str:
    """`text`, and those of the members' triggers, products and phrases that bring new words."""
    known = keys_of(text)
    room -= len(text)

    def take(items: Iterable[str], most: int, new_words: int = 1) -> list[str]:
        nonlocal room
        taken: list[str] = []
        for item in items:
            if len(taken) >= most or room < 8:
                break
            cost = len(item) + (2 if taken else 14)
            if cost <= room and len((keys := keys_of(item)) - known) >= new_words:
                taken.append(item)
                known.update(keys)
                room -= cost
        return taken

    readings, most = group.readings, max(_MOST_LISTED, group.size)
    told = read("", text)
    clauses = [] if told.triggers else _trigger_clauses(group, cases)
    triggers = take(clauses, 1)
    labelled = keys_of(" ".join(cases))
    products = _in_turn(
        (p for p in r.products if _is_own(p, group) and labelled.isdisjoint(keys_of(p)))
        for r in readings
    )
    phrases = _in_turn((f'"{q}"' for q in r.quoted if '"' not in q) for r in readings)
    quoted = take(phrases, min(group.size, 4))
    covered = take(products, most)
    quoted += take(phrases, _MOST_LISTED - len(quoted))
    triggers += take((c for c in clauses if len(c + "".join(triggers)) < 170), 1, new_words=3)
    pointers = take(_pointers(group), 1)
    if labelled and (not (triggers or told.triggers) or len(covered) == 1):
        covered += take(_in_turn(reading.topics for reading in readings), most - len(covered))

    only = "only " if all(r.triggers and r.triggers[0].only for r in readings) else ""
    covers = "Also covers" if "Covers " in text or told.triggers else "Covers"
    is_alone = bool(labelled)  # one product, set beside the cases, would read as another
    parts = [
        text,
        f"{covers} {listed(covered, 'and')}." if covered[is_alone:] else "",
        f"Use {only}{', or '.join(triggers)}." if triggers else "",
        f"Triggers on {listed(quoted)}." if quoted else "",
        *pointers,
    ]
    return " ".join(filter(None, parts))


def _is_own(text: str, group: Group) -> bool:
    return any(group.said[word] < group.size for word in keys_of(text))


def _trigger_clauses(group: Group, cases: Sequence[str]) -> list[str]:
    """Those that suit the most members first. One that names its own case would slight the rest."""

    def breadth(clause: str) -> float:
        keys = keys_of(clause)
        return sum(group.said[word] ** 2 for word in keys) / (len(keys) + 4)

    clauses = []
    for reading, case in islice(zip(group.readings, cases, strict=True), _MOST_LISTED):
        own = {word for word in keys_of(case) if group.said[word] == 1}
        for trigger in reading.triggers[:2]:
            text = shortened(trigger.text, _TRIGGER_LENGTH)
            if own.isdisjoint(keys_of(text)) and not text.endswith("…"):
                clauses.append(f"{trigger.lead} {text}")
    return sorted(clauses, key=breadth, reverse=True)


def _pointers(group: Group) -> Iterator[str]:
    """Refusals that name a skill outside the merge, unless they rule out another case's job."""
    for reading in group.readings:
        for sentence in reading.refusals:
            pointer = _POINTER.search(sentence)
            ruled_out = keys_of(sentence[: pointer.start()]) if pointer else set()
            if ruled_out and all(group.said[k] <= (k in reading.keys) for k in ruled_out):
                yield sentence


def _in_turn(lists: Iterable[Iterable[str]]) -> list[str]:
    """The first of each, then the second of each, so that no member crowds out another."""
    return [item for turn in zip_longest(*lists) for item in turn if item]


def _sentences(texts: Iterable[str]) -> str:
    """Each once. Neighbours that start alike, as "Use when the user wants to", are joined."""
    joined: list[str] = []
    for text in dict.fromkeys(filter(None, texts)):
        start = _USE_WHEN.match(text)
        if start and joined and joined[-1].startswith(start[0]):
            joined[-1] += f"; or {start['link']} {text[start.end() :]}"
        else:
            joined.append(text)
    return " ".join(map(_sentence, joined))


def _sentence(text: str) -> str:
    first = text.partition(" ")[0].rstrip(":,")
    is_word = first.replace("-", "").isalpha() and first.islower() and len(first) > 2
    return ended(text[0].upper() + text[1:] if is_word else text)
