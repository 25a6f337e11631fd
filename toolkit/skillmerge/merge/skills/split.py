"""Turning a merged skill back into its members, with the edits made since."""

import os
import posixpath
from collections.abc import Iterator, Sequence

from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.merge.proposal import Outcome
from skillmerge.merge.skills.codex import CODEX_FILE, merged_codex_file
from skillmerge.merge.skills.edits import Edits
from skillmerge.merge.skills.handed_down import handed_down_notes, member_text
from skillmerge.merge.skills.ignored import ignore_blockers
from skillmerge.merge.skills.mirrors import find_mirrors
from skillmerge.merge.skills.moves import clashes, relocated, unlisted
from skillmerge.merge.skills.owners import Relocation
from skillmerge.merge.skills.skill_md import document_of
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.merge.skills.verify import owner_faults
from skillmerge.model import Case, Entry, Skill
from skillmerge.registry import Registry
from skillmerge.registry.codeowners import read_codeowners
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.merged import GUIDE, INLINE_HEAD, core_cases, find_section
from skillmerge.registry.tree import Tree
from skillmerge.rewrite import Rename, Renames, restore_references
from skillmerge.rewrite.moves import spoken_name


def build_split(registry: Registry, merged: Entry) -> Outcome:
    skill, tree = _splittable(merged), registry.tree
    folder = registry.tree_path(skill.id)
    around = Surroundings(registry)
    _keep_rules_in_force(around, skill)
    mirrors = find_mirrors(registry, [around.outside.with_mirrors(skill)], folder)
    roots = [folder, *(copy for copy, _ in mirrors.copies)]
    sites = {root: [_rename(tree, skill, root, case) for case in skill.cases] for root in roots}
    renames = Renames(
        renames=[rename for site in sites.values() for rename in site],
        folders_by_name=around.folders_by_name,
        registry=registry.prefix,
    )
    rewritten = restore_references(tree, renames)
    for file in rewritten.unparsable:
        cause = f"It names {skill.name} and cannot be parsed: {file.cause}"
        raise RefusedError(cause, path=file.path, remedy="Mend that file first.")
    edits, relocation = Edits(tree, rewritten.edited), Relocation()
    moves: dict[str, str | None] = {}
    carried: dict[str, str] = {}
    for root, site in sites.items():
        moves |= _split_site(tree, skill, root, site, edits, relocation)
        carried |= {path: _carried_to(path, site) for path in unlisted(tree, root)}
    edits.move(moves)
    edits.carry(carried)
    edits.relink(mirrors.links, [rename.new_root for rename in sites[folder]])
    edits.keep_owners(registry.codeowners, relocation)
    changes = edits.change_set()
    after = tree.overlaid(changes.after)
    owners = read_codeowners(after, registry.prefix)
    for fault in (
        *ignore_blockers(tree, after.ignore_rules(), moves, carried),
        *owner_faults(registry.codeowners, owners, relocation.files),
    ):
        raise RefusedError(fault.cause, path=skill.path, remedy=fault.remedy)
    notes = tuple(_notes(registry, skill, sites[folder]))
    return Outcome(changes=changes, mentions=rewritten.mentions, notes=notes)


def _splittable(merged: Entry) -> Skill:
    if not (isinstance(merged, Skill) and merged.cases):
        remedy = "Only a skill merged into cases can be split; else use undo or version control."
        raise SkillmergeError(f"{merged.name} has no cases", path=merged.path, remedy=remedy)
    if merged.external or merged.id == ".":
        remedy = "Name the folder or the repo that holds it as the registry."
        raise RefusedError("Its members would go outside", path=merged.path, remedy=remedy)
    for case in merged.cases:
        if case.member is None:
            cause = f"The case {case.name} is missing or cannot be read"
            raise RefusedError(cause, path=merged.path, remedy="Restore it from version control.")
    return merged


def _keep_rules_in_force(around: Surroundings, skill: Skill) -> None:
    """A rule that denies or guards the merged skill would not reach its members."""
    for rule in (rule for rule in around.skill_rules if rule.covers(skill.name)):
        beside = [other for other in around.skill_rules if other.path == rule.path]
        names = (spoken_name(case.former_name, case.former_folder) for case in skill.cases)
        if freed := [name for name in names if not any(r.covers(name) for r in beside)]:
            cause = f"It has {rule.shown}, which would not cover {', '.join(freed)}"
            remedy = "Add the same rule for each of them, or remove it."
            raise RefusedError(cause, path=rule.path, remedy=remedy)


