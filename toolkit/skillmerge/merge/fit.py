"""The fewest merges after which a client can list the whole catalogue."""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from skillmerge.clients.known import Client
from skillmerge.clients.listing import listing
from skillmerge.language import words_of_name
from skillmerge.merge.plan_file import PlanItem
from skillmerge.merge.planner import fit_together, fitting_groups, propose
from skillmerge.merge.proposal import Form, Proposal
from skillmerge.merge.specs import MAX_MEMBERS, AskedMerge, resolve
from skillmerge.merge.survey import Survey, asked_for
from skillmerge.model import Entry, Skill, Verdict
from skillmerge.registry import Registry
from skillmerge.text import estimate_tokens

# Umbrellas grow to the first size, and to the next only if that is not enough.
_UMBRELLA_SIZES = (8, 16, 32, MAX_MEMBERS)
_FAMILY_NAME_BONUS = 0.5  # skills that are named alike make an umbrella that is easy to name
_HEADROOM = 0.02
_WEAKEST_LINK = 0.1  # below it, nothing says that two groups share a subject


@dataclass(frozen=True)
class Size:
    """Of a catalogue's listing."""

    left_out: int
    tokens: int


@dataclass(frozen=True)
class Goal:
    client: Client | None
    tokens: int = 0  # 0 sets no limit

    def size(self, registry: Registry, entries: Sequence[Entry]) -> Size:
        if not self.client:
            return Size(0, sum(estimate_tokens(entry.resident) for entry in entries))
        listed = listing(self.client, entries, registry)
        return Size(len(listed.left_out), listed.tokens)

    def with_headroom(self) -> "Goal":
        """A client's room is measured and not published, and people have skills of their own."""
        if not self.client or not (room := self.client.room).named:
            return self
        smaller = replace(room, named=int(room.named * (1 - _HEADROOM)))
        return replace(self, client=replace(self.client, room=smaller))

    def is_met(self, size: Size) -> bool:
        return not size.left_out and not 0 < self.tokens < size.tokens


@dataclass(frozen=True)
class Fit:
    goal: Goal
    before: Size
    after: Size

    @property
    def reached(self) -> bool:
        return self.goal.is_met(self.after)


@dataclass(frozen=True)
class Planned:
    """A plan as it was written, and how near it gets to its goal if it had one."""

    text: str
    items: Sequence[PlanItem]
    fit: Fit | None = None


@dataclass(frozen=True)
class _Step:
    """One more merge. It takes the place of the earlier ones that its members were in."""

    asked: AskedMerge
    standing: str


