"""Strings that are wholly a skill's name or folder, alone or as the entries of a list."""

import re
from collections.abc import Set
from dataclasses import replace

from skillmerge.rewrite import keys as key_rules
from skillmerge.rewrite.cues import plugin_before
from skillmerge.rewrite.keys import Keys
from skillmerge.rewrite.lists import remove_entries, repeat_entry
from skillmerge.rewrite.moves import spoken_name
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.paths import WHICH_CASE, follow
from skillmerge.rewrite.plain_text import token_at
from skillmerge.rewrite.scan import Hit
from skillmerge.rewrite.source import Source

_NAME_PREFIX = re.compile(r"[/$@]?(?:[\w-]+:)?")
_LISTED_WORD = re.compile(r"[^\s,]+")
_COMMA_LIST = re.compile(r"[\w./:@$-]+(?:, *[\w./:@$-]+)+")


def rewrite_string(source: Source, node: Node, keys: Keys) -> None:
    text = source.text
    is_plural = bool(keys) and keys[-1].endswith("skills") and source.path.endswith(".md")
    if _COMMA_LIST.fullmatch(text, node.start, node.end) or is_plural:
        words = _LISTED_WORD.finditer(text, node.start, node.end)
        items = [Node("string", *word.span(), word.span()) for word in words]
        if len(items) == text.count(",", node.start, node.end) + 1:
            rewrite_entries(source, Node("list", node.start, node.end, node.outer, items), keys)
    elif found := _new_values(source, node, keys, []):
        name, values = found
        if len(values) == 1:
            source.edit(node.start, node.end, values[0], name)
        else:
            source.leave(node.start, node.end, WHICH_CASE)


def rewrite_entries(
    source: Source,
    node: Node,
    keys: Keys,
    repeated: dict[int, str] | None = None,
    elsewhere: Set[str] = frozenset(),
) -> set[str]:
    """Write each new name once, where the first entry for it stood, and return those names.

    Entries that are `repeated` go too, and so do names that now stand `elsewhere`.
    """
    texts = {
        index: source.text[item.start : item.end]
        for index, item in enumerate(node.children)
        if item.kind == "string"
    }
    siblings = list(texts.values())
    changes = {
        index: found
        for index in texts
        if (found := _new_values(source, node.children[index], keys, siblings))
    }
    staying = {_same(text) for index, text in texts.items() if index not in changes}
    removed = {i: text for i, text in texts.items() if text in elsewhere} | (repeated or {})
    seen = staying | elsewhere
    for index, (name, values) in changes.items():
        item = node.children[index]
        fresh = [value for value in values if item.is_fixed or _same(value) not in seen]
        seen.update(map(_same, fresh))
        if not fresh:
            removed[index] = name
            continue
        opening = source.text[item.outer[0] : item.start]
        closing = source.text[item.end : item.outer[1]]
        copies = [opening + fresh[0] + closing]
        copies += [(closing if item.is_fixed else opening) + value + closing for value in fresh[1:]]
        repeat_entry(source, item.outer, copies, node.is_block, name)
        if key_rules.withholds(keys) and not source.moves.restoring:
            source.note(item.start, name, "rewritten, so this list now withholds every case")
    if removed:
        remove_entries(source, [item.outer for item in node.children], removed, node)
    written = {value for _, values in changes.values() for value in values}
    return written | (staying & source.moves.new_names)


def _same(value: str) -> str:
    return value.removeprefix("./").rstrip("/")


def _new_values(
    source: Source, node: Node, keys: Keys, siblings: list[str]
) -> tuple[str, list[str]] | None:
    """For a string that stands for a skill: that skill's name, and what the string becomes."""
    hits = source.open_hits(node.start, node.end) if node.kind == "string" else []
    if not hits:
        return None
    hit = hits[-1]
    if hit.end == node.end and _NAME_PREFIX.fullmatch(source.text, node.start, hit.start):
        return _new_names(source, node, hit, keys, siblings)
    token = token_at(source, hit.start, hit.end)
    if not (token and key_rules.holds_skill_paths(source, keys, bool(siblings))):
        return None
    variable_start = token.start - len(token.written.variable)
    if (variable_start, token.end) != (node.start, node.end):
        return None
    followed = follow(source, replace(token.written, as_skill=True))
    if not (followed and followed.rename and followed.paths):
        return None
    return hit.name, [token.written.variable + token.spell(path) for path in followed.paths]


def _new_names(
    source: Source, node: Node, hit: Hit, keys: Keys, siblings: list[str]
) -> tuple[str, list[str]] | None:
    prefix = source.text[node.start : hit.start]
    if not key_rules.holds_skill_names(source, keys, hit.name, siblings):
        return None
    renames = source.meant(hit, plugin_before(prefix))
    if not renames:
        return None
    if source.moves.restoring and source.home:
        return None  # a merge leaves the names inside it alone, so this is none of its work
    if source.is_fellow(renames[0]):
        source.leave(hit.start, hit.end, "inside the merged skill, where it tells the cases apart")
        return None
    if keys and keys[-1] in key_rules.CORE_TIERS:
        renames = [rename for rename in renames if not rename.deferred]
        source.core.update(rename.old_folder for rename in renames)
    return hit.name, [prefix + spoken_name(r.new_name, r.new_root) for r in renames]
