"""Fitting several descriptions into less room than they take, with the least lost.

Long descriptions are mostly lists. Dropping whole sentences loses a case's entire list of
triggers, so lists are thinned instead: clauses are kept by the new words that they bring.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from skillmerge.language import SAYS_NOTHING, words

OPENING_CHARACTERS = 100  # a first sentence is not thinned before it has said this much
QUOTED_WEIGHT = 4.0  # a quoted phrase is in the user's own words

_NEGATION = re.compile(
    r"\b(?:not|no|never|nor|except|unless|without|only|but|instead|rather|refuse|avoid|unlike|skip)"
    r"\b|n['’]t\b",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(r"""[(\[]|[)\]]|[,;]['"”’]? | [—–] |: |[，；、]""")
_QUOTED = re.compile(r"""(?:or |and )?["'“‘]""")
_ASIDE = re.compile(r" \([^()]*\)")
_LIST_GOES_ON = re.compile(r"""[,，、]['"”’]? ?$""")
_LOOSE_END = re.compile(r"""[,;:—–，；、 ]+(['"”’]?) ?$""")
_ENDED = re.compile(r"""[.!?…。！？]["'”’)]?$""")


@dataclass(eq=False)
class _Clause:
    text: str
    words: frozenset[str]
    weight: float
    needs: "_Clause | None"  # what it would dangle without, or change its meaning without
    kept: bool = False

    def with_needs(self) -> list["_Clause"]:
        chain, clause = [self], self.needs
        while clause and not clause.kept:
            chain.append(clause)
            clause = clause.needs
        return chain


@dataclass(eq=False)
class _Description:
    sentences: list[list[_Clause]]
    said: set[str] = field(default_factory=set)

    def offers(self, room: int) -> Iterator[tuple[float, list[_Clause]]]:
        """Each clause that fits, with those that it needs, and their worth a character."""
        for sentence in self.sentences:
            for chain in (clause.with_needs() for clause in sentence if not clause.kept):
                if (size := _size(chain)) <= room:
                    worth = sum(c.weight * (len(c.words - self.said) + 0.1) for c in chain)
                    yield worth / size, chain

    def keep(self, chain: list[_Clause]) -> int:
        for clause in chain:
            clause.kept = True
            self.said |= clause.words
        return _size(chain)

    def text(self) -> str:
        kept = ("".join(c.text for c in sentence if c.kept) for sentence in self.sentences)
        return " ".join(ended(sentence) for sentence in kept if sentence)


def condensed(descriptions: Sequence[Sequence[str]], room: int) -> list[str]:
    """Each list of sentences as one text, within `room` in all. Every one keeps its opening."""
    whole = [" ".join(description) for description in descriptions]
    if sum(map(len, whole)) <= room:
        return whole
    parsed = [_Description([_clauses(s, n) for n, s in enumerate(d)]) for d in descriptions]
    by_opening = sorted(parsed, key=lambda description: len(description.sentences[0][0].text))
    for done, description in enumerate(by_opening):
        opening, share = description.sentences[0][0], room // (len(parsed) - done) - 1
        if len(opening.text) > share:
            opening.text = cut(opening.text, share)
            del description.sentences[0][1:]
        room -= description.keep([opening])

    def best_of(description: _Description) -> tuple[float, list[_Clause]]:
        return max(description.offers(room), key=lambda offer: offer[0], default=(0.0, []))

    best = {description: best_of(description) for description in parsed}
    while best[leader := max(best, key=lambda description: best[description][0])][1]:
        if _size(best[leader][1]) <= room:
            room -= leader.keep(best[leader][1])
        best[leader] = best_of(leader)
    return [description.text() for description in parsed]


def cut(text: str, limit: int) -> str:
    """`text`, ended with an ellipsis after a word if it is too long."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1].rstrip(",;: ") + "…"


def ended(sentence: str) -> str:
    sentence = _LOOSE_END.sub(r"\1", sentence)
    return sentence if _ENDED.search(sentence) else f"{sentence}."


def _size(chain: Sequence[_Clause]) -> int:
    return sum(len(clause.text) + (clause.needs is None) for clause in chain)


def _clauses(sentence: str, number: int) -> list[_Clause]:
    sentence = _ASIDE.sub(lambda aside: aside[0] if _NEGATION.search(aside[0]) else "", sentence)
    clauses: list[_Clause] = []
    lead = None
    for text in _split(sentence, 0 if number else OPENING_CHARACTERS):
        quoted = bool(_QUOTED.match(text))
        stems = frozenset(word.removesuffix("s") for word in set(words(text)) - SAYS_NOTHING)
        clause = _Clause(text, stems, QUOTED_WEIGHT if quoted else 1, lead)
        in_list = bool(clauses and _LIST_GOES_ON.search(clauses[-1].text))
        if not (in_list and _LIST_GOES_ON.search(text)) or (not quoted and _NEGATION.search(text)):
            lead = clause
        clauses.append(clause)
    return clauses


def _split(sentence: str, after: int) -> Iterator[str]:
    """At commas, semicolons, colons and dashes that are outside brackets and double quotes."""
    depth = start = 0
    for mark in _BOUNDARY.finditer(sentence):
        if mark[0] in "([)]":
            depth = max(0, depth + (1 if mark[0] in "([" else -1))
        elif not depth and mark.start() >= after and not sentence.count('"', start, mark.end()) % 2:
            yield sentence[start : mark.end()]
            start = mark.end()
    if start < len(sentence):
        yield sentence[start:]