def fitting_merges(
    survey: Survey, goal: Goal, choices: AskedMerge, untouchable: Collection[str] = ()
) -> list[PlanItem]:
    """Proposals, then likely clusters, then umbrellas, for as long as the goal is not met.

    `choices` holds what every merge is to have, such as the blockers to lift.
    """
    registry, goal = survey.registry, goal.with_headroom()
    coming = _steps(survey, frozenset(choices.allow), untouchable)
    steps: list[_Step] = []

    @cache
    def items(count: int) -> list[PlanItem]:
        return _items(registry, steps[:count], choices)

    def is_enough(count: int) -> bool:
        proposals = [item.proposal for item in items(count)]
        return goal.is_met(goal.size(registry, _entries_after(registry, proposals)))

    too_few = 0
    while not is_enough(len(steps)):
        too_few = len(steps)
        steps += islice(coming, max(8, too_few // 2))
        if len(steps) == too_few:
            return items(too_few)
    return items(bisect_left(range(len(steps)), True, lo=too_few, key=is_enough))


def _items(registry: Registry, steps: Sequence[_Step], choices: AskedMerge) -> list[PlanItem]:
    last = {id: index for index, step in enumerate(steps) for id in step.asked.members}
    current = [steps[index] for index in sorted(set(last.values()))]
    asked = (replace(choices, members=s.asked.members, form=s.asked.form) for s in current)
    proposals = propose(registry, [resolve(registry, merge) for merge in asked])
    return [
        PlanItem(p, s.standing) for p, s in zip(proposals, current, strict=True) if not p.blockers
    ]


def _entries_after(registry: Registry, proposals: Sequence[Proposal]) -> list[Entry]:
    gone = {id for proposal in proposals for id in proposal.spec.members}
    merged = (
        replace(
            first,
            id=proposal.target,
            path=f"{proposal.target}/SKILL.md",
            name=proposal.name,
            description=proposal.spec.description,
            when_to_use="",
        )
        for proposal in proposals
        if isinstance(first := registry.by_id[proposal.spec.members[0]], Skill)
    )
    return [*(entry for entry in registry.entries if entry.id not in gone), *merged]


def _steps(survey: Survey, allow: frozenset[str], untouchable: Collection[str]) -> Iterator[_Step]:
    registry = survey.registry
    groups = {entry.id: [entry.id] for entry in registry.entries if entry.id not in untouchable}
    leader = {id: id for id in groups}
    offered = [cluster for cluster in survey.clusters if cluster.verdict is not Verdict.RELATED]
    for cluster in sorted(offered, key=lambda c: (not c.verdict.mergeable, -len(c.members))):
        standing = "proposed" if cluster.verdict.mergeable else "likely"
        for fitting in fitting_groups(registry, [m for m in cluster.members if m in leader], allow):
            first, *others = dict.fromkeys(leader[member] for member in fitting)
            members = sorted(id for one in (first, *others) for id in groups[one])
            # A likely cluster may hold some of a proposal, and then takes in all of it.
            if not others or len(members) > MAX_MEMBERS:
                continue
            if len(members) > len(fitting) and not fit_together(registry, members, allow):
                continue
            whole = tuple(members) == cluster.members
            yield _Step(asked_for(cluster) if whole else AskedMerge(members=members), standing)
            leader |= dict.fromkeys(members, first)
            groups[first] = members
            for other in others:
                del groups[other]
    for members in _families(survey, groups, allow):
        yield _Step(AskedMerge(members=members, form=Form.UMBRELLA), "umbrella")


def _families(
    survey: Survey, groups: dict[str, list[str]], allow: frozenset[str]
) -> Iterator[list[str]]:
    """Join the two best linked of `groups`, again and again, and give each new group."""
    links = _links(survey, groups)

    def candidates(one: str) -> Iterator[tuple[float, str, str, int]]:
        for other, total in links[one].items():
            sizes = len(groups[one]), len(groups[other])
            if (strength := total / math.sqrt(math.prod(sizes))) >= _WEAKEST_LINK:
                yield -strength, min(one, other), max(one, other), sum(sizes)

    for largest in _UMBRELLA_SIZES:
        queue = sorted({candidate for one in groups for candidate in candidates(one)})
        while queue:
            _, one, other, size = heapq.heappop(queue)
            members = sorted((*groups.get(one, ()), *groups.get(other, ())))
            is_current = one in groups and other in links[one] and len(members) == size
            if not is_current or size > largest:
                continue
            del links[one][other], links[other][one]
            if not fit_together(survey.registry, members, allow):
                continue
            groups[one] = members
            del groups[other]
            for third, total in links.pop(other).items():
                del links[third][other]
                links[one][third] = links[third][one] = links[one].get(third, 0) + total
            for candidate in candidates(one):
                heapq.heappush(queue, candidate)
            yield members


def _links(survey: Survey, groups: dict[str, list[str]]) -> dict[str, dict[str, float]]:
    """Between each two groups, the summed scores of the neighbouring pairs that join them."""
    leader = {member: first for first, members in groups.items() for member in members}
    links: dict[str, dict[str, float]] = defaultdict(dict)
    for pair in survey.pairs:
        one, other = leader.get(pair.a), leader.get(pair.b)
        if one and other and one != other:
            a, b = (words_of_name(survey.registry.by_id[id].name)[:1] for id in (pair.a, pair.b))
            score = pair.score * (1 + _FAMILY_NAME_BONUS * (a == b))
            links[one][other] = links[other][one] = links[one].get(other, 0) + score
    return links
