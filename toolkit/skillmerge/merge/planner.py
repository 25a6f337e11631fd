"""Proposing and building merges, for a registry of skills or of tools."""

from collections.abc import Sequence
from dataclasses import replace

from skillmerge.merge.proposal import MergeSpec, Outcome, Proposal
from skillmerge.registry import Registry

# Under these there is nothing to write, so not even a simulation can go on.
UNBUILDABLE = frozenset(
    {
        "name",
        "server",
        "name-taken",
        "external",
        "unreadable",
        "file-clash",
        "layout",
        "missing-guide",
    }
)


def propose(registry: Registry, specs: Sequence[MergeSpec]) -> list[Proposal]:
    if not specs:
        return []
    if registry.kind == "tool":
        from skillmerge.merge import tools

        return tools.propose(registry, specs)
    from skillmerge.merge.skills.propose import propose_skills

    return propose_skills(registry, specs)


def build(registry: Registry, proposals: Sequence[Proposal], *, simulated: bool = False) -> Outcome:
    """The change set for the proposals that nothing blocks; a simulation takes nearly all."""

    def can_go(proposal: Proposal) -> bool:
        return not any(b.code in UNBUILDABLE or not simulated for b in proposal.blockers)

    going = [proposal for proposal in proposals if can_go(proposal)]
    if not going:
        outcome = Outcome()
    elif registry.kind == "tool":
        from skillmerge.merge import tools

        outcome = Outcome(changes=tools.build(registry, going), merged=tuple(going))
    else:
        from skillmerge.merge.skills.build import build_skills

        outcome = build_skills(registry, going, verify=not simulated)
    blocked = tuple(proposal for proposal in proposals if not can_go(proposal))
    return with_reviewers(registry, replace(outcome, refused=blocked + outcome.refused))


def with_reviewers(registry: Registry, outcome: Outcome) -> Outcome:
    """A pull request is reviewed under the CODEOWNERS of its base, so that is the one asked."""
    owners = {owner for path in outcome.changes.before for owner in registry.codeowners.of(path)}
    return replace(outcome, reviewers=tuple(sorted(owners)))
