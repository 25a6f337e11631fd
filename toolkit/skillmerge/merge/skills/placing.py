"""What a merged skill is called, and where it goes."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from skillmerge.merge.naming import name_holds, skill_name
from skillmerge.merge.proposal import MergeSpec
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.model import Skill

_PROVISIONAL = re.compile(
    r"(?i)(?:^|/)[._]?(?:experimental|drafts?|wip|in[-_]progress|incubat\w+|beta|preview)(?:/|$)"
)


def choose_name(
    around: Surroundings, members: Sequence[Skill], spec: MergeSpec, taken: Collection[str]
) -> str:
    if spec.keep:
        return members[0].name
    names, descriptions = zip(*chain.from_iterable(map(_cases, members)), strict=True)
    if members[0].cases and name_holds(members[0].name, names, descriptions):
        return members[0].name
    folders = [around.registry.tree_path(member.id) for member in members]
    own = {member.name for member in members}

    def is_ignored(folder: str) -> bool:
        """By its name. Where a rule hides every folder but a few, the merge adds an exception."""
        ignores, beside = (
            around.registry.tree.ignores,
            posixpath.join(posixpath.dirname(folder), "?"),
        )
        return ignores(f"{folder}/SKILL.md") and not ignores(f"{beside}/SKILL.md")

    def is_free(name: str) -> bool:
        folder = choose_folder(members, folders, name, spec)
        return (
            name not in taken
            and (name in own or name not in around.commands)
            and not around.holder_of(name, folder, members)
            and not is_ignored(folder)
        )

    return skill_name(
        names,
        descriptions,
        is_free,
        duplicate=spec.duplicate and not members[0].cases,
        umbrella=spec.umbrella,
        rivals=around.rivals,
    )


def _cases(member: Skill) -> list[tuple[str, str]]:
    """The name and description of each skill that it stands for."""
    former = [(c.former_name, c.member.listing if c.member else c.when) for c in member.cases]
    return former or [(member.name, member.listing)]


def choose_folder(
    members: Sequence[Skill], folders: Sequence[str], name: str, spec: MergeSpec
) -> str:
    """Beside the member whose name it takes, or else where most members are.

    A skill that people rely on is never moved among those that are still on trial.
    """
    if spec.keep:
        return folders[0]
    parents = [posixpath.dirname(folder) for folder in folders]
    hosts = [p for m, p in zip(members, parents, strict=True) if m.cases or m.name == name]
    candidates = [*hosts, *(parent for parent, _ in Counter(parents).most_common())]
    return posixpath.join(min(candidates, key=lambda p: bool(_PROVISIONAL.search(p))), name)
