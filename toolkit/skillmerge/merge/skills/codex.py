"""Codex's `agents/openai.yaml`, which is read only at a skill's root."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.merge.blockers import Blocker, BlockerCode
from skillmerge.merge.skills.keys import differing_behaviour
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.renames import Rename
from skillmerge.text import decode
from skillmerge.yamlio import as_bool, dump_round_trip, load_round_trip, load_yaml

CODEX_FILE = "agents/openai.yaml"


def codex_blockers(tree: Tree, renames: Sequence[Rename]) -> Iterator[Blocker]:
    by_policy: dict[str, list[str]] = {}
    for rename in renames:
        try:
            implicit = _is_implicit(_read(tree, rename.old_folder))
        except SkillmergeError as error:
            cause = f"{error.path}: {error.cause}, so its invocation policy is unknown."
            yield Blocker(BlockerCode.UNPARSABLE, cause, error.remedy)
            return
        by_policy.setdefault(str(implicit).lower(), []).append(rename.old_names[0])
    if len(by_policy) > 1:
        yield differing_behaviour(f"allow_implicit_invocation of {CODEX_FILE}", by_policy)


def merged_codex_file(tree: Tree, folders: Sequence[str], own: str = "") -> str:
    """The policy and the MCP servers of the skills in `folders`; nothing if they set neither.

    `own` is the file that a merged skill has already, whose other keys stay.
    """
    texts = {}
    for folder in folders:
        with suppress(SkillmergeError):  # it blocks the merge, so this is only a simulation
            if isinstance(_read(tree, folder), dict):
                texts[f"{folder}/{CODEX_FILE}"] = _text(tree, folder)
    # The typed values are the ones to write; the plain ones say which are the same.
    needed = {
        repr(plain): typed
        for text in texts.values()
        if isinstance(tools := _section(load_yaml(text), "dependencies", "tools"), list)
        for plain, typed in zip(tools, load_round_trip(text)["dependencies"]["tools"], strict=True)
    }
    merged = load_round_trip(texts[own]) if own in texts else {}
    if needed:
        merged["dependencies"] = merged.get("dependencies") or {}
        merged["dependencies"]["tools"] = list(needed.values())
    if not all(_is_implicit(load_yaml(text)) for text in texts.values()):
        merged["policy"] = merged.get("policy") or {}
        merged["policy"]["allow_implicit_invocation"] = False
    return dump_round_trip(merged) if merged else ""


def is_only_merged(tree: Tree, root: str, folders: Sequence[str]) -> bool:
    """Whether the file of the merged skill at `root` says no more than those of its cases."""
    try:
        return bool(_read(tree, root) == load_yaml(merged_codex_file(tree, folders)))
    except SkillmergeError:
        return False


def _read(tree: Tree, folder: str) -> Any:
    path = f"{folder}/{CODEX_FILE}"
    return load_yaml(_text(tree, folder), path) if path in tree.files else None


def _text(tree: Tree, folder: str) -> str:
    path = f"{folder}/{CODEX_FILE}"
    return decode(tree.read(path, MAX_REFERRER_BYTES), path)


def _is_implicit(file: Any) -> bool:
    return as_bool(_section(file, "policy", "allow_implicit_invocation")) is not False


def _section(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key, ()) if isinstance(value, dict) else ()
    return value
