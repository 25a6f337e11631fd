"""Turning a merged skill back into its members, with the edits made since."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.merge.proposal import Outcome
from skillmerge.merge.skills.codex import CODEX_FILE, merged_codex_file
from skillmerge.merge.skills.edits import Edits
from skillmerge.merge.skills.ignored import ignore_blockers
from skillmerge.merge.skills.keys import (
    ALLOWED_TOOLS,
    BEHAVIOUR,
    canonical,
    meaning,
    shared_keys,
    shared_metadata,
)
from skillmerge.merge.skills.mirrors import find_mirrors
from skillmerge.merge.skills.moves import clashes, relocated, unlisted
from skillmerge.merge.skills.owners import Relocation
from skillmerge.merge.skills.skill_md import added_text, document_of, with_yaml
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.merge.skills.verify import owner_faults
from skillmerge.merge.skills.yaml_text import set_keys, set_metadata
from skillmerge.model import Case, Entry, Skill
from skillmerge.registry import Registry
from skillmerge.registry.codeowners import read_codeowners
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.merged import BOOKKEEPING_KEYS, GUIDE, INLINE_HEAD, find_section
from skillmerge.registry.skill_file import metadata_of
from skillmerge.registry.tree import Tree
from skillmerge.rewrite import Rename, Renames, restore_references

_WRITTEN_BY_THE_MERGE = ("name", "description", "metadata", "owners", "tags", *BOOKKEEPING_KEYS)


def build_split(registry: Registry, merged: Entry) -> Outcome:
    skill, tree = _splittable(merged), registry.tree
    folder = registry.tree_path(skill.id)
    mirrors = find_mirrors(registry, [skill], folder)
    roots = [folder, *(copy for copy, _ in mirrors.copies)]
    sites = {root: [_rename(tree, skill, root, case) for case in skill.cases] for root in roots}
    renames = Renames(
        renames=[rename for site in sites.values() for rename in site],
        folders_by_name=Surroundings(registry).folders_by_name,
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


def _rename(tree: Tree, skill: Skill, root: str, case: Case) -> Rename:
    target = posixpath.normpath(posixpath.join(root, "..", case.former_folder))
    parts = target.lower().split("/")
    if {"..", ".", "", ".git"} & set(parts) or not is_skill_file(case.former_file):
        cause = f"The case {case.name} would go outside the repo's files, to {target}"
        raise RefusedError(cause, path=skill.path, remedy="Correct metadata.merged-cases.")
    if target != root and (tree.exists(target) or os.path.islink(tree.root / target)):
        remedy = "Move it away, or change the case's folder in metadata.merged-cases."
        raise RefusedError("The folder is in use again", path=target, remedy=remedy)
    skill_file = f"{root}/{posixpath.basename(skill.path)}"
    return Rename(
        old_names=(skill.name,),
        old_folder=f"{root}/{case.name}",
        old_file=skill_file if skill.inline else f"{root}/{case.name}/{GUIDE}",
        new_name=case.former_name,
        new_root=target,
        new_folder=target,
        new_file=f"{target}/{case.former_file}",
    )


def _split_site(
    tree: Tree, skill: Skill, root: str, site: Sequence[Rename], edits: Edits, into: Relocation
) -> dict[str, str | None]:
    """Restore each member's text, and say where every file below `root` goes."""
    skill_file = f"{root}/{posixpath.basename(skill.path)}"
    body = document_of(edits.text(skill_file)).body
    common = _common_files(tree, skill_file, site)
    moves: dict[str, str | None] = dict.fromkeys(tree.under(root))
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
            edits.edit(stored, _with_common_edits(text, skill, case).encode())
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
    return common


def _carried_to(path: str, site: Sequence[Rename]) -> str:
    holders = [rename for rename in site if path.startswith(f"{rename.old_folder}/")]
    return relocated(path, holders[0]) if holders else path


def _with_common_edits(data: bytes, skill: Skill, case: Case) -> str:
    """A member's text, with what was added to the merged SKILL.md for all cases."""
    document = document_of(data)
    if added := added_text(skill.body, skill.name, skill.cases):
        for folder in (f"({case.name}/", f"`{case.name}/"):
            added = added.replace(folder, folder[0])
        newline = "\r\n" if "\r\n" in document.head else "\n"
        added = f"\n{added}\n\n".replace("\n", newline)
        document = replace(document, body=added + document.body.lstrip("\r\n"))
    keys, metadata = _changed_keys(skill)
    yaml = set_keys(document.yaml, keys)
    if metadata and case.member:
        yaml = set_metadata(yaml, metadata_of(case.member.frontmatter), metadata)
    return with_yaml(document, yaml)


def _changed_keys(skill: Skill) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys and the metadata of SKILL.md that are not what merging its cases gives today."""
    members = [case.member for case in skill.cases if case.member]

    def changed(now: Mapping[str, Any], merged: Mapping[str, Any]) -> dict[str, Any]:
        # A descriptive key that only the guides have now was edited there, so it stays.
        in_force = [key for key in merged if canonical(key) in (*BEHAVIOUR, ALLOWED_TOOLS)]
        return {
            key: now.get(key)
            for key in (*now, *in_force)
            if key not in _WRITTEN_BY_THE_MERGE and meaning(now, key) != meaning(merged, key)
            if canonical(key) in (*BEHAVIOUR, ALLOWED_TOOLS) or not _any_has(members, key)
        }

    return (
        changed(skill.frontmatter, shared_keys(members)),
        changed(metadata_of(skill.frontmatter), shared_metadata(members)),
    )


def _any_has(members: Sequence[Skill], key: str) -> bool:
    return any(key in m.frontmatter or key in metadata_of(m.frontmatter) for m in members)


def _notes(registry: Registry, skill: Skill, site: Sequence[Rename]) -> Iterator[str]:
    folders = ", ".join(registry.registry_path(rename.new_root) for rename in site)
    yield f"Split {skill.name} into {folders}."
    yield "Each has its own description again; the merged one and the list of cases are gone."
    if added_text(skill.body, skill.name, skill.cases):
        yield "Text that was added to the merged SKILL.md now opens each member."
    if keys := [key for changed in _changed_keys(skill) for key in changed]:
        yield f"Each member takes the merged skill's {', '.join(keys)}."
    if common := _common_files(registry.tree, registry.tree_path(skill.path), site):
        yield f"Each member has a copy of {', '.join(common)}."
