"""Codex's `agents/openai.yaml`, which is read only at a skill's root."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.merge.proposal import Blocker
from skillmerge.merge.skills.keys import differing_behaviour
from skillmerge.merge.skills.yaml_text import dump
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.renames import Rename
from skillmerge.text import decode
from skillmerge.yamlio import as_bool, load_yaml

CODEX_FILE = "agents/openai.yaml"


def codex_blockers(tree: Tree, renames: Sequence[Rename]) -> Iterator[Blocker]:
    by_policy: dict[str, list[str]] = {}
    for rename in renames:
        try:
            implicit = _is_implicit(_read(tree, rename.old_folder))
        except SkillmergeError as error:
            cause = f"{error.path}: {error.cause}, so its invocation policy is unknown."
            yield Blocker("unparsable", cause, error.remedy)
            return
        by_policy.setdefault(str(implicit).lower(), []).append(rename.old_names[0])
    if len(by_policy) > 1:
        yield differing_behaviour(f"allow_implicit_invocation of {CODEX_FILE}", by_policy)


def merged_codex_file(tree: Tree, folders: Sequence[str], own: str = "") -> str:
    """The policy and the MCP servers of the skills in `folders`; nothing if they set neither.

    `own` is the file that a merged skill has already, whose other keys stay.
    """
    files, merged = [], {}
    for folder in folders:
        with suppress(SkillmergeError):  # it blocks the merge, so this is only a simulation
            files.append(_read(tree, folder))
            if own == f"{folder}/{CODEX_FILE}" and isinstance(files[-1], dict):
                merged = dict(files[-1])
    needed = {
        repr(tool): tool for file in files for tool in _section(file, "dependencies", "tools")
    }
    if needed:
        merged["dependencies"] = {"tools": list(needed.values())}
    if not all(map(_is_implicit, files)):
        merged["policy"] = {"allow_implicit_invocation": "false"}
    return dump(merged)


def _read(tree: Tree, folder: str) -> Any:
    path = f"{folder}/{CODEX_FILE}"
    if path not in tree.files:
        return None
    return load_yaml(decode(tree.read(path, MAX_REFERRER_BYTES), path), path)


def _is_implicit(file: Any) -> bool:
    return as_bool(_section(file, "policy", "allow_implicit_invocation")) is not False


def _section(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key, ()) if isinstance(value, dict) else ()
    return value
