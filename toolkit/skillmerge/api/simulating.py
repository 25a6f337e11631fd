"""A registry as it would be after some merges, for measuring. Nothing is written."""

from dataclasses import dataclass

from skillmerge import api
from skillmerge.evaluate.requests import Want
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.search.cases import cases_of


@dataclass(frozen=True)
class Simulated:
    registry: Registry
    moves: dict[str, Want]  # from each member's id
    notes: tuple[str, ...] = ()


def simulate(
    registry: Registry, selection: "api.Selection | None", progress: Progress | None
) -> Simulated:
    if selection is None:
        return Simulated(registry, {})
    outcome = api.diff(registry, selection, progress=progress)
    after = api.after(registry, outcome)
    moves = {}
    for proposal in outcome.merged:
        cases = {case.name for case in cases_of(after.by_id[proposal.target])}
        for member in proposal.spec.members:
            case = proposal.spec.cases.get(member, "")
            moves[member] = Want(proposal.target, case if case in cases else "")
    notes = list(outcome.notes)
    if outcome.refused:
        names = ", ".join(proposal.name for proposal in outcome.refused)
        hint = "" if selection.ignore_blockers else " --ignore-blockers simulates them."
        notes.append(f"Blocked merges are left out: {names}.{hint}")
    elif not outcome.merged:
        notes.append("The selection holds nothing to merge.")
    return Simulated(after, moves, tuple(notes))
