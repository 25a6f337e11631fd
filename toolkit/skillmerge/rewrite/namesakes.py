"""What else in a repo may go by a skill's name: a program, or another plugin's skill."""

import re
from contextlib import suppress
from functools import lru_cache

from skillmerge.registry.packaging import is_manifest, read_object
from skillmerge.rewrite.moves import Moves
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.scan import as_text


@lru_cache(maxsize=4096)
def names_a_program(moves: Moves, rename: Rename, name: str) -> bool:
    """Whether the skill's own text runs or installs something of its name."""
    file = rename.new_file if rename in moves.done else rename.old_file
    text = as_text(moves.tree.read(file)) if file in moves.tree.files else ""
    for found in re.finditer(rf"{re.escape(name)}(?![\w/.-])", text):
        before = text[max(0, found.start() - 60) : found.start()].rpartition("\n")[2]
        is_run = before.strip(" $")[-1:] in ("", "`") and re.match(
            r" +(?:-|\w+ -)-?\w", text[found.end() : found.end() + 40]
        )
        if is_run or re.search(r"\b(?:npx|uvx|(?<!skills )(?<!skill )install)(?: -\S+)* $", before):
            return True
    return False


def is_its_plugin(moves: Moves, plugin: str, rename: Rename) -> bool:
    if plugin in rename.old_folder.split("/")[:-1]:
        return plugin in rename.new_root.split("/")
    return plugin in _plugin_names(moves)


@lru_cache(maxsize=1)
def _plugin_names(moves: Moves) -> set[str]:
    names = {"skill"}
    for path in filter(is_manifest, moves.tree.paths):
        manifest = read_object(moves.tree, path)
        with suppress(LookupError, TypeError):  # a broken manifest's names stay mentions
            names |= {entry["name"] for entry in (manifest, *manifest.get("plugins", ()))}
    return names
