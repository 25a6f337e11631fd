"""Groups that stand apart from all else, though no pair in them is sure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean, median

from skillmerge.detect.cohesion import Group
from skillmerge.detect.density import Link
from skillmerge.detect.names import share_a_product
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import SHARED_WORDING, Clues, Likeness, mean_alike_in_brief
from skillmerge.model import Skill

# How many times more wording a family's members share with each other than with outsiders.
FAMILY_GAP = 1.7
_SHARED_CONTENT = 0.1
_SHARED_ACTION = 0.6


def fits_a_family(one: Profile, other: Profile, likeness: Likeness, found: Clues) -> bool:
    if found.other_stage or found.same_action < _SHARED_ACTION:
        return False
    worded_alike = found.wording >= SHARED_WORDING and found.content >= _SHARED_CONTENT
    return worded_alike or mean_alike_in_brief(one, other, likeness)


def families_among(
    groups: Iterable[Group], profiles: Sequence[Profile], links: Mapping[Link, Likeness]
) -> list[Group]:
    even = [g for g in groups if _is_even(profiles, g, links) and not _is_suite(profiles, g)]
    return _set_apart(even, links)


def _is_even(profiles: Sequence[Profile], group: Group, links: Mapping[Link, Likeness]) -> bool:
    """If not, it is a tight group and a bystander."""
    pairs = list(combinations(group, 2))
    similarities = [links[pair].similarity for pair in pairs]
    return min(similarities) >= max(similarities) / 2 or all(
        mean_alike_in_brief(profiles[a], profiles[b], links[a, b]) for a, b in pairs
    )


def _is_suite(profiles: Sequence[Profile], group: Group) -> bool:
    """Whether most are skills under one prefix. A tool's prefix is only its verb."""
    prefixed = [share_a_product(profiles[a], profiles[b]) for a, b in combinations(group, 2)]
    return isinstance(profiles[group[0]].entry, Skill) and sum(prefixed) > len(prefixed) / 2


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
