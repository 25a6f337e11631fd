"""From proposals to one verified change set."""

from collections.abc import Sequence
from dataclasses import replace

from skillmerge.changes import ChangeSet
from skillmerge.merge.proposal import Outcome, Proposal
from skillmerge.merge.skills.codex import CODEX_FILE, merged_codex_file
from skillmerge.merge.skills.draft import Draft, Site, make_draft
from skillmerge.merge.skills.edits import Edits
from skillmerge.merge.skills.moves import site_carried, site_moves
from skillmerge.merge.skills.owners import Relocation
from skillmerge.merge.skills.propose import owners_of, retired_names, unparsable_blockers
from skillmerge.merge.skills.skill_md import document_of, merged_skill_text
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.merge.skills.verify import Verifier
from skillmerge.model import Blob
from skillmerge.registry import Registry
from skillmerge.registry.merged import core_cases
from skillmerge.rewrite import rewrite_references
from skillmerge.rewrite.renames import Renames, Rewritten


def build_skills(
    registry: Registry, proposals: Sequence[Proposal], *, verify: bool = True
) -> Outcome:
    """The change set for `proposals`, less any that fails verification."""
    around = Surroundings(registry)
    pending = [(proposal, make_draft(around, proposal.spec, ())) for proposal in proposals]
    refused: list[Proposal] = []
    while pending:
        drafts = [draft for _, draft in pending]
        renames = _renames(around, drafts)
        rewritten = rewrite_references(registry.tree, renames)
        drafts = [_with_tiers(draft, rewritten) for draft in drafts]
        changes = _assemble(registry, drafts, rewritten)
        verifier = Verifier(registry, drafts, changes, rewritten)
        sound = []
        for proposal, draft in pending:
            broken = unparsable_blockers(rewritten.unparsable, retired_names(draft))
            if faults := verify and [*broken, *verifier.faults(draft)]:
                refused.append(proposal.blocked_by(faults))
            else:
                sound.append((proposal, draft))
        if len(sound) == len(pending):
            return Outcome(
                changes=_with_current_names(registry, drafts, renames, changes),
                merged=tuple(proposal for proposal, _ in sound),
                refused=tuple(refused),
                mentions=rewritten.mentions,
            )
        pending = sound  # what a refused merge rewrote must go too, so the rest are built anew
    return Outcome(refused=tuple(refused))


def _renames(around: Surroundings, drafts: Sequence[Draft]) -> Renames:
    renames = [
        rename
        for draft in drafts
        for site in draft.sites
        for rename in site.renames
        if (rename.old_folder, rename.old_names[0]) != (rename.new_folder, rename.new_name)
    ]
    prefix = around.registry.prefix
    return Renames(renames=renames, folders_by_name=around.folders_by_name, registry=prefix)


def _with_tiers(draft: Draft, rewritten: Rewritten) -> Draft:
    """The merged skill is core if any member was. A split needs to know which."""
    earlier = [case for member in draft.members for case in core_cases(member)]
    joining = [r.case for r in draft.sites[0].renames if r.case and r.old_folder in rewritten.core]
    return replace(draft, core=(*earlier, *joining))


def _with_current_names(
    registry: Registry, drafts: Sequence[Draft], renames: Renames, changes: ChangeSet
) -> ChangeSet:
    """A merged description quotes its members, who may name a skill that is now merged too."""
    files = {site.skill_file for draft in drafts for site in draft.sites}
    edited = rewrite_references(registry.tree.overlaid(changes.after), renames, only=files).edited
    current = (replace(c, after=edited.get(c.new_path or "", c.after)) for c in changes.changes)
    return replace(changes, changes=tuple(current))


def _assemble(registry: Registry, drafts: Sequence[Draft], rewritten: Rewritten) -> ChangeSet:
    edits = Edits(registry.tree, rewritten.edited)
    relocation = Relocation()
    for draft in drafts:
        for site in draft.sites:
            _merge_site(registry, draft, site, edits)
            _relocate_owners(registry, draft, site, relocation)
        edits.relink(draft.mirrors.links, [draft.sites[0].folder])
    edits.keep_owners(registry.codeowners, relocation)
    return edits.change_set()


def _merge_site(registry: Registry, draft: Draft, site: Site, edits: Edits) -> None:
    tree = registry.tree
    moves = site_moves(tree, draft, site)
    edits.move(moves)
    edits.carry(site_carried(tree, draft, site))
    documents = [document_of(edits.text(r.old_file)) for r in site.renames]
    text = merged_skill_text(draft, documents, owners_of(registry, draft)).encode()
    for rename, document in zip(site.renames, documents, strict=True):
        if rename.case and draft.inline:
            edits.edit(rename.old_file, document.head.encode())
    if site.renames[0].case:
        edits.create(site.skill_file, Blob(text))
    else:
        edits.edit(site.renames[0].old_file, text)
    if draft.spec.keep:
        return
    codex_file = f"{site.folder}/{CODEX_FILE}"
    folders = [rename.old_folder for rename in site.renames]
    own = next((old for old, new in moves.items() if new == codex_file), "")
    codex = merged_codex_file(tree, folders, own)
    if own and codex != merged_codex_file(tree, folders[:1], own):
        edits.edit(own, codex.encode())
    elif codex and not own:
        edits.create(codex_file, Blob(codex.encode()))


def _relocate_owners(registry: Registry, draft: Draft, site: Site, into: Relocation) -> None:
    moves = site_moves(registry.tree, draft, site)
    into.files.update({new: [old] for old, new in moves.items() if new})
    into.files[site.skill_file] = [rename.old_file for rename in site.renames]
    for member, rename in zip(draft.members, site.renames, strict=True):
        retired = draft.spec.keep and member.id != draft.spec.keep
        into.paths[rename.old_folder] = None if retired else rename.new_folder
        into.paths[rename.old_file] = moves[rename.old_file]
        for case in member.cases:
            into.folders[f"{site.folder}/{case.name}"] = [f"{rename.old_folder}/{case.name}"]
        if rename.case:
            into.folders[rename.new_folder] = [rename.old_folder]
    if not draft.spec.keep:
        into.folders[site.folder] = [rename.old_folder for rename in site.renames]
