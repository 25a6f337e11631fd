"""The permission rules, overrides and hook matchers that name skills."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.merge.local_settings import local_settings_paths
from skillmerge.registry import Registry
from skillmerge.registry.packaging import read_object

_SKILL_RULE = re.compile(r"Skill\(/?(?:[\w.-]+:)?([^\s():]+)[^()]*\)")
_RULE_FILE = re.compile(
    r"(settings[\w.-]*|hooks|plugin)\.json$"
    r"|(^|/)(\.github/workflows/[^/]+|(agents|commands)/[^/]+\.md)$"
)


@dataclass(frozen=True)
class SkillRule:
    path: str
    shown: str
    pattern: str  # a name, perhaps with wildcards

    def covers(self, name: str) -> bool:
        return fnmatchcase(name, self.pattern)


def read_skill_rules(registry: Registry) -> list[SkillRule]:
    tree = registry.tree
    paths = {path for path in tree.paths if _RULE_FILE.search(path)}
    paths |= local_settings_paths(registry)
    rules: list[SkillRule] = []
    for path in sorted(paths):
        try:
            rules += _calls(path, tree.read(path, MAX_REFERRER_BYTES).decode(errors="replace"))
        except SkillmergeError:
            continue  # absent, or unreadable to the client too
        if path.endswith(".json"):
            rules += _settings(path, read_object(tree, path))
    for skill in registry.skills:
        tools = [value for key, value in skill.frontmatter.items() if key.endswith("tools")]
        rules += _calls(registry.tree_path(skill.path), json.dumps(tools)) if tools else ()
    return rules


def _calls(path: str, text: str) -> Iterator[SkillRule]:
    return (SkillRule(path, found[0], found[1]) for found in _SKILL_RULE.finditer(text))


def _settings(path: str, settings: dict[str, Any]) -> Iterator[SkillRule]:
    overrides, hooks = settings.get("skillOverrides"), settings.get("hooks")
    for name in overrides if isinstance(overrides, dict) else ():
        yield SkillRule(path, f"skillOverrides for {name}", name)
    guards = hooks.get("UserPromptExpansion") if isinstance(hooks, dict) else None
    for guard in guards if isinstance(guards, list) else ():
        matcher = str(guard.get("matcher", "")) if isinstance(guard, dict) else ""
        for name in re.findall(r"[\w*-]+", matcher.replace(".*", "*").replace(".+", "*")):
            yield SkillRule(path, f"the hook matcher {matcher}", name)
