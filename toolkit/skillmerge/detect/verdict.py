"""Whether two look-alikes do one job."""

from typing import NamedTuple

from skillmerge.detect.profiles import Profile
from skillmerge.detect.terms import STEM_LETTERS
from skillmerge.detect.vocabulary import actions_in


class Likeness(NamedTuple):
    """A pair's similarity in each signal, and its collision score."""

    meaning: float
    wording: float
    name: float
    content: float
    score: float


class Clues(NamedTuple):
    wording: float
    content: float
    score: float
    same_action: float  # their descriptions open with one kind of verb
    same_head: float  # their names end in one word, which is usually what they deliver
    other_stage: float  # their names differ by verbs of two kinds
    reinvented: float  # their meaning, where nothing shows that the authors knew of each other


# A logistic model, rounded.
WEIGHTS = Clues(4.5, 2.5, 2.2, 1.3, 1.5, -3.8, 2.1)
BIAS = -5.0


def odds_of_one_job(one: Profile, other: Profile, likeness: Likeness) -> float:
    """Log odds: above 0, one job is likelier than two."""
    found = clues(one, other, likeness)
    return BIAS + sum(clue * weight for clue, weight in zip(found, WEIGHTS, strict=True))


def clues(one: Profile, other: Profile, likeness: Likeness) -> Clues:
    return Clues(
        wording=likeness.wording,
        content=likeness.content,
        score=likeness.score,
        same_action=same_action(one, other),
        same_head=one.name_words[-1][:STEM_LETTERS] == other.name_words[-1][:STEM_LETTERS],
        other_stage=stages(one, other) is not None,
        reinvented=0 if _are_siblings(one, other) else likeness.meaning,
    )


def same_action(one: Profile, other: Profile) -> bool:
    if one.action[0] or other.action[0]:
        return one.action[0] == other.action[0]
    return one.scope[:2] == other.scope[:2] and one.words[:1] == other.words[:1]


def stages(one: Profile, other: Profile) -> tuple[str, str] | None:
    """The verbs by which the two names differ, if those are of different kinds."""
    mine = actions_in(word for word in one.name_words if word not in other.name_words)
    theirs = actions_in(word for word in other.name_words if word not in one.name_words)
    if mine and theirs and mine.keys().isdisjoint(theirs):
        return next(iter(mine.values())), next(iter(theirs.values()))
    return None


def _are_siblings(one: Profile, other: Profile) -> bool:
    return one.name_words[0] == other.name_words[0] or one.mentions(other) or other.mentions(one)
