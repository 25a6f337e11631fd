"""The renames of one run, indexed: where a path goes, and which skill a name means."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

from skillmerge.paths import ancestors, shared_length
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.merged import INLINE_HEAD
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.renames import Rename, Renames


def is_inline(rename: Rename) -> bool:
    """Whether the skill's text is, on one side of the change, a level above its files."""
    was_beside = posixpath.dirname(rename.old_file) == rename.old_folder
    return was_beside != (posixpath.dirname(rename.new_file) == rename.new_folder)


def spoken_name(name: str, folder: str) -> str:
    """What people call a skill: its name, or its folder's where the name is a title."""
    return name if name == name.lower() and " " not in name else posixpath.basename(folder)


class Moves:
    """In a split (`restoring`), the renames of a merged skill's cases share one old root."""

    def __init__(self, tree: Tree, renames: Renames, restoring: bool = False) -> None:
        self.tree = tree
        self.registry = renames.registry
        self.restoring = restoring
        self._folders_by_name = renames.folders_by_name
        moving = [r for r in renames.renames if r.old_folder != r.new_folder]
        self.by_folder = {r.old_folder: r for r in moving}
        self.done = {r for r in moving if self._is_done(r)}
        self.by_root: dict[str, list[Rename]] = defaultdict(list)
        self.by_new_root: dict[str, list[Rename]] = defaultdict(list)
        self.roots_by_name: dict[str, dict[str, None]] = defaultdict(dict)
        for rename in moving:
            root = self.old_root(rename)
            self.by_root[root].append(rename)
            self.by_new_root[rename.new_root].append(rename)
            for name in filter(None, (*rename.old_names, posixpath.basename(root))):
                self.roots_by_name[name][root] = None
        self._answers: dict[Hashable, list[Rename] | None] = {}
        self.new_names = {rename.new_name for rename in moving}

    def old_root(self, rename: Rename) -> str:
        return posixpath.dirname(rename.old_folder) if self.restoring else rename.old_folder

    def _is_done(self, rename: Rename) -> bool:
        """Whether the tree already shows this merge, so that only leftovers can be stale."""
        if self.restoring:
            return False
        if rename.old_file not in self.tree.files:
            return True
        if not (rename.case and rename.new_file in self.tree.files):
            return False
        if not is_inline(rename):
            return self._is_merged(rename.new_root)
        return f"{rename.new_folder}/{INLINE_HEAD}" in self.tree.files

    def _is_merged(self, folder: str) -> bool:
        file = self.skill_files.get(folder)
        return bool(file and b"merged-cases" in self.tree.read(file))

    def is_retired(self, rename: Rename) -> bool:
        """Whether its files are dropped in favour of a skill that is kept."""
        stays = rename.new_file in self.tree.files and rename.new_folder not in self.by_folder
        return stays and not (rename.case or self.restoring)

    def holder(self, path: str) -> Rename | None:
        """The rename whose old folder holds `path`."""
        return next((self.by_folder[f] for f in ancestors(path) if f in self.by_folder), None)

    def root_above(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.by_root), None)

    def moved(self, path: str, rename: Rename) -> str:
        if path == rename.old_file:
            return rename.new_file
        return rename.new_folder + path[len(rename.old_folder) :]

    def existed(self, path: str) -> bool:
        """Whether `path` is there, or was until an earlier merge moved it."""
        if self.tree.exists(path):
            return True
        rename = self.holder(path) if self.done else None
        return bool(rename and rename in self.done and self.tree.exists(self.moved(path, rename)))

    @cached_property
    def skill_files(self) -> dict[str, str]:
        """Each skill's folder, with its SKILL.md."""
        return {posixpath.dirname(p): p for p in self.tree.paths if is_skill_file(p)}

    @cached_property
    def _folders_by_basename(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for folder in self.skill_files:
            folders[posixpath.basename(folder)].append(folder)
        return dict(folders)

    def skill_above(self, path: str) -> str | None:
        return next((folder for folder in ancestors(path) if folder in self.skill_files), None)

    def is_skill_name(self, name: str) -> bool:
        known = (self.roots_by_name, self._folders_by_name, self._folders_by_basename)
        return name in self.new_names or any(name in names for names in known)

    def live_folders(self, name: str) -> list[str]:
        """The skills in the tree that answer to `name`."""
        named = (*self._folders_by_name.get(name, ()), *self._folders_by_basename.get(name, ()))
        return [folder for folder in dict.fromkeys(named) if folder in self.skill_files]

    def meant(
        self, name: str, path: str, written: Sequence[str] = (), plugin: str = ""
    ) -> list[Rename] | None:
        """The renames of the skill that `name` means in the file at `path`.

        `written` are the folders spelled before the name. The answer is empty when it means a
        skill that stays, and None when two skills are equally near.
        """
        question = name, path.rpartition("/")[0], tuple(written), plugin
        if question not in self._answers:
            self._answers[question] = self._nearest(*question)
        return self._answers[question]

    def _nearest(
        self, name: str, path: str, written: Sequence[str], plugin: str
    ) -> list[Rename] | None:
        folders = list(dict.fromkeys((*self.roots_by_name[name], *self.live_folders(name))))
        if len(folders) > 1:
            if any(f not in self.by_root for f in folders) and self._all_done(name):
                return []
            here = path.split("/")
            nearness = {
                folder: (
                    plugin in parts,
                    shared_length(reversed(written), parts[-2::-1]),
                    shared_length(here, parts),
                    "/." not in f"/{folder}",  # a client's dot-folder holds copies
                )
                for folder in folders
                for parts in [folder.split("/")]
            }
            best = max(nearness.values())
            folders = [folder for folder in folders if nearness[folder] == best]
        tied = [self.by_root.get(folder, []) for folder in folders]
        outcomes = {tuple((r.new_name, r.case) for r in renames) for renames in tied}
        return tied[0] if len(outcomes) == 1 else None

    def taken(self) -> set[str]:
        """The merged-away names that a skill has again. Only in a path can they be stale."""
        return {n for n in self.roots_by_name if self._all_done(n) and self.live_folders(n)}

    def _all_done(self, name: str) -> bool:
        return all(self.by_root[root][0] in self.done for root in self.roots_by_name[name])
