"""What every merge needs to know about the rest of the repo, worked out once and on demand."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillmerge.merge.naming import tokens
from skillmerge.merge.skills.outside import Outside
from skillmerge.merge.skills.permissions import SkillRule, read_skill_rules
from skillmerge.merge.skills.plugins import Plugins
from skillmerge.model import Skill
from skillmerge.paths import ancestors
from skillmerge.registry import Registry
from skillmerge.registry.ignore import IgnoreRules
from skillmerge.registry.surfaces import Surface, load_surfaces

_MARKED_NAME = re.compile(r"[`/]([\w-]+)")


@dataclass(frozen=True)
class Surroundings:
    registry: Registry

    @cached_property
    def surfaces(self) -> dict[str, Surface]:
        return load_surfaces(self.registry.settings)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.registry)

    @cached_property
    def outside(self) -> Outside:
        return Outside(self.registry)

    @cached_property
    def skill_rules(self) -> list[SkillRule]:
        return read_skill_rules(self.registry)

    @cached_property
    def name_tokens(self) -> Counter[str]:
        """How many skills have each token in their name."""
        return Counter(t for skill in self.registry.skills for t in set(tokens(skill.name)))

    @cached_property
    def reference_counts(self) -> Counter[str]:
        """How many other skills give each name in backticks or in a path."""
        return Counter(
            name
            for skill in self.registry.skills
            for name in self.registry.by_name.keys() & _MARKED_NAME.findall(skill.body)
            if name != skill.name
        )

    @cached_property
    def folders_by_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for skill in self.registry.skills:
            for folder in map(self.registry.tree_path, (skill.id, *skill.mirrors)):
                for name in {skill.name, posixpath.basename(folder)}:
                    folders.setdefault(name, []).append(folder)
        return folders

    @cached_property
    def _ignore_rules(self) -> IgnoreRules:
        return self.registry.tree.ignore_rules()

    def ignores(self, path: str) -> bool:
        return self._ignore_rules.hides(path)

    @cached_property
    def _skill_folders(self) -> set[str]:
        return {self.registry.tree_path(skill.id) for skill in self.registry.skills}

    def with_parent_skills(self, folder: str) -> list[str]:
        """`folder`, and the folders of the skills that it is nested in."""
        return [path for path in ancestors(folder) if path in self._skill_folders]

    def holder_of(self, name: str, folder: str, members: Sequence[Skill]) -> str:
        """What, other than a member, already has this name or this folder."""
        registry = self.registry
        ids = {id for member in members for id in (member.id, *member.mirrors)}
        if registry.registry_path(folder) not in ids:
            path = registry.tree.root / folder
            if path.is_symlink() or path.is_file() or (path.is_dir() and any(path.iterdir())):
                return f"the path {folder}"
        if any(member.name == name for member in members):
            return ""  # a name that repeats already is no worse off
        other = [*registry.by_name.get(name, ()), registry.by_former_name.get(name)][0]
        return f"the skill in {other.id}" if other and other.id not in ids else ""
