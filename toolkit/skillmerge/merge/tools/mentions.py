"""The places that still name a tool once it is merged."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.merge.tools.draft import NAME_IN_TEXT
from skillmerge.registry import Registry
from skillmerge.registry.tools.files import is_test
from skillmerge.registry.tools.json_tools import sidecar_path
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.questions import Kind, Question, Spot, grouped

_TEXT = re.compile(r"\.(?:jsonc?|ya?ml|toml|mdx?|py|[cm]?[jt]s|sh)$", re.IGNORECASE)
_OURS = re.compile(r"^\s*# case \S+: was |\(was [\w.-]+\)")
_KINDS = {".md": Kind.TEXT, ".mdx": Kind.TEXT, ".json": Kind.VALUE, ".yaml": Kind.VALUE}
_SHOWN_CHARACTERS = 120


def _texts(tree: Tree) -> Iterator[tuple[str, str]]:
    for path in filter(_TEXT.search, tree.paths):
        with suppress(SkillmergeError):  # a link to nothing, or too large to be about a tool
            yield path, tree.read(path, MAX_REFERRER_BYTES).decode("utf-8-sig", "replace")


def mentions(after: Registry, names: Collection[str]) -> tuple[Question, ...]:
    """The lines that still have these names. None is edited: a call needs its `case` as well."""
    maps = {after.tree_path(tool.path) for tool in after.tools if tool.source == "json"}
    maps |= set(map(sidecar_path, maps))
    tiers = after.settings.folder / after.settings.tiers  # follows a merge by itself
    maps.add(Path(os.path.relpath(tiers, after.tree.root)).as_posix())
    asked = []
    for path, text in _texts(after.tree):
        if path in maps or not (len(names) > 64 or any(name in text for name in names)):
            continue
        is_private = after.tree.is_private(path)
        kind = Kind.UNTRACKED if is_private else _KINDS.get(posixpath.splitext(path)[1], Kind.CODE)
        for number, line in enumerate(text.split("\n"), 1):
            for found in NAME_IN_TEXT.finditer(line):
                name = found[0].rpartition("__")[2]
                if name in names and not _OURS.search(line) and _is_the_tool(path, line, found):
                    shown = "" if is_private else line.strip()[:_SHOWN_CHARACTERS]
                    asked.append((name, kind, Spot(path, number, shown)))
    return grouped(asked)


def _is_the_tool(path: str, line: str, found: re.Match[str]) -> bool:
    """In Python the function keeps the name, so only a string or a marked word is the tool."""
    if not path.endswith(".py"):
        return True
    marks = line[found.start() - 1 : found.start()] + line[found.end() : found.end() + 1]
    if not re.fullmatch("[`*\"']{2}", marks) or path.endswith("__init__.py"):  # as in `__all__`
        return False
    return not is_test(path) or "tool" in line.lower()
