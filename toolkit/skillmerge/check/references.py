"""References to retired skills: whatever an apply would have rewritten, had it been there."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillmerge.check.findings import Finding, Place
from skillmerge.check.members import Retired, retired_in
from skillmerge.check.rules import Rule
from skillmerge.model import Skill
from skillmerge.registry import Registry
from skillmerge.registry.discover import exclusion
from skillmerge.registry.merged import GUIDE

if TYPE_CHECKING:
    from skillmerge.rewrite import Rename


def retired_references(registry: Registry) -> Iterator[Finding]:
    retired = [
        old
        for old in (retired_in(registry) if registry.skills else ())
        if registry.by_id.get(old.id, old.holder) is old.holder  # one that is back has its own rule
    ]
    if not retired:
        return
    from skillmerge.rewrite import Renames, find_references

    by_name = {name: old for old in retired for name in _names(old)}
    renames = Renames(
        renames=[_rename(registry, old) for old in retired],
        folders_by_name={
            name: [registry.tree_path(entry.id) for entry in entries]
            for name, entries in registry.by_name.items()
        },
        registry=registry.prefix,
    )
    excluded = exclusion(registry)
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    for reference in find_references(registry.tree, renames):
        old = by_name.get(reference.name)
        if old is None or excluded(reference.path):
            continue
        earlier = lines[reference.path, old.name]
        earlier.append(reference.line)
        path = registry.registry_path(reference.path)
        case = f" ({old.case.name} case)" if old.case else ""
        yield Finding(
            rule=Rule.RETIRED_REFERENCE,
            place=Place(path, reference.line),
            message=f"{reference.name} is now {old.holder.name}{case}.",
            remedy="Use the merged skill's name, or the path of the case's folder inside it.",
            subjects=(path, old.name, str(len(earlier))),
            related=(Place.of(old.holder),),
        )


def _names(old: Retired) -> tuple[str, ...]:
    return tuple(dict.fromkeys((old.name, posixpath.basename(old.id))))


def _rename(registry: Registry, old: Retired) -> "Rename":
    from skillmerge.rewrite import Rename

    holder, case = old.holder, old.case
    root, old_folder = registry.tree_path(holder.id), registry.tree_path(old.id)
    folder = posixpath.join(root, case.name) if case else root
    has_guide = case and isinstance(holder, Skill) and not holder.inline
    return Rename(
        old_names=_names(old),
        old_folder=old_folder,
        old_file=posixpath.join(old_folder, case.former_file if case else "SKILL.md"),
        new_name=holder.name,
        new_root=root,
        new_folder=folder,
        new_file=f"{folder}/{GUIDE}" if has_guide else registry.tree_path(holder.path),
        case=case.name if case else "",
    )
