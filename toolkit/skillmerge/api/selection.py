"""Which merges to carry out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillmerge.errors import SkillmergeError
from skillmerge.merge.plan_file import PlannedMerge, read_plan, stale_blockers
from skillmerge.merge.planner import propose
from skillmerge.merge.proposal import Proposal
from skillmerge.merge.specs import Request, check_disjoint, merged_already, resolve
from skillmerge.merge.survey import Survey
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.text import plural


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Set `all`, or `plan`, or any of `only` and `merge`."""

    all: bool = False  # every proposal that nothing blocks
    only: Sequence[str] = ()  # cluster ids
    plan: str | os.PathLike[str] | None = None
    merge: Sequence[Sequence[str]] = ()  # for each merge, its members by name or id
    into: Sequence[str] = ()  # a name for each of `merge` or, without that, of `only`
    ignore_blockers: bool = False  # for simulation; `apply` refuses it

    def __post_init__(self) -> None:
        if sum(map(bool, (self.all, self.plan, self.only or self.merge))) != 1:
            remedy = "Give --all, or --plan FILE, or any of --only CLUSTER_ID and --merge A,B."
            raise SkillmergeError("Exactly one kind of selection is needed", remedy=remedy)
        if self.into and len(self.into) != len(self.merge or self.only):
            remedy = "Give one --into for each --merge, in the same order, or none."
            raise SkillmergeError("--into does not match the merges", remedy=remedy)


def select(
    registry: Registry, selection: Selection, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals that were asked for, and a note on any that need not be carried out."""
    notes = []
    if selection.all:
        return list(_survey(registry, progress).proposals.values()), []
    if selection.plan:
        planned, skipped = read_plan(Path(selection.plan))
        if skipped:
            notes.append(f"The plan skips {plural(skipped, 'merge')}.")
    else:
        requests = [Request(members=_split(members)) for members in selection.merge]
        if selection.only:
            survey = _survey(registry, progress)
            requests += [_request_for(survey, id) for id in dict.fromkeys(selection.only)]
        for index, name in enumerate(selection.into[: len(requests)]):
            requests[index] = replace(requests[index], name=name)
        planned = [PlannedMerge(request, {}) for request in requests]
    pending = []
    for merge in planned:
        if done := merged_already(registry, merge.request):
            notes.append(f"The merge into {done.name} is already applied.")
        else:
            pending.append(merge)
    specs = [resolve(registry, merge.request) for merge in pending]
    check_disjoint(registry, specs)
    proposals = zip(propose(registry, specs), pending, strict=True)
    return [proposal.blocked_by(stale_blockers(registry, m)) for proposal, m in proposals], notes


def _survey(registry: Registry, progress: Progress | None) -> Survey:
    from skillmerge.api.detecting import detect  # a plan or --merge needs no model

    return detect(registry, progress=progress)


def _split(members: Sequence[str]) -> list[str]:
    listed = members.split(",") if isinstance(members, str) else members
    return [member.strip() for member in listed if member.strip()]


def _request_for(survey: Survey, id: str) -> Request:
    """A cluster by its id, or by as much of the id as tells it apart."""
    prefix = f"c-{id.lower().removeprefix('c-')}"
    clusters = [cluster for cluster in survey.clusters if cluster.id.startswith(prefix)]
    if len(clusters) != 1:
        raise SkillmergeError(
            f"{'Several clusters have' if clusters else 'No cluster has'} the id {id}",
            path=survey.registry.source,
            remedy="Run `skillmerge detect` for today's ids; one changes with its members.",
        )
    proposal = survey.proposals.get(clusters[0].id)
    return Request(members=clusters[0].members, name=proposal.name if proposal else "")
