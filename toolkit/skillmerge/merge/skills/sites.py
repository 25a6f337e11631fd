"""Each place that holds a merge's members, as originals, copies or links, and what moves there."""

import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from skillmerge.merge.skills.guards import Relocation
from skillmerge.model import Skill
from skillmerge.paths import is_within, shared_length
from skillmerge.registry import Registry
from skillmerge.registry.discover import exclusion, is_skill_file
from skillmerge.registry.tree import Tree
from skillmerge.rewrite import Rename, is_record


@dataclass(frozen=True)
class Site:
    """One copy of a merged skill: the registry's own, or a mirror. Paths are in the tree."""

    folder: str
    skill_file: str
    renames: tuple[Rename, ...]  # one a member or, in a split, one a case
    relocation: Relocation
    forwarded: tuple[Rename, ...] = ()  # the old names that are to keep working


def relocated(path: str, rename: Rename) -> str:
    return posixpath.join(rename.new_folder, path[len(rename.old_folder) :].lstrip("/"))


def unlisted(tree: Tree, folder: str) -> Iterator[str]:
    """The ignored files and folders below `folder`, and its empty folders."""
    with os.scandir(tree.root / folder) as entries:
        paths = sorted(posixpath.join(folder, entry.name) for entry in entries)
    for path in paths:
        if path not in tree.files:
            yield from unlisted(tree, path) if tree.under(path) else [path]


def clashes(tree: Tree, moves: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """The new paths that two files want, or that a file which stays already has."""
    pairs = list(moves)
    vacated = {old for old, _ in pairs}
    wanted: dict[str, str] = {}  # some file systems ignore letter case
    for old, new in pairs:
        if new is None:
            continue
        other = wanted.setdefault(new.casefold(), old)
        is_a_folder = tree.under(new) and not vacated.issuperset(tree.under(new))
        already_alike = other.casefold() == old.casefold()
        if not already_alike or is_a_folder or (new in tree.files and new not in vacated):
            yield new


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
    # Where a merged skill is linked, so are the folders of its cases in place.
    beside_them = (
        posixpath.normpath(f"{mirror}/{case.folder}")
        for mirror, index in unplaced.items()
        for case in members[index].cases
        if case.in_place
    )
    listed = filter(tree.files.__contains__, {*unplaced, *beside_them})
    links = sorted(path for path in listed if stat.S_ISLNK(tree.mode(path)))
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


class Outside:
    """Mirrors in the repo but outside the registry, such as links in `.claude/skills`."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._excluded = exclusion(registry)
        # What may be a link or a copy's SKILL.md, by the name of the folder that it stands for.
        self._by_name: dict[str, list[str]] = defaultdict(list)
        names = {posixpath.basename(skill.id) for skill in registry.skills}
        for path in registry.tree.paths if registry.prefix else ():
            name = _place(path).rpartition("/")[2]
            if name in names and not is_within(path, registry.prefix):
                self._by_name[name].append(path)

    def with_mirrors(self, skill: Skill) -> Skill:
        found = [self._registry.registry_path(_place(path)) for path in self._mirrors(skill)]
        return replace(skill, mirrors=(*skill.mirrors, *found)) if found else skill

    def _mirrors(self, skill: Skill) -> Iterator[str]:
        registry, tree = self._registry, self._registry.tree
        for path in self._by_name.get(posixpath.basename(skill.id), ()):
            if self._excluded(path) or is_record(tree, path):
                continue
            if os.path.islink(file := tree.root / path):
                is_mirror = os.path.realpath(file) == str(registry.folder / skill.id)
            else:
                is_copy = is_skill_file(path) and tree.can_read(path)
                is_mirror = is_copy and tree.read(path) == tree.read(registry.tree_path(skill.path))
            if is_mirror:
                yield path


def _place(path: str) -> str:
    return posixpath.dirname(path) if is_skill_file(path) else path