def _rename(tree: Tree, skill: Skill, root: str, case: Case) -> Rename:
    target = posixpath.normpath(posixpath.join(root, "..", case.former_folder))
    parts = target.lower().split("/")
    if {"..", ".", "", ".git"} & set(parts) or not is_skill_file(case.former_file):
        cause = f"The case {case.name} would go outside the repo's files, to {target}"
        remedy = "Correct metadata.merged-cases, whose paths start at the skill's parent folder."
        raise RefusedError(cause, path=skill.path, remedy=remedy)
    if target != root and (tree.exists(target) or os.path.islink(tree.root / target)):
        remedy = "Move it away, or change the case's folder in metadata.merged-cases."
        raise RefusedError("The folder is in use again", path=target, remedy=remedy)
    skill_file = f"{root}/{posixpath.basename(skill.path)}"
    core = {*core_cases(skill)} & {other.name for other in skill.cases}
    return Rename(
        old_names=(skill.name,),
        old_folder=f"{root}/{case.name}",
        old_file=skill_file if skill.inline else f"{root}/{case.name}/{GUIDE}",
        new_name=case.former_name,
        new_root=target,
        new_folder=target,
        new_file=f"{target}/{case.former_file}",
        deferred=bool(core) and case.name not in core,
    )


def _split_site(
    tree: Tree, skill: Skill, root: str, site: Sequence[Rename], edits: Edits, into: Relocation
) -> dict[str, str | None]:
    """Restore each member's text, and say where every file below `root` goes."""
    skill_file = f"{root}/{posixpath.basename(skill.path)}"
    body = document_of(edits.text(skill_file)).body
    common = _common_files(tree, skill_file, site)
    moves: dict[str, str | None] = {p: None for p in tree.under(root) if not tree.is_private(p)}
    copies = []
    into.paths[root] = None
    for case, rename in zip(skill.cases, site, strict=True):
        stored = f"{rename.old_folder}/{INLINE_HEAD if skill.inline else GUIDE}"
        own = {path: relocated(path, rename) for path in tree.under(rename.old_folder)}
        own[stored] = rename.new_file
        moves |= own
        section = find_section(body, case.name) if skill.inline else None
        text = edits.text(stored) + (body[slice(*section)].encode() if section else b"")
        if not edits.content(stored).is_link:
            edits.edit(stored, member_text(text, skill, case, root, site).encode())
        for path in common:
            copies.append((f"{case.name}:{path}", rename.new_folder + path[len(root) :]))
            edits.create(copies[-1][1], edits.content(path))
        into.paths.update({rename.old_folder: rename.new_folder, stored: rename.new_file})
        into.folders[rename.new_folder] = [rename.old_folder]
        into.files.update({new: [old] for old, new in own.items()})
    if path := next(clashes(tree, [*moves.items(), *copies]), ""):
        raise RefusedError("Two files would have this path", path=path, remedy="Rename one.")
    return moves


def _common_files(tree: Tree, skill_file: str, site: Sequence[Rename]) -> list[str]:
    """The files that people have added beside the cases. Every member gets a copy."""
    root = posixpath.dirname(skill_file)
    folders = [rename.old_folder for rename in site]
    in_a_case = tuple(f"{folder}/" for folder in folders)
    common = [p for p in tree.under(root) if p != skill_file and not p.startswith(in_a_case)]
    codex = f"{root}/{CODEX_FILE}"
    if codex in common and tree.read(codex) == merged_codex_file(tree, folders).encode():
        common.remove(codex)
    return [path for path in common if not tree.is_private(path)]


def _carried_to(path: str, site: Sequence[Rename]) -> str:
    holders = [rename for rename in site if path.startswith(f"{rename.old_folder}/")]
    return relocated(path, holders[0]) if holders else path


def _notes(registry: Registry, skill: Skill, site: Sequence[Rename]) -> Iterator[str]:
    folders = ", ".join(registry.registry_path(rename.new_root) for rename in site)
    yield f"Split {skill.name} into {folders}."
    yield from handed_down_notes(skill)
    if common := _common_files(registry.tree, registry.tree_path(skill.path), site):
        yield f"Each member has a copy of {', '.join(common)}."
