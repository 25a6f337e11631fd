"""Whether two look-alikes do one job."""

from operator import mul
from typing import NamedTuple

from skillmerge.detect.profiles import Profile
from skillmerge.detect.vocabulary import ACTION_OF, stem
from skillmerge.model import Tool


class Likeness(NamedTuple):
    """A pair's similarity in each signal and in all, and its collision score."""

    meaning: float
    wording: float
    name: float
    content: float
    similarity: float
    score: float


class Clues(NamedTuple):
    wording: float
    content: float
    same_action: float  # their descriptions use verbs of the same kinds
    same_head: float  # their names end in one word, which is usually what they deliver
    other_stage: float  # their names differ by verbs of two kinds
    reinvented: float  # their meaning, unless a shared product prefix explains it
    hand_off: float  # one names the other, so its author saw two jobs


# A logistic model, rounded.
WEIGHTS = Clues(4.8, 4.1, 2.4, 1.6, -2.5, 1.5, -0.5)
BIAS = -5.7
# Searching both bodies is the dearest clue, and pairs with less wording are far from a proposal.
_WORTH_SEARCHING = 0.18


def odds_of_one_job(found: Clues) -> float:
    """Log odds: above 0, one job is likelier than two."""
    return BIAS + sum(map(mul, found, WEIGHTS))


def clues(one: Profile, other: Profile, likeness: Likeness) -> Clues:
    tools = isinstance(one.entry, Tool)
    siblings = tools or one.name_words[0] == other.name_words[0]
    return Clues(
        wording=likeness.wording,
        content=likeness.content,
        same_action=_same_action(one, other),
        same_head=_same_operation(one, other) if tools else _same_last_word(one, other),
        other_stage=stages(one, other) is not None,
        reinvented=0 if siblings else likeness.meaning,
        hand_off=likeness.wording >= _WORTH_SEARCHING
        and (one.mentions(other) or other.mentions(one)),
    )


def _same_last_word(one: Profile, other: Profile) -> bool:
    return stem(one.name_words[-1]) == stem(other.name_words[-1])


def _same_operation(one: Profile, other: Profile) -> float:
    """A tool's name is a verb and a resource, in either order. The verb must be the same."""
    mine, theirs = (set(map(stem, profile.name_words)) for profile in (one, other))
    verbs = {stem(v) for p in (one, other) for v in p.named_actions.values() or p.name_words[:1]}
    shared = mine & theirs
    return (1 + bool(shared - verbs)) / 2 if shared & verbs else 0


def _same_action(one: Profile, other: Profile) -> float:
    if not one.actions or not other.actions:
        return 0.5  # another language, or no verb that is known
    return sum(weight * other.actions.get(action, 0) for action, weight in one.actions.items())


def stages(one: Profile, other: Profile) -> tuple[str, str] | None:
    """The verbs that the names open with, if of two kinds; else one from each name, of a kind
    that the other name lacks."""
    openers = one.name_words[0], other.name_words[0]
    if len({ACTION_OF.get(word) for word in openers} - {None}) == 2:
        return openers
    mine, theirs = one.named_actions, other.named_actions
    own = [verb for action, verb in mine.items() if action not in theirs]
    others = [verb for action, verb in theirs.items() if action not in mine]
    return (own[0], others[0]) if own and others else None
