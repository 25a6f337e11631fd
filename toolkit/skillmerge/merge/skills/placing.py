"""What a merged skill is called, and where it goes."""

import posixpath
from collections import Counter
from collections.abc import Collection, Sequence

from skillmerge.merge.naming import is_portable, name_fault, numbered, suggest_name, tokens
from skillmerge.merge.proposal import MergeSpec
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.model import Skill


def choose_name(
    around: Surroundings, members: Sequence[Skill], spec: MergeSpec, taken: Collection[str]
) -> str:
    if spec.keep or members[0].cases:
        return members[0].name
    folders = [around.registry.tree_path(member.id) for member in members]

    def is_free(name: str) -> bool:
        folder = choose_folder(members, folders, name, spec)
        return (
            not name_fault(name)
            and is_portable(name)
            and name not in taken
            and not around.holder_of(name, folder, members)
            and not around.ignores(f"{folder}/SKILL.md")
        )

    def is_specific(name: str) -> bool:
        # One word that other skills' names have too would claim their requests as well.
        own = sum(name in tokens(member.name) for member in members)
        return is_free(name) and ("-" in name or around.name_tokens[name] <= own)

    names, descriptions = [m.name for m in members], [m.description for m in members]
    if name := suggest_name(names, is_specific, "", descriptions=descriptions):
        return name
    ranked = sorted(members, key=lambda member: -around.reference_counts[member.name])
    legal = ["-".join(t for t in tokens(m.name) if is_portable(t)) or "skill" for m in ranked]
    return next(filter(is_free, legal), "") or numbered(legal[0], is_free)


def choose_folder(
    members: Sequence[Skill], folders: Sequence[str], name: str, spec: MergeSpec
) -> str:
    """Beside the member whose name it takes, or else where most members are."""
    if spec.keep:
        return folders[0]
    parents = [posixpath.dirname(folder) for folder in folders]
    hosts = [p for m, p in zip(members, parents, strict=True) if m.cases or m.name == name]
    return posixpath.join((hosts or [Counter(parents).most_common(1)[0][0]])[0], name)
