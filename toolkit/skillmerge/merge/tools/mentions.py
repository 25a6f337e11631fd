"""The permission rules, and the other places, that name a tool."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.merge.local_settings import local_settings_paths
from skillmerge.merge.proposal import Blocker
from skillmerge.merge.tools.draft import Draft
from skillmerge.registry import Registry
from skillmerge.registry.tools.json_tools import sidecar_path

_TEXT = re.compile(r"\.(?:jsonc?|ya?ml|toml|md|py|[cm]?[jt]s|sh)$", re.IGNORECASE)
_RULE = re.compile(r"mcp__[\w.*+-]+?__([\w.*+-]*)(?:\((?:\?:)?([\w.*+|-]+)\)([\w.*+-]*))?")
_FRONTMATTER = re.compile(r"---\r?\n.*?\n---", re.DOTALL)
_NAMED = re.compile(r"""(?<![\w-])[^\W_]+(?:[_-]+[^\W_]+)+|(?<=["'`])\w+(?=["'`])""")
_PLACES_SHOWN = 5


@dataclass(frozen=True)
class _Rule:
    place: str
    text: str
    pattern: str  # a tool's name, perhaps with wildcards


class Mentions:
    """One pass over the repo, for every name that some merge retires."""

    def __init__(self, registry: Registry, names: Collection[str]) -> None:
        self._registry = registry
        self._rules: dict[str, list[_Rule]] = defaultdict(list)  # by last word; "*" for wildcards
        self._places: dict[str, list[str]] = defaultdict(list)
        sources = {registry.tree_path(tool.path) for tool in registry.tools}
        sources |= set(map(sidecar_path, sources))
        tiers = registry.settings.folder / registry.settings.tiers  # follows a merge by itself
        sources.add(Path(os.path.relpath(tiers, registry.tree.root)).as_posix())
        for path, text in self._texts():
            for rule in _rules(path, text) if "mcp__" in text else ():
                self._rules[_last_word(rule.pattern)].append(rule)
            if path not in sources and (len(names) > 64 or any(name in text for name in names)):
                self._note(path, _NAMED.findall(text), names)
        for tool in registry.tools:
            if tool.name not in names:
                self._note(
                    f"the description of {tool.name}", _NAMED.findall(tool.description), names
                )

    def _note(self, place: str, found: list[str], names: Collection[str]) -> None:
        for name in {word.rpartition("__")[2] for word in found}:
            if name in names:
                self._places[name].append(place)

    def _texts(self) -> Iterator[tuple[str, str]]:
        tree, local = self._registry.tree, local_settings_paths(self._registry)
        for path in sorted({*filter(_TEXT.search, tree.files), *local}):
            try:
                yield path, tree.read(path, MAX_REFERRER_BYTES).decode("utf-8-sig", "replace")
            except SkillmergeError:
                continue  # absent, or no settings file

    def blockers(self, draft: Draft) -> Iterator[Blocker]:
        """Rules that would stop covering a member, or start to."""
        names = [member.name for member in draft.members]
        words = dict.fromkeys(map(_last_word, ("*", draft.spec.name, *names)))
        for rule in (rule for word in words for rule in self._rules.get(word, ())):
            covered = [name for name in names if self._covers(rule.pattern, name)]
            after = self._covers(rule.pattern, draft.spec.name)
            if covered != (names if after else []):
                cause = f"{rule.place} has {rule.text}, which names "
                cause += f"{', '.join(covered)}." if covered else f"the new {draft.spec.name}."
                remedy = f"Rewrite the rule: one for {draft.spec.name} covers every case."
                yield Blocker("permission-rule", cause, remedy)

    def _covers(self, pattern: str, name: str) -> bool:
        # A server that is mounted in another puts a prefix before each of its names.
        prefixed = pattern.endswith(f"_{name}") and pattern not in self._registry.by_name
        mountable = self._registry.tools[0].source == "python"
        return fnmatchcase(name, pattern) or (prefixed and mountable)

    def notes(self, draft: Draft) -> Iterator[str]:
        for member in draft.members:
            if member.name != draft.spec.name and (places := self._places.get(member.name)):
                more = len(places) - _PLACES_SHOWN
                listed = ", ".join(places[:_PLACES_SHOWN]) + (f" and {more} more" * (more > 0))
                yield f"{member.name} is still named in {listed}."


def _last_word(pattern: str) -> str:
    return "*" if "*" in pattern else pattern.rpartition("_")[2]


def _rules(path: str, text: str) -> Iterator[_Rule]:
    if path.lower().endswith(".md"):  # in its prose, a name is a mention and not a rule
        text = found[0] if (found := _FRONTMATTER.match(text)) else ""
    for number, line in enumerate(text.split("\n"), 1):
        for rule in _RULE.finditer(line):
            for choice in (rule[2] or "").split("|"):
                pattern = re.sub(r"\.[*+]", "*", f"{rule[1]}{choice}{rule[3] or ''}").rstrip(".")
                yield _Rule(f"{path}:{number}", rule[0], pattern)
