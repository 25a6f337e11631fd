"""The groups that are proposed for merging."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from skillmerge.detect.barriers import barrier
from skillmerge.detect.cohesion import Group, refine, unite
from skillmerge.detect.density import Link
from skillmerge.detect.families import families_among, fits_a_family
from skillmerge.detect.names import share_a_product
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import (
    SHARED_WORDING,
    UNKNOWN_ACTION,
    Clues,
    Likeness,
    clues,
    mean_alike_in_brief,
    odds_of_one_job,
)
from skillmerge.detect.vocabulary import NEAR_ACTIONS

# Log odds of one job. A wrong proposal costs more than a missed one.
SURE = 1.6
# Enough to join two proposals, since four or more pairs speak for it.
LIKELY = 0.6
# Enough for a family that stands apart from all else.
PLAUSIBLE = -1.5
# Added within a family for the words that brief bodies had no room to share.
BRIEF = 0.5
# Kinship that is worth a look, and kinship that outweighs having few words in common.
KINDRED, RESTATED = 0.7, 1.0
# A pair needs one of these, or whatever its descriptions have in common is boilerplate.
_SUBJECT_MEANING, _SUBJECT_CONTENT = 0.2, 0.4
# A pair needs one of these, or it is two leftovers whose better matches were all taken.
_STANDOUT_SCORE, _STANDOUT_SIMILARITY = 0.22, 0.4


class Judgement(NamedTuple):
    proposals: list[Group]  # disjoint, the surest first
    doubtful: list[Group]  # disjoint pairs that fall just short of a proposal


def judge(
    profiles: Sequence[Profile],
    links: Mapping[Link, Likeness],
    leaves: Sequence[list[int]],
    max_size: int,
) -> Judgement:
    """Three ways in, each for those that the last one left: families, sure groups, restatements."""
    found = {
        (a, b): clues(profiles[a], profiles[b], likeness)
        for (a, b), likeness in links.items()
        if _share_a_subject(likeness) and not barrier(profiles[a], profiles[b])
    }
    odds = {link: odds_of_one_job(each) for link, each in found.items()}
    fitting = {
        (a, b): odds[a, b] + BRIEF * mean_alike_in_brief(profiles[a], profiles[b], links[a, b])
        for (a, b), each in found.items()
        if fits_a_family(profiles[a], profiles[b], links[a, b], each)
    }
    apart = families_among(refine(leaves, fitting, PLAUSIBLE, max_size), profiles, links)
    families = [group for group in apart if len(group) > 2]
    taken = {member for family in families for member in family}
    rest = {link: value for link, value in odds.items() if taken.isdisjoint(link)}
    sure = [
        group
        for group in refine(leaves, rest, SURE, max_size)
        if any(_stands_out(links[link]) for link in combinations(group, 2))
    ]
    taken.update(*sure)
    kindred = [
        (a, b)
        for a, b in rest
        if links[a, b].kinship >= KINDRED
        and taken.isdisjoint((a, b))
        and not share_a_product(profiles[a], profiles[b])
    ]
    restated = [
        (a, b) for a, b in kindred if _restates(profiles[a], profiles[b], links[a, b], found[a, b])
    ]
    proposals = unite([*families, *sure, *restated], fitting, LIKELY, max_size)
    proposals.sort(key=lambda group: -fmean(odds[link] for link in combinations(group, 2)))
    taken.update(*kindred)
    return Judgement(proposals, [*kindred, *(pair for pair in apart if taken.isdisjoint(pair))])


def _share_a_subject(pair: Likeness) -> bool:
    return pair.meaning >= _SUBJECT_MEANING or pair.content >= _SUBJECT_CONTENT


def _stands_out(pair: Likeness) -> bool:
    return pair.score >= _STANDOUT_SCORE or pair.similarity >= _STANDOUT_SIMILARITY


def _restates(one: Profile, other: Profile, likeness: Likeness, found: Clues) -> bool:
    """Whether two kindred entries say one thing in other words, with no sign of two jobs."""
    first_actions = {*list(one.actions)[:1], *list(other.actions)[:1]}
    return (
        likeness.kinship >= RESTATED
        and found.wording >= SHARED_WORDING
        and (found.same_action >= UNKNOWN_ACTION or first_actions in NEAR_ACTIONS)
        and not (found.other_stage or found.hand_off)
    )
