"""The words of a merge: its description, and when each case applies. All are the members' own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skillmerge.language import sentences
from skillmerge.merge.condense import condensed, cut, ended
from skillmerge.text import one_line

CONDITION_LIMIT = 560  # every run reads the branch, and longer lines chose the case no better
# Members repeat one another, so a long description can lose a quarter. A short one cannot.
SHRINK_TO = 0.75
NEVER_SHRUNK_BELOW = 750

_FEWEST_CHARACTERS = 12  # under which a case is only named
_MOST_READ = 4096  # of a description; clients list far less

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
_REFUSAL = re.compile(
    r"(?i)^(?:do not|don't|not|never|refuse|route|skip|avoid|unlike)\b|\b(?:instead|rather than)\b"
)
_SENDS_TO = r"(?:\b(?:see|use|prefer|try|call|invoke|belongs? to|(?:defer|route|go)s? to) |→ ?)"


@dataclass(frozen=True)
class Member:
    case: str
    name: str
    description: str


def merged_description(
    members: Sequence[Member], limit: int = 1024, *, duplicate: bool = False, umbrella: bool = False
) -> str:
    """Each case, labelled, with its own sentences: whole where they fit, else thinned."""
    alike: dict[str, list[Member]] = {}  # cases with one description share it, under one label
    for member in members:
        alike.setdefault(one_line(member.description), []).append(member)
    labels = [f"{', '.join(_plain(m.case) for m in group)}: " for group in alike.values()]
    room = limit - sum(len(label) + 1 for label in labels) + 1
    if room < _FEWEST_CHARACTERS * len(members):
        return cut(f"Cases: {', '.join(_plain(member.case) for member in members)}.", limit)
    told: list[list[str]] = []
    for first, *rest in (_own_sentences(group[0], members) for group in alike.values()):
        told.append([first, *(s for s in rest if not any(s in earlier for earlier in told))])
    whole = sum(len(" ".join(own)) for own in told)
    room = min(room, max(NEVER_SHRUNK_BELOW, int(SHRINK_TO * whole)))
    return " ".join(map(str.__add__, labels, condensed(told, room)))


def case_conditions(members: Sequence[Member]) -> list[str]:
    """For each member, one line that tells an agent when to follow its case."""
    return [case_condition(member, members) for member in members]


def case_condition(member: Member, members: Sequence[Member]) -> str:
    """One line that tells an agent when to follow `member`'s case."""
    return condensed([_own_sentences(member, members)], CONDITION_LIMIT)[0]


def _own_sentences(member: Member, members: Sequence[Member]) -> list[str]:
    """Its sentences, less those that send the reader to a fellow. Never none."""
    every = [ended(sentence) for sentence in sentences(_plain(member.description[:_MOST_READ]))]
    fellows = {other.name for other in members} - {member.name}
    own = [s for s in every if not any(_sends_to(fellow, s) for fellow in fellows)]
    return own or every[:1] or [ended(_plain(member.name))]


def _sends_to(name: str, sentence: str) -> bool:
    if name not in sentence:
        return False
    whole = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    if name.isalpha():  # a plain word is a name only where it is marked as one or ends a clause
        whole += r"(?=[`*.,;)]| (?:skill|tool|instead|for|or|and)\b)"
    elif re.search(whole, sentence) and _REFUSAL.search(sentence):
        return True
    return bool(re.search(rf"(?i:{_SENDS_TO})(?:the )?[`*'\"/$@]*{whole}", sentence))


def _plain(text: str) -> str:
    """`text` without what validators take for a tag or for the end of the frontmatter."""
    if "<" in text or ">" in text or "---" in text:
        for pattern, replacement in _MARKUP:
            text = pattern.sub(replacement, text)
    return one_line(text)
