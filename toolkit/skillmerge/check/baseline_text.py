"""Editing the baseline line by line, so that people's comments and order stay."""

import os
import re
import tempfile
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import yaml

from skillmerge.errors import SkillmergeError
from skillmerge.registry.baseline import (
    FORMAT,
    FORMAT_KEY,
    SECTIONS,
    Baseline,
    Listed,
    parse_baseline,
)
from skillmerge.yamlio import quote

_EMPTY = f"""\
# Pairs that `skillmerge check` lets pass. Your comments survive an update.
{FORMAT_KEY}: {FORMAT}

# Collisions to mend later. `skillmerge check --update-baseline` keeps this list.
accepted:

# Pairs that differ on purpose. `detect` and `plan` keep them apart too.
dismissed:
"""
_PLAIN = re.compile(r"[A-Za-z_.][\w./@+-]*(:[\w./@+-]+)*", re.ASCII)


def lines_of(baseline: Baseline) -> dict[Listed, int]:
    sections = _sections(baseline.text)
    return {e: sections[e.section][1].value[e.index].start_mark.line + 1 for e in baseline.listed}


def edited(baseline: Baseline, remove: Collection[Listed], add: Collection[Listed]) -> str:
    """New entries go in sorted places, which keeps two branches' updates from conflicting."""
    text = baseline.text if _sections(baseline.text) else f"{baseline.text}\n{_EMPTY}".lstrip()
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").rstrip("\n") + "\n"
    for section in SECTIONS:
        old = [listed for listed in baseline.listed if listed.section == section]
        new = sorted((listed for listed in add if listed.section == section), key=_order)
        if new or any(listed in remove for listed in old):
            text = _edit_section(text, section, old, remove, new)
    wanted = [*(listed for listed in baseline.listed if listed not in remove), *add]
    try:
        if _tally(parse_baseline(text, baseline.file)) == _tally(wanted):
            return text.replace("\n", newline)
    except SkillmergeError:
        pass
    remedy = "Start each entry on a line of its own, with a dash, and use no YAML aliases."
    raise SkillmergeError("Its layout cannot be kept", path=baseline.file, remedy=remedy)


def save(baseline: Baseline, text: str) -> None:
    file = baseline.file.resolve()
    if not file.is_relative_to(baseline.registry.tree.root):
        remedy = "Make it a file of the repo."
        raise SkillmergeError("The baseline is outside the repo", path=baseline.file, remedy=remedy)
    try:
        _replace(file, text)
    except OSError as error:
        remedy = "Check that its folder can be written to, and has room."
        cause = f"The baseline cannot be written: {error.strerror}"
        raise SkillmergeError(cause, path=baseline.file, remedy=remedy) from error


def _replace(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".skillmerge-", dir=file.parent) as folder:
        with open(draft := os.path.join(folder, file.name), "wb") as stream:
            stream.write(text.encode())
        if file.exists():
            os.chmod(draft, file.stat().st_mode)
        os.replace(draft, file)


def _edit_section(
    text: str, section: str, old: list[Listed], remove: Collection[Listed], new: list[Listed]
) -> str:
    if section not in _sections(text):
        text += f"\n{section}:\n"
    key, node = _sections(text)[section]
    lines = text.splitlines(keepends=True)
    kept = [listed for listed in old if listed not in remove]
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        first, last = key.start_mark.line, node.end_mark.line
        heading = f"{lines[first][: key.end_mark.column]}:{lines[last][node.end_mark.column :]}"
        entries = (_entry(listed, "  ") for listed in sorted(kept + new, key=_order))
        return "".join([*lines[:first], heading, *entries, *lines[last + 1 :]])
    indent = " " * node.start_mark.column
    ends = {listed: _end_line(node.value[listed.index]) for listed in old}
    after: dict[int, str] = defaultdict(str)
    for listed in new:
        place = bisect(kept, _order(listed), key=_order)
        after[ends[kept[place - 1]] if place else key.end_mark.line] += _entry(listed, indent)
    for listed in set(old) - set(kept):
        first = node.value[listed.index].start_mark.line
        for number in range(first - (lines[first - 1].strip() == "-"), ends[listed] + 1):
            lines[number] = ""
    return "".join(line + after.get(number, "") for number, line in enumerate(lines))


def _sections(text: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    document = yaml.compose(text, yaml.CBaseLoader)
    pairs = document.value if isinstance(document, yaml.MappingNode) else ()
    return {key.value.strip().lower(): (key, value) for key, value in pairs}


def _end_line(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it, so its last value is asked."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line - (node.end_mark.column == 0))


def _entry(listed: Listed, indent: str) -> str:
    pair = f"[{', '.join(key if _PLAIN.fullmatch(key) else quote(key) for key in listed.keys)}]"
    if not listed.reason:
        return f"{indent}- {pair}\n"
    return f"{indent}- pair: {pair}\n{indent}  reason: {quote(listed.reason)}\n"


def _order(listed: Listed) -> tuple[str, str]:
    return listed.keys


def _tally(entries: Iterable[Listed]) -> Counter[Listed]:
    return Counter(replace(listed, index=0) for listed in entries)
