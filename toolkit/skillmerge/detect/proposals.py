"""The groups that are proposed for merging."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from skillmerge.detect.barriers import barrier
from skillmerge.detect.cohesion import Group, refine
from skillmerge.detect.density import Link
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import Clues, Likeness, clues, odds_of_one_job

# Log odds of one job. A wrong proposal costs more than a missed one.
SURE = 1.6
# Enough for a family, whose members bear each other out.
PLAUSIBLE = -1.0
_FAMILY_ACTION = 0.5
_FAMILY_WORDING = 0.18
_FAMILY_GAP = 1.25


def propose(
    profiles: Sequence[Profile],
    links: Mapping[Link, Likeness],
    leaves: Sequence[list[int]],
    max_size: int,
) -> list[Group]:
    """Disjoint groups that each do one job."""
    found = {
        (a, b): clues(profiles[a], profiles[b], likeness)
        for (a, b), likeness in links.items()
        if not barrier(profiles[a], profiles[b])
    }
    odds = {link: odds_of_one_job(each) for link, each in found.items()}
    fitting = {link: odds[link] for link, each in found.items() if _fits_a_family(each)}
    families = list(_set_apart(refine(leaves, fitting, PLAUSIBLE, max_size), links, found))
    taken = {member for family in families for member in family}
    rest = {link: value for link, value in odds.items() if taken.isdisjoint(link)}
    return families + refine(leaves, rest, SURE, max_size)


def _fits_a_family(pair: Clues) -> bool:
    return (
        pair.wording >= _FAMILY_WORDING
        and pair.same_action >= _FAMILY_ACTION
        and not pair.other_stage
    )


def _set_apart(
    groups: Iterable[Group], links: Mapping[Link, Likeness], found: Mapping[Link, Clues]
) -> Iterator[Group]:
    """Three or more, named separately, each much nearer to the others than to anything else.

    Teams that solve one problem in their own words leave this trace, though no single pair of
    theirs shares enough text to be sure of.
    """
    near: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), likeness in links.items():
        near[a][b] = near[b][a] = likeness.similarity
    for group in groups:
        named_apart = [found[link].reinvented > 0 for link in combinations(group, 2)]
        if len(group) > 2 and fmean(named_apart) > 0.5:
            inside = [near[a][b] for a, b in combinations(group, 2)]
            outside = [
                max((value for other, value in near[a].items() if other not in group), default=0)
                for a in group
            ]
            if fmean(inside) >= _FAMILY_GAP * max(outside):
                yield group
