"""Asking, merge by merge, what to apply. Nothing is written until the last answer."""

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_patch, progress_bar, warn
from skillmerge.errors import SkillmergeError
from skillmerge.merge.proposal import Proposal
from skillmerge.merge.survey import survey_items
from skillmerge.registry import Registry
from skillmerge.report.survey import proposal_text
from skillmerge.report.terminal import styled

_QUESTION = "Merge? [y]es, [n]o, [d]iff, [r]ename, [q]uit and apply those accepted"


def review(registry: Registry) -> api.Selection | None:
    with progress_bar() as progress:
        survey = api.detect(registry, progress=progress)
    items = list(survey_items(survey))
    accepted: list[Proposal] = []
    for number, item in enumerate(items, 1):
        proposal = item.proposal
        if any(not {*proposal.spec.members}.isdisjoint(p.spec.members) for p in accepted):
            continue
        title = styled(f"\n({number}/{len(items)}) {proposal.name}", bold=True)
        emit(f"{title}  {styled(item.standing, dim=True)}")
        emit(proposal_text(registry, proposal, item.reasons))
        if proposal.blockers:
            continue
        answer, proposal = _ask(registry, proposal)
        if answer == "q":
            break
        if answer == "y":
            accepted.append(proposal)
    members, names = [p.spec.members for p in accepted], [p.name for p in accepted]
    return api.Selection(merge=members, into=names) if accepted else None


def _ask(registry: Registry, proposal: Proposal) -> tuple[str, Proposal]:
    choices = click.Choice(list("yndrq"), case_sensitive=False)
    while (answer := click.prompt(_QUESTION, "n", type=choices, show_choices=False)) in "dr":
        name = click.prompt("Name", proposal.name) if answer == "r" else proposal.name
        try:
            outcome = api.diff(registry, api.Selection(merge=[proposal.spec.members], into=[name]))
        except SkillmergeError as error:
            warn(str(error))
            continue
        proposal = outcome.merged[0]
        if answer == "d":
            emit_patch(outcome.patch)
    return answer, proposal
