"""Walking data of any format for the values that stand for a skill."""

from collections.abc import Set
from dataclasses import replace

from skillmerge.limits import MAX_NESTING
from skillmerge.rewrite import keys as key_rules
from skillmerge.rewrite.entries import rewrite_entries, rewrite_string
from skillmerge.rewrite.keys import Keys
from skillmerge.rewrite.lists import remove_entries
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.scan import Hit
from skillmerge.rewrite.source import Source, spliced

_TIERS = (*key_rules.CORE_TIERS, "deferred", "pin_deferred")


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
        rewrite_entries(source, node, keys, _rewrite_records(source, node, keys, depth))
    elif node.kind == "string":
        rewrite_string(source, node, keys)


def _text(source: Source, node: Node) -> str:
    return source.text[node.start : node.end]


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
    if key_rules.is_about_skills(keys):
        _rewrite_keys(source, node, keys)
    named = [(key_rules.spelled(_text(source, key)), value) for key, value in node.pairs()]
    tiers = sorted((pair for pair in named if pair[0] in _TIERS), key=lambda p: _TIERS.index(p[0]))
    in_core: Set[str] = frozenset()
    for key, value in tiers:  # a merged skill is core if any member was
        in_core |= rewrite_entries(source, _as_list(value), (*keys, key), elsewhere=in_core)
    for key, value in named:
        rewrite_values(source, value, (*keys, key), depth + 1)


def _as_list(node: Node) -> Node:
    """A mapping of names to reasons, as a list whose entries have the reasons attached."""
    if node.kind != "mapping":
        return node
    entries = [replace(key, outer=(key.outer[0], value.outer[1])) for key, value in node.pairs()]
    return replace(node, children=entries)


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
