"""Whether two look-alikes do one job."""

from operator import mul
from typing import NamedTuple

from skillmerge.detect import names
from skillmerge.detect.profiles import Profile
from skillmerge.model import Tool


class Likeness(NamedTuple):
    """A pair's similarity in each signal and in all, its collision score and its kinship."""

    meaning: float
    wording: float
    name: float
    content: float
    similarity: float
    score: float
    kinship: float


class Clues(NamedTuple):
    wording: float
    content: float
    same_action: float  # their descriptions use verbs of the same kinds
    same_head: float  # their names end in one word, usually what they deliver, or in two cases
    other_stage: float  # their names differ by verbs of two kinds
    reinvented: float  # their meaning, unless a shared product prefix explains it
    hand_off: float  # one names the other, so its author saw two jobs


# A logistic model, rounded.
WEIGHTS = Clues(4.8, 4.1, 2.4, 1.6, -2.5, 1.5, -0.5)
BIAS = -5.7
# Pairs with less wording are far from a proposal, so their bodies are not searched for names.
SHARED_WORDING = 0.18
CLOSE_MEANING = 0.4
# The action clue of two descriptions in another language, or with no verb that is known.
UNKNOWN_ACTION = 0.5


def odds_of_one_job(found: Clues) -> float:
    """Log odds: above 0, one job is likelier than two."""
    return BIAS + sum(map(mul, found, WEIGHTS))


def clues(one: Profile, other: Profile, likeness: Likeness) -> Clues:
    tools = isinstance(one.entry, Tool)
    siblings = tools or names.share_a_product(one, other)
    return Clues(
        wording=likeness.wording,
        content=likeness.content,
        same_action=_same_action(one, other),
        same_head=names.same_operation(one, other)
        if tools
        else names.same_last_word(one, other) or names.differ_by_case(one, other),
        other_stage=names.stages(one, other) is not None,
        reinvented=0 if siblings else likeness.meaning,
        hand_off=likeness.wording >= SHARED_WORDING
        and (one.mentions(other) or other.mentions(one)),
    )


def mean_alike_in_brief(one: Profile, other: Profile, likeness: Likeness) -> bool:
    """Whether close meaning has to stand in for the words that a longer body would share."""
    return likeness.meaning >= CLOSE_MEANING and (one.is_brief or other.is_brief)


def _same_action(one: Profile, other: Profile) -> float:
    if not one.actions or not other.actions:
        return UNKNOWN_ACTION
    mine, theirs = one.actions, other.actions
    return sum([mine[action] * theirs[action] for action in mine if action in theirs])
