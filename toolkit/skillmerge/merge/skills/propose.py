"""From merges that are asked for to proposals, without rewriting any file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from skillmerge.merge.proposal import Blocker, MergeSpec, Proposal
from skillmerge.merge.skills.blockers import harm_blockers, structure_blockers
from skillmerge.merge.skills.draft import Draft, make_draft
from skillmerge.merge.skills.ignored import ignore_blockers, rules_after
from skillmerge.merge.skills.moves import site_carried, site_moves
from skillmerge.merge.skills.notes import merge_notes
from skillmerge.merge.skills.skill_md import document_of, merged_skill_text
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.registry import Registry
from skillmerge.rewrite import find_unparsable, rewrite_references
from skillmerge.rewrite.renames import Renames, Unparsable
from skillmerge.text import estimate_tokens


def propose_skills(registry: Registry, specs: Sequence[MergeSpec]) -> list[Proposal]:
    around = Surroundings(registry)
    taken: set[str] = set()
    drafts, proposals = [], []
    reserved = {spec.name for spec in specs}
    for spec in specs:
        draft = make_draft(around, spec, reserved)
        drafts.append(draft)
        proposals.append(_proposal(around, draft, taken))
        taken.add(draft.spec.name)
        reserved.add(draft.spec.name)
    retired = [retired_names(draft) for draft in drafts]
    broken = find_unparsable(registry.tree, set().union(*retired))
    return [
        proposal.blocked_by(unparsable_blockers(broken, names))
        for proposal, names in zip(proposals, retired, strict=True)
    ]


def unparsable_blockers(files: Iterable[Unparsable], names: set[str]) -> Iterator[Blocker]:
    for file in files:
        if named := sorted(names.intersection(file.names)):
            cause = f"{file.path} names {', '.join(named)} and cannot be parsed: {file.cause}"
            yield Blocker("unparsable", f"{cause.rstrip('.')}.", "Mend that file first.")


def owners_of(registry: Registry, draft: Draft) -> tuple[str, ...]:
    """Every member's code owners, then the owners that they declare."""
    files = [rename.old_file for rename in draft.sites[0].renames]
    handles = [owner for file in files for owner in registry.codeowners.of(file)]
    return tuple(dict.fromkeys(handles + [o for member in draft.members for o in member.owners]))


def retired_names(draft: Draft) -> set[str]:
    return {name for rename in draft.sites[0].renames for name in rename.old_names}


def _proposal(around: Surroundings, draft: Draft, taken: set[str]) -> Proposal:
    registry, spec = around.registry, draft.spec
    documents = [document_of(registry.tree.read(r.old_file)) for r in draft.sites[0].renames]
    preview = merged_skill_text(draft, documents, owners_of(registry, draft))
    merged = replace(draft.members[0], name=spec.name, description=spec.description)
    proposal = Proposal(
        spec=spec,
        layout=None if spec.keep else draft.layout,
        target=registry.registry_path(draft.sites[0].folder),
        owners=tuple(dict.fromkeys(o for m in draft.members for o in registry.owners_of(m))),
        tokens_before=sum(estimate_tokens(member.resident) for member in draft.members),
        tokens_after=estimate_tokens(
            (merged if spec.keep else replace(merged, when_to_use="")).resident
        ),
        preview=preview,
        notes=tuple(merge_notes(around, draft, preview)),
    )
    structural = list(structure_blockers(around, draft, taken))
    harms = harm_blockers(around, draft, preview)
    return proposal.blocked_by(
        [*structural, *harms, *([] if structural else _ignored(around, draft))]
    )


def _ignored(around: Surroundings, draft: Draft) -> Iterator[Blocker]:
    tree = around.registry.tree
    for site in draft.sites:
        moves, carried = site_moves(tree, draft, site), site_carried(tree, draft, site)
        if not any(ignore_blockers(tree, rules_after(tree, moves), moves, carried)):
            continue
        # A rule that spells out the member's path is rewritten, and so follows the move.
        files = {*moves, *(path for path in tree.files if path.endswith(".gitignore"))}
        edited = rewrite_references(
            replace(tree, files=files), Renames(renames=site.renames)
        ).edited
        after = rules_after(tree.overlaid({} if draft.spec.keep else edited), moves)
        yield from ignore_blockers(tree, after, moves, carried)
