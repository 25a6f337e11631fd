"""Rewriting CODEOWNERS so that every file that moves keeps the owners that it had."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from skillmerge.paths import ancestors
from skillmerge.registry.codeowners import CodeOwners, Rule

Owners = Mapping[str, tuple[str, ...]]  # by GitLab section; GitHub has one, ""

_ANY_FILE = "\0"  # stands for a file that someone adds later


@dataclass(frozen=True)
class Relocation:
    """Paths are in the tree."""

    # Where the rules for a file or a folder now point; None removes them.
    paths: dict[str, str | None] = field(default_factory=dict)
    # The old folders whose owners each new folder takes.
    folders: dict[str, list[str]] = field(default_factory=dict)
    # The old files whose owners each new file must have.
    files: dict[str, list[str]] = field(default_factory=dict)


def owners_wanted(codeowners: CodeOwners, old_files: Iterable[str]) -> Owners:
    joined: dict[str, dict[str, None]] = defaultdict(dict)
    for file in old_files:
        for section, owners in codeowners.by_section(file).items():
            joined[section].update(dict.fromkeys(owners))
    return {section: tuple(owners) for section, owners in joined.items()}


def differing_sections(have: Owners, want: Owners) -> list[str]:
    return sorted(s for s in {*have, *want} if set(have.get(s, ())) != set(want.get(s, ())))


def rewrite_codeowners(old: CodeOwners, relocation: Relocation) -> CodeOwners:
    """Rules follow their paths in place; then rules are added wherever owners still differ."""
    new = _followed(old, relocation.paths)
    folders = {
        f"{folder}/{_ANY_FILE}": [f"{source}/{_ANY_FILE}" for source in sources]
        for folder, sources in relocation.folders.items()
    }
    inner = {p: s for p, s in folders.items() if _above(p) in relocation.folders}
    outer = {path: sources for path, sources in folders.items() if path not in inner}
    if old.is_gitlab:
        # No later rule undoes an exclusion there, so a rule over all cases could not be narrowed.
        above = {f"{_above(path)}/{_ANY_FILE}" for path in inner}
        outer = {path: sources for path, sources in outer.items() if path not in above}
    for wanted in (outer, inner, relocation.files):
        new = _corrected(new, {p: owners_wanted(old, sources) for p, sources in wanted.items()})
    return new


def _above(file: str) -> str:
    return posixpath.dirname(posixpath.dirname(file))


def _literal(codeowners: CodeOwners, rule: Rule) -> str:
    """The path in the tree that a rule spells out; GitLab's `**/` in front is dropped."""
    return codeowners.base + re.sub(r"\\(.)", r"\1", rule.pattern.removeprefix("**/").lstrip("/"))


def _escaped(path: str) -> str:
    return re.sub(r"([\s*?\\])", r"\\\1", path)


def _followed(old: CodeOwners, paths: Mapping[str, str | None]) -> CodeOwners:
    lines = list(old.lines)
    came_from: dict[tuple[str, str], str] = {}
    for rule in old.rules:
        moved = next((p for p in ancestors(_literal(old, rule).rstrip("/")) if p in paths), None)
        if moved is None or "/" not in rule.pattern.removeprefix("**/").rstrip("/"):
            continue  # a bare name matches at any depth, so it is not this folder's alone
        target = paths[moved]
        was, now = (_escaped(path[len(old.base) :]) for path in (moved, target or ""))
        # Where two folders become one, a second rule for it would override those between.
        pattern = rule.section, rule.pattern.replace(was, now, 1).strip("/")
        is_gone = target is None or came_from.setdefault(pattern, moved) != moved
        lines[rule.line] = "" if is_gone else lines[rule.line].replace(was, now, 1)
    return replace(old, text="".join(lines))


def _corrected(current: CodeOwners, wanted: Mapping[str, Owners]) -> CodeOwners:
    """`current` with a rule added for each path whose owners are not those wanted."""
    newline = "\r\n" if "\r\n" in current.text else "\n"
    first_below: dict[tuple[str, str], int] = {}
    for rule in reversed(current.rules):
        for folder in ancestors(posixpath.dirname(_literal(current, rule))):
            first_below[rule.section, folder] = rule.line
    section_ends = {"": min(current.headers, default=len(current.lines))}
    section_ends |= {header[1].lower(): line + 1 for line, header in current.headers.items()}
    section_ends |= {rule.section: rule.line + 1 for rule in current.rules}
    lines = list(current.lines)
    added: dict[int, list[str]] = defaultdict(list)
    for path, section, owners in _differences(current, wanted):
        deciding = current.deciding(path).get(section)
        literal = path.removesuffix(_ANY_FILE)
        text = " ".join([f"/{_escaped(literal[len(current.base) :])}", *owners]) + newline
        if not owners and current.is_gitlab:
            if literal != path:
                continue  # its files are excluded one by one
            text = f"!{text}"  # there, a bare pattern would take the section's default owners
        if deciding and _literal(current, deciding).rstrip("/") == literal.rstrip("/"):
            lines[deciding.line] = text
            continue
        # A folder's rule goes before those for its parts, but after the rule that it overrides.
        near = first_below.get((section, literal.rstrip("/")), section_ends[section])
        added[max(near, deciding.line + 1 if deciding else 0)].append(text)
    if added and lines and not lines[-1].endswith("\n"):
        lines[-1] += newline
    rows = ("".join(added.get(index, ())) + line for index, line in enumerate([*lines, ""]))
    return replace(current, text="".join(rows))


def _differences(
    current: CodeOwners, wanted: Mapping[str, Owners]
) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    for path, owners in wanted.items():
        for section in differing_sections(current.by_section(path), owners):
            yield path, section, owners.get(section, ())
