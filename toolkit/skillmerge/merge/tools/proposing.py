"""From merges of tools that are asked for to proposals, without editing any file."""

from collections.abc import Sequence
from dataclasses import replace

from skillmerge.merge.proposal import MergeSpec, Proposal
from skillmerge.merge.tools.blockers import structure_blockers
from skillmerge.merge.tools.draft import Draft, Merged, Names, make_draft
from skillmerge.merge.tools.json_tool import merged_json
from skillmerge.merge.tools.mentions import Mentions
from skillmerge.registry import Registry
from skillmerge.text import estimate_tokens


def propose(registry: Registry, specs: Sequence[MergeSpec]) -> list[Proposal]:
    names = Names(registry)
    reserved = {spec.name for spec in specs}
    mentions = Mentions(registry, {registry.by_id[id].name for s in specs for id in s.members})
    proposals = []
    for spec in specs:
        draft = make_draft(registry, spec, names, reserved)
        merged = _merged(draft)
        tool = replace(
            draft.host,
            name=draft.spec.name,
            description=draft.spec.description,
            input_schema=merged.input_schema,
        )
        proposal = Proposal(
            spec=draft.spec,
            target=draft.target,
            owners=tuple(dict.fromkeys(o for m in draft.members for o in registry.owners_of(m))),
            tokens_before=sum(estimate_tokens(member.resident) for member in draft.members),
            tokens_after=estimate_tokens(tool.resident),
            preview=merged.preview,
            notes=(*merged.notes, *mentions.notes(draft)),
        )
        blockers = [*structure_blockers(draft, names), *merged.blockers, *mentions.blockers(draft)]
        proposals.append(proposal.blocked_by(dict.fromkeys(blockers)))
        names.claim(draft.spec.name, draft.host.server)
    return proposals


def fit_together(
    registry: Registry, ids: Sequence[str], allow: frozenset[str] = frozenset()
) -> bool:
    """Whether nothing about these members would block their merge."""
    return not propose(registry, [MergeSpec(members=tuple(ids), allow=allow)])[0].blockers


def _merged(draft: Draft) -> Merged:
    sources = {member.source for member in draft.members}
    if len(sources) > 1:
        return Merged(preview="", input_schema={}, blockers=(), notes=())
    if sources == {"python"}:
        from skillmerge.merge.tools.python.tool import merged_python

        return merged_python(draft)
    return merged_json(draft)
