"""How much of a duplicate another member already says."""

import re
from collections.abc import Iterator
from functools import lru_cache

from skillmerge.language import words
from skillmerge.model import Skill

NEARLY_ALL = 0.9

_MARKUP = re.compile(r"[^\w\n]+")
_FENCE_OR_HEADING = re.compile(
    r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|^(#{1,3}) +([^\n]+)", re.MULTILINE | re.DOTALL
)
# The share of a section's words that the other text must have, for it to count as said there.
_UNDER_THE_SAME_HEADING = 0.5


def own_sections(skill: Skill, other: Skill) -> list[str]:
    """The headings of the sections of `skill` that `other` has no counterpart to."""
    known = set(words(other.body))
    headings = {tuple(words(heading)) for heading, _ in sections(other.body)}
    own = []
    for heading, text in sections(skill.body):
        said = set(words(text))
        needed = _UNDER_THE_SAME_HEADING if tuple(words(heading)) in headings else NEARLY_ALL
        if len(said & known) < needed * len(said):
            own.append(heading)
    return list(dict.fromkeys(own))


def own_lines(skill: Skill, other: Skill) -> list[str]:
    """The lines of `skill` that `other` lacks, whatever their markup."""
    said = {"", *_plain_lines(other.body)}
    lines = zip(skill.body.split("\n"), _plain_lines(skill.body), strict=True)
    return [line.strip() for line, plain in lines if plain not in said]


def share_held(skill: Skill, other: Skill) -> float:
    """How much of the text of `skill` is in `other`, line for line."""
    whole = sum(len(line.strip()) for line in skill.body.splitlines())
    return 1 - sum(map(len, own_lines(skill, other))) / max(whole, 1)


@lru_cache(maxsize=32)
def _plain_lines(body: str) -> tuple[str, ...]:
    return tuple(_MARKUP.sub("", body.casefold()).split("\n"))


def sections(body: str) -> Iterator[tuple[str, str]]:
    """Each heading and its text, at the highest level that has more than a title."""
    headings = [found for found in _FENCE_OR_HEADING.finditer(body) if found[2]]
    titles = [found for found in headings if found[2] == "#"]
    if len(titles) == 1:
        headings.remove(titles[0])
    level = min((found[2] for found in headings), default="")
    top = [found for found in headings if found[2] == level]
    ends = [found.start() for found in top[1:]]
    for found, end in zip(top, [*ends, len(body)], strict=False):
        yield found[3].strip(" #*"), body[found.start() : end]
