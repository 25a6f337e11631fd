"""A registry as it was before its merges, so that a merge moves no collision's score."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from skillmerge.check.former_wording import FormerWording
from skillmerge.model import Case, Entry, Skill, Tool
from skillmerge.registry import Registry
from skillmerge.registry.discover import original_of
from skillmerge.registry.merged import former_id
from skillmerge.text import words


@dataclass(frozen=True)
class Member:
    entry: Entry  # a case under its former id and name, or an entry that was never merged
    holder: Entry  # the registry's entry that it is, or is a case of

    @property
    def is_case(self) -> bool:
        return (self.entry.path, self.entry.name) != (self.holder.path, self.holder.name)


@dataclass(frozen=True)
class Retired:
    name: str
    id: str  # the one that it had; with no case to record it, the likeliest
    holder: Entry  # the entry that answers for it now
    case: Case | None = None


def retired_in(registry: Registry) -> list[Retired]:
    retired = []
    for holder in registry.entries:
        cases = holder.cases if isinstance(holder, Skill) else ()
        retired += [Retired(c.former_name, former_id(holder.id, c), holder, c) for c in cases]
        known = {holder.name, *(case.former_name for case in cases)}
        retired += [
            Retired(name, _beside(holder, name), holder)
            for name in holder.former_names
            if name not in known
        ]
    return retired


def _beside(holder: Entry, name: str) -> str:
    if isinstance(holder, Skill):
        return posixpath.join(posixpath.dirname(holder.id), name)
    return holder.id.removesuffix(holder.name) + name


def members_of(registry: Registry) -> list[Member]:
    wording = FormerWording(registry.skills)
    members, cases = {}, []
    for holder in registry.entries:
        if own := [Member(case, holder) for case in _cases(holder, wording)]:
            cases += own
        else:
            entry = wording.of(holder, holder) if isinstance(holder, Skill) else holder
            members[holder.id] = Member(entry, holder)
    for member in cases:
        if member.entry.id in members:  # it has come back
            id = f"{member.holder.id}#{len(members)}"
            member = replace(member, entry=replace(member.entry, id=id))
        members[member.entry.id] = member
    parted = _parted_mirrors(members.values()) if cases else set()
    return [member for id, member in members.items() if id not in parted]


def _parted_mirrors(members: Iterable[Member]) -> set[str]:
    """Copies that were one skill until a merge moved or rewrote only some of them."""
    namesakes = defaultdict(list)
    for member in members:
        if isinstance(member.entry, Skill):
            touched = member.is_case or member.entry != member.holder
            namesakes[member.entry.name].append((member.entry, touched))
    parted: set[str] = set()
    for group in (group for group in namesakes.values() if len(group) > 1):
        alike = defaultdict(list)
        for skill, touched in group if any(touched for _, touched in group) else ():
            keys = {key: value for key, value in skill.frontmatter.items() if key != "description"}
            alike[repr(keys), *words(f"{skill.listing} {skill.body}")].append((skill, touched))
        for copies in alike.values():
            if len(copies) > 1 and any(touched for _, touched in copies):
                parted.update(original_of([skill for skill, _ in copies]).mirrors)
    return parted


def _cases(entry: Entry, wording: FormerWording) -> Iterator[Entry]:
    if isinstance(entry, Skill):
        for case in entry.cases:
            if case.member:
                yield replace(
                    wording.of(case.member, entry, case.name), id=former_id(entry.id, case)
                )
    elif isinstance(entry, Tool) and entry.former_names:
        from skillmerge.registry.tools import former_tools

        for tool in former_tools(entry).values():
            id = _beside(entry, tool.name)
            yield replace(tool, id=id, server=entry.server, path=entry.path, line=entry.line)
