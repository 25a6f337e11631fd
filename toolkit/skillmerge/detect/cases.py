"""Whether entries that do one job are duplicates, or variants that each have their own case."""

import re
from collections.abc import Sequence
from itertools import combinations, permutations

from skillmerge.language import SAYS_NOTHING, sentences, spoken, terms_of, words
from skillmerge.model import Entry, Tool

# Of their words. Bodies with less in common do the job in two ways, and a user has to choose.
_DUPLICATES_SHARE = 0.35
_PROPER_NAME = re.compile(r"(?<=\W)\w*[A-Z0-9]\w*")


def are_duplicates(entries: Sequence[Entry]) -> bool:
    """Whether nothing marks a case: no vendor, language, version or parameter of one's own."""
    if len({frozenset(parameters_of(entry)) for entry in entries}) > 1:
        return False
    if any(_own_words(one, [other]) for one, other in permutations(entries, 2)):
        return False
    texts = [_stems(f"{entry.listing} {entry.content}") for entry in entries]
    for (one, _), (_, theirs) in permutations(zip(entries, texts, strict=True), 2):
        opening = "".join(sentences(one.listing)[:1])
        if _stems(" ".join(_PROPER_NAME.findall(opening))) - theirs:
            return False
    return all(
        len(mine & theirs) >= _DUPLICATES_SHARE * (len(mine) * len(theirs)) ** 0.5
        for mine, theirs in combinations(texts, 2)
    )


def case_words(entries: Sequence[Entry]) -> list[str]:
    """What each entry alone is for, in words of its name or folder; empty if it has none."""
    return [
        " ".join(_own_words(entry, [other for other in entries if other is not entry]))
        for entry in entries
    ]


def parameters_of(entry: Entry) -> set[str]:
    return set(entry.input_schema.get("properties", ())) if isinstance(entry, Tool) else set()


def _own_words(entry: Entry, others: Sequence[Entry]) -> list[str]:
    """The words of its name and folder that its description bears out, and the others lack."""
    theirs = _stems(" ".join(f"{spoken(o.id)} {spoken(o.name)} {o.listing}" for o in others))
    own = _stems(entry.listing) - theirs
    called = dict.fromkeys(words(f"{spoken(entry.id)} {spoken(entry.name)}"))
    return [word for word in called if own.intersection(terms_of(word))]


def _stems(text: str) -> set[str]:
    return {term for word in set(words(text)) - SAYS_NOTHING for term in terms_of(word)}
