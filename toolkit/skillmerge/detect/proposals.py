"""The groups that are proposed for merging."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean, median
from typing import NamedTuple

from skillmerge.detect.barriers import barrier
from skillmerge.detect.cohesion import Group, refine, unite
from skillmerge.detect.density import Link
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import Clues, Likeness, clues, odds_of_one_job
from skillmerge.model import Skill

# Log odds of one job. A wrong proposal costs more than a missed one.
SURE = 1.6
# Enough to join two proposals, since four or more pairs speak for it.
LIKELY = 0.6
# Enough for a family that stands apart from all else.
PLAUSIBLE = -1.5
# How many times more wording a family's members share with each other than with outsiders.
FAMILY_GAP = 1.7


class Judgement(NamedTuple):
    proposals: list[Group]  # disjoint, the surest first
    doubtful: list[Group]  # pairs that a third member like them would have made a family


def judge(
    profiles: Sequence[Profile],
    links: Mapping[Link, Likeness],
    leaves: Sequence[list[int]],
    max_size: int,
) -> Judgement:
    found = {
        (a, b): clues(profiles[a], profiles[b], likeness)
        for (a, b), likeness in links.items()
        if _share_a_subject(likeness) and not barrier(profiles[a], profiles[b])
    }
    odds = {link: odds_of_one_job(each) for link, each in found.items()}
    fitting = {link: odds[link] for link, each in found.items() if _fits_a_family(each)}
    plausible = refine(leaves, fitting, PLAUSIBLE, max_size)
    even = [g for g in plausible if _is_even(g, links) and not _is_suite(profiles, g)]
    apart = _set_apart(even, links)
    families = [group for group in apart if len(group) > 2]
    taken = {member for family in families for member in family}
    rest = {link: value for link, value in odds.items() if taken.isdisjoint(link)}
    sure = [
        group
        for group in refine(leaves, rest, SURE, max_size)
        if any(_stands_out(links[link]) for link in combinations(group, 2))
    ]
    proposals = unite(families + sure, fitting, LIKELY, max_size)
    proposals.sort(key=lambda group: -fmean(odds[link] for link in combinations(group, 2)))
    return Judgement(proposals, [group for group in apart if len(group) == 2])


def _share_a_subject(pair: Likeness) -> bool:
    """If not, whatever their descriptions have in common is boilerplate."""
    return pair.meaning >= 0.2 or pair.content >= 0.4


def _stands_out(pair: Likeness) -> bool:
    """If not, the two are leftovers, each with several better matches that were taken."""
    return pair.score >= 0.22 or pair.similarity >= 0.4


def _fits_a_family(pair: Clues) -> bool:
    alike = pair.wording >= 0.18 and pair.content >= 0.1
    return alike and pair.same_action >= 0.6 and not pair.other_stage


def _is_even(group: Group, links: Mapping[Link, Likeness]) -> bool:
    """If not, it is a tight group and a bystander."""
    similarities = [links[link].similarity for link in combinations(group, 2)]
    return min(similarities) >= max(similarities) / 2


def _is_suite(profiles: Sequence[Profile], group: Group) -> bool:
    """Skills under one prefix were divided on purpose. A tool's prefix is only its verb."""
    prefixed = [
        profiles[a].name_words[0] == profiles[b].name_words[0] for a, b in combinations(group, 2)
    ]
    return isinstance(profiles[group[0]].entry, Skill) and fmean(prefixed) > 0.5


def _set_apart(groups: Iterable[Group], links: Mapping[Link, Likeness]) -> list[Group]:
    """Those whose members are described much more like each other than like anything else.

    Teams that solve one problem in their own words leave this trace, though no single pair of
    theirs shares enough text to be sure of.
    """
    near: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), likeness in links.items():
        near[a][b] = near[b][a] = likeness.wording

    def outside(group: Group) -> float:
        # The median, so that one member's look-alike elsewhere does not undo the family.
        return median(
            max((value for other, value in near[member].items() if other not in group), default=0)
            for member in group
        )

    return [
        group
        for group in groups
        if fmean(near[a][b] for a, b in combinations(group, 2)) >= FAMILY_GAP * outside(group)
    ]
