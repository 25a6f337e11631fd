"""The other places that hold a merge's members, as copies or as symlinks."""

import posixpath
import stat
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skillmerge.model import Skill
from skillmerge.paths import shared_length
from skillmerge.registry import Registry


@dataclass(frozen=True)
class Mirrors:
    """Paths are in the tree."""

    # The merged skill's folder and the members' folders, for each copy that holds them all.
    copies: Sequence[tuple[str, Sequence[str]]] = ()
    links: Sequence[str] = ()  # symlinks to members; each folder of them gets one to the merge
    partial: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the names a folder holds


def find_mirrors(registry: Registry, members: Sequence[Skill], folder: str) -> Mirrors:
    """`folder` is where the merged skill goes in the registry itself."""
    tree = registry.tree
    originals = [registry.tree_path(member.id) for member in members]
    unplaced = {
        registry.tree_path(mirror): index
        for index, member in enumerate(members)
        for mirror in member.mirrors
    }
    links = sorted(p for p in unplaced if p in tree.files and stat.S_ISLNK(tree.mode(p)))
    host = _nearest(originals, folder)
    copies = []

    def beside(mirror: str) -> str:
        return posixpath.dirname(mirror)

    def above_same_layout(mirror: str) -> str:
        parts = mirror.split("/")
        shared = shared_length(parts[::-1], originals[unplaced[mirror]].split("/")[::-1])
        return "/".join(parts[: len(parts) - shared])

    for place_of in (beside, above_same_layout):
        for held in _by_place(unplaced, place_of).values():
            if len(held) == len(members):
                folders = [held[index] for index in range(len(members))]
                for mirror in folders:
                    del unplaced[mirror]
                if all(tree.under(mirror) for mirror in folders):
                    same = folder == originals[host]
                    name = posixpath.basename(folders[host] if same else folder)
                    copies.append((posixpath.join(beside(folders[host]), name), folders))
                elif any(tree.under(mirror) for mirror in folders):
                    unplaced |= {m: i for i, m in enumerate(folders) if tree.under(m)}
    partial = {
        place or ".": [members[index].name for index in held]
        for place, held in _by_place(unplaced, beside).items()
    }
    return Mirrors(copies, links, partial)


def _nearest(originals: Sequence[str], folder: str) -> int:
    """The index of the member that the merged skill replaces or stands beside."""
    parents = [posixpath.dirname(original) for original in originals]
    return (
        originals.index(folder) if folder in originals else parents.index(posixpath.dirname(folder))
    )


def _by_place(
    mirrors: Mapping[str, int], place_of: Callable[[str], str]
) -> dict[str, dict[int, str]]:
    places: dict[str, dict[int, str]] = defaultdict(dict)
    for mirror, index in sorted(mirrors.items()):
        places[place_of(mirror)].setdefault(index, mirror)
    return places
