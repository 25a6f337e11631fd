"""The words of a merge: its description, and when each case applies. All are the members' own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from skillmerge.text import one_line, sentences

CONDITION_LIMIT = 360

_MARKUP = (
    (re.compile(r"<?-+>|=>"), "→"),
    (re.compile(r"<="), "≤"),
    (re.compile(r">="), "≥"),
    (re.compile(r"<([^<>\s][^<>]{0,60})>"), r"\1"),
    (re.compile(r"< ?(?=\d)"), " under "),
    (re.compile(r"> ?(?=\d)"), " over "),
    (re.compile(r"<"), "‹"),
    (re.compile(r">"), "›"),
    (re.compile(r"-{3,}"), "—"),
)
_ENDED = re.compile(r"""[.!?…。！？]["'”)]?$""")
_CLAUSE_END = re.compile(r"[,;:](?= )| [—–-] | \(|[，；、]")
_REFUSAL = re.compile(r"\b(?:not|never|don't|instead|rather|refuse|unlike|skip)\b", re.IGNORECASE)
_SENDS_TO = r"(?:\b(?:see|use|prefer|try|call|invoke|belongs? to|(?:defer|route|go)s? to) |→ ?)"


@dataclass(frozen=True)
class Member:
    case: str
    name: str
    description: str


def merged_description(members: Sequence[Member], limit: int = 1024) -> str:
    """Each case's first sentence, labelled, then their other sentences in turn while they fit."""
    told = [_own_sentences(member, members) for member in members]
    labels = [f"{_plain(member.case)}: " for member in members]
    room = limit - sum(len(label) + 1 for label in labels) + 1
    if room < 12 * len(members):
        return _shortened(f"Cases: {', '.join(_plain(m.case) for m in members)}.", limit)
    firsts = _sharing([own[0] for own in told], room)
    room -= sum(map(len, firsts))
    chosen = [[first] for first in firsts]
    said = set(firsts)
    for turn in zip_longest(*(own[1:] for own in told)):
        for kept, sentence in zip(chosen, turn, strict=True):
            if sentence and sentence not in said and len(sentence) < room:
                kept.append(sentence)
                said.add(sentence)
                room -= len(sentence) + 1
    return " ".join(label + " ".join(kept) for label, kept in zip(labels, chosen, strict=True))


def case_condition(member: Member, members: Sequence[Member]) -> str:
    """One line that tells an agent when to follow `member`'s case."""
    first, *rest = _own_sentences(member, members)
    condition = _shortened(first, CONDITION_LIMIT)
    for sentence in rest:
        if len(condition) + len(sentence) < CONDITION_LIMIT:
            condition += f" {sentence}"
    return condition


def _own_sentences(member: Member, members: Sequence[Member]) -> list[str]:
    """Its sentences, less those that send the reader to a fellow. Never none."""
    every = [_ended(sentence) for sentence in sentences(_plain(member.description))]
    fellows = {other.name for other in members} - {member.name}
    own = [s for s in every if not any(_sends_to(fellow, s) for fellow in fellows)]
    return own or every[:1] or [_ended(_plain(member.name))]


def _sends_to(name: str, sentence: str) -> bool:
    if name not in sentence:
        return False
    whole = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    if name.isalpha():  # a plain word is a name only where it is marked as one or ends a clause
        whole += r"(?=[`*.,;)]| (?:skill|tool|instead|for|or|and)\b)"
    elif re.search(whole, sentence) and _REFUSAL.search(sentence):
        return True
    return bool(re.search(rf"(?i:{_SENDS_TO})(?:the )?[`*'\"/$@]*{whole}", sentence))


def _sharing(texts: Sequence[str], room: int) -> list[str]:
    """The texts within `room` in all. Short ones stay whole, and leave their share to the rest."""
    fitted = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=lambda i: len(texts[i]))):
        fitted[index] = _shortened(texts[index], room // (len(texts) - done))
        room -= len(fitted[index])
    return fitted


def _shortened(sentence: str, limit: int) -> str:
    """`sentence`, ended early if it is too long: after a clause where one is near, else a word."""
    if len(sentence) <= limit:
        return sentence
    head = sentence[:limit]
    for end in reversed([found.start() for found in _CLAUSE_END.finditer(head, limit * 2 // 3)]):
        if head.count("(", 0, end) == head.count(")", 0, end):
            return _ended(head[:end])
    space = head.rfind(" ", limit // 2)
    return head[: space if space > 0 else limit - 1].rstrip(",;: ") + "…"


def _plain(text: str) -> str:
    """`text` without what validators take for a tag or for the end of the frontmatter."""
    if "<" in text or ">" in text or "---" in text:
        for pattern, replacement in _MARKUP:
            text = pattern.sub(replacement, text)
    return one_line(text)


def _ended(sentence: str) -> str:
    return sentence if _ENDED.search(sentence) else f"{sentence.rstrip(',;: ')}."
