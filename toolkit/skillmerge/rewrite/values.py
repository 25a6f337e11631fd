"""Values that are wholly a skill's name or folder, in data of any format."""

import re
from dataclasses import replace

from skillmerge.limits import MAX_NESTING
from skillmerge.rewrite import keys as key_rules
from skillmerge.rewrite.cues import plugin_before
from skillmerge.rewrite.keys import Keys
from skillmerge.rewrite.lists import remove_entries, repeat_entry
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.paths import WHICH_CASE, follow
from skillmerge.rewrite.plain_text import token_at
from skillmerge.rewrite.scan import Hit
from skillmerge.rewrite.source import Source, spliced

_NAME_PREFIX = re.compile(r"[/$@]?(?:[\w-]+:)?")
_LISTED_WORD = re.compile(r"[^\s,;]+")
_COMMA_LIST = re.compile(r"[\w./:@$-]+(?:, *[\w./:@$-]+)+")


def rewrite_values(source: Source, node: Node, keys: Keys = (), depth: int = 0) -> None:
    if depth > MAX_NESTING or not source.open_hits(*node.outer):
        return
    keys = (*keys, key_rules.spelled(node.label)) if node.label else keys
    reason = key_rules.guard(keys)
    if reason == "":
        source.settle(*node.outer)
    elif reason:
        source.leave(*node.outer, reason)
    elif node.kind == "mapping":
        _rewrite_mapping(source, node, keys, depth)
    elif node.kind == "list":
        _rewrite_list(source, node, keys, depth)
    elif node.kind == "string":
        _rewrite_string(source, node, keys)


def _text(source: Source, node: Node) -> str:
    return source.text[node.start : node.end]


def _rewrite_string(source: Source, node: Node, keys: Keys) -> None:
    if _COMMA_LIST.fullmatch(source.text, node.start, node.end):
        words = _LISTED_WORD.finditer(source.text, node.start, node.end)
        items = [Node("string", *word.span(), word.span()) for word in words]
        _rewrite_list(source, Node("list", node.start, node.end, node.outer, items), keys, 0)
    elif found := _new_values(source, node, keys, []):
        name, values = found
        if len(values) == 1:
            source.edit(node.start, node.end, values[0], name)
        else:
            source.leave(node.start, node.end, WHICH_CASE)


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
        source.settle(hit.start, hit.end)  # a merge left the names inside it alone
        return None
    if source.is_fellow(renames[0]):
        source.leave(hit.start, hit.end, "inside the merged skill, where it tells the cases apart")
        return None
    return hit.name, [prefix + rename.new_name for rename in renames]


def _rewrite_list(source: Source, node: Node, keys: Keys, depth: int) -> None:
    """Each new name stands once, where the first entry for it stood."""
    siblings = [_text(source, item) for item in node.children if item.kind == "string"]
    changes = {
        index: found
        for index, item in enumerate(node.children)
        if (found := _new_values(source, item, keys, siblings))
    }
    staying = (item for index, item in enumerate(node.children) if index not in changes)
    seen = {_same(_text(source, item)) for item in staying if item.kind == "string"}
    removed = _rewrite_records(source, node, keys, depth)
    for index, (name, values) in changes.items():
        item = node.children[index]
        fresh = [value for value in values if _same(value) not in seen]
        if not fresh and (item.is_fixed or not source.is_open(item.start)):
            fresh = values
        seen.update(map(_same, fresh))
        if not fresh:
            removed[index] = name
            continue
        opening, closing = (
            source.text[item.outer[0] : item.start],
            source.text[item.end : item.outer[1]],
        )
        copies = [opening + fresh[0] + closing, *(closing + v + closing for v in fresh[1:])]
        repeat_entry(source, item.outer, copies, node.is_block, name)
        if key_rules.withholds(keys) and not source.moves.restoring:
            source.note(item.start, name, "rewritten, so this list now withholds every case")
    if removed:
        remove_entries(source, [item.outer for item in node.children], removed, node)


def _same(value: str) -> str:
    return value.removeprefix("./").rstrip("/")


def _rewrite_records(source: Source, node: Node, keys: Keys, depth: int) -> dict[int, str]:
    """Rewrite a list's collections, and name those that now only repeat an earlier one."""
    repeated: dict[int, str] = {}
    records, identities = set(), set()
    for index, item in enumerate(node.children):
        if item.kind == "string":
            continue
        count = len(source.edits)
        rewrite_values(source, item, keys, depth + 1)
        edits = source.edits[count:]
        if not (edits and key_rules.is_about_skills(keys)):
            continue
        record = " ".join(spliced(source.text, edits, *item.outer).split())
        start, _, identity, name = edits[0]
        if record in records and not item.is_fixed and "#" not in record:
            del source.edits[count:]
            repeated[index] = name
        elif identity in identities:
            source.note(start, name, "rewritten, so two entries now describe one skill")
        records.add(record)
        identities.add(identity)
    return repeated


def _rewrite_mapping(source: Source, node: Node, keys: Keys, depth: int) -> None:
    pairs = node.pairs()
    if key_rules.is_about_skills(keys):
        _rewrite_keys(source, node, keys)
    for key, value in pairs:
        if source.open_hits(*value.outer):
            named = key_rules.spelled(_text(source, key))
            rewrite_values(source, value, (*keys, named), depth + 1)


def _rewrite_keys(source: Source, node: Node, keys: Keys) -> None:
    """Settings by skill become one entry only where every member has the same."""
    pairs = node.pairs()
    by_new_root: dict[str, list[tuple[int, Hit]]] = {}
    for index, (key, _) in enumerate(pairs):
        hits = source.open_hits(key.start, key.end)
        if hits and hits[0][:2] == (key.start, key.end) and (renames := source.meant(hits[0])):
            by_new_root.setdefault(renames[0].new_root, []).append((index, hits[0]))
    spans = [(key.outer[0], value.outer[1]) for key, value in pairs]
    taken = {_text(source, key) for key, _ in pairs}
    removed: dict[int, str] = {}
    for new_root, entries in by_new_root.items():
        members = source.moves.by_new_root[new_root]
        new_name = members[0].new_name
        settings = {" ".join(_text(source, pairs[index][1]).split()) for index, _ in entries}
        is_free = new_name not in taken - {hit.name for _, hit in entries}
        is_whole = len(entries) == len(members) > 1 and len(settings) == 1 and not node.is_fixed
        if is_whole and is_free and not source.is_fellow(members[0]):
            first = entries[0][1]
            source.edit(first.start, first.end, new_name, first.name)
            removed |= {index: hit.name for index, hit in entries[1:]}
            continue
        for _, hit in entries:
            source.leave(
                hit.start, hit.end, "one skill's settings, which would apply to every case"
            )
    if removed:
        remove_entries(source, spans, removed, node)
