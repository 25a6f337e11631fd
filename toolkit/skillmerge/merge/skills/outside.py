"""Mirrors that lie in the repo but outside the registry, such as links in `.claude/skills`."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from skillmerge.model import Skill
from skillmerge.paths import is_within
from skillmerge.registry import Registry
from skillmerge.registry.discover import exclusion, is_skill_file
from skillmerge.rewrite.exempt import record_reason


class Outside:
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
            if self._excluded(path) or record_reason(tree, path, b""):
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
