"""The groups that are proposed for merging."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from skillmerge.detect.barriers import barrier
from skillmerge.detect.cohesion import Group, refine, unite
from skillmerge.detect.density import Link
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import Clues, Likeness, clues, odds_of_one_job
from skillmerge.model import Skill

# Log odds of one job. A wrong proposal costs more than a missed one.
SURE = 1.6
# Enough to join two proposals, since four or more pairs speak for it.
_LIKELY = 0.6
# Enough for a family, whose members bear each other out.
PLAUSIBLE = -1.0
_STANDS_OUT = 0.22  # a score; below it, each has several nearer neighbours
_SAME_SUBJECT = 0.2  # below it, what two descriptions share is boilerplate
_FAMILY_ACTION = 0.5
_FAMILY_WORDING = 0.18
_FAMILY_GAP = 1.25


def propose(
    profiles: Sequence[Profile],
    links: Mapping[Link, Likeness],
    leaves: Sequence[list[int]],
    max_size: int,
) -> list[Group]:
    """Disjoint groups that each do one job, the surest first."""
    found = {
        (a, b): clues(profiles[a], profiles[b], likeness)
        for (a, b), likeness in links.items()
        if max(likeness.meaning, likeness.content / 2) >= _SAME_SUBJECT
        and not barrier(profiles[a], profiles[b])
    }
    odds = {link: odds_of_one_job(each) for link, each in found.items()}
    fitting = {link: odds[link] for link, each in found.items() if _fits_a_family(each)}
    plausible = refine(leaves, fitting, PLAUSIBLE, max_size)
    families = list(_set_apart((g for g in plausible if not _is_suite(profiles, g)), links))
    taken = {member for family in families for member in family}
    rest = {link: value for link, value in odds.items() if taken.isdisjoint(link)}
    sure = [
        group
        for group in refine(leaves, rest, SURE, max_size)
        if max(links[link].score for link in combinations(group, 2)) >= _STANDS_OUT
    ]
    groups = unite(families + sure, fitting, _LIKELY, max_size)
    return sorted(groups, key=lambda g: -fmean(map(odds.__getitem__, combinations(g, 2))))


def _fits_a_family(pair: Clues) -> bool:
    return (
        pair.wording >= _FAMILY_WORDING
        and pair.same_action >= _FAMILY_ACTION
        and not pair.other_stage
    )


def _is_suite(profiles: Sequence[Profile], group: Group) -> bool:
    """Skills under one prefix were divided on purpose. A tool's prefix is only its verb."""
    prefixed = [
        profiles[a].name_words[0] == profiles[b].name_words[0] for a, b in combinations(group, 2)
    ]
    return isinstance(profiles[group[0]].entry, Skill) and fmean(prefixed) > 0.5


def _set_apart(groups: Iterable[Group], links: Mapping[Link, Likeness]) -> Iterator[Group]:
    """Three or more, each much nearer to the others than to anything else.

    Teams that solve one problem in their own words leave this trace, though no single pair of
    theirs shares enough text to be sure of.
    """
    near: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), likeness in links.items():
        near[a][b] = near[b][a] = likeness.similarity
    for group in groups:
        set_apart = all(_stands_with(group, near[member]) for member in group)
        if len(group) > 2 and set_apart:
            yield group


def _stands_with(group: Group, similarity: Mapping[int, float]) -> bool:
    inside = [value for other, value in similarity.items() if other in group]
    outside = [value for other, value in similarity.items() if other not in group]
    return fmean(inside) >= _FAMILY_GAP * max(outside, default=0)
