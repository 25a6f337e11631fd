"""A merge of tools with its name, its cases and its words chosen."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from skillmerge.merge.description import Member, case_condition, merged_description
from skillmerge.merge.naming import case_names, numbered
from skillmerge.merge.proposal import Blocker, MergeSpec
from skillmerge.merge.tools.naming import tool_name
from skillmerge.model import Tool
from skillmerge.registry import Registry
from skillmerge.registry.tools import former_tools
from skillmerge.registry.tools.python.docstrings import without_parameters
from skillmerge.text import sentences

CASE = "case"


@dataclass(frozen=True)
class Draft:
    spec: MergeSpec
    members: tuple[Tool, ...]  # those merged before come first
    cases: Mapping[str, Tool]  # never a merged tool: merging again adds cases

    @property
    def host(self) -> Tool:
        """The member whose place the merged tool takes."""
        return self.members[0]

    @property
    def target(self) -> str:
        return self.host.id.rpartition(self.host.name)[0] + self.spec.name

    @cached_property
    def case_description(self) -> str:
        """When each case applies, and whatever else it said that the description leaves out."""
        members = _described(self.cases)
        lines = []
        for member in members:
            opening, *_ = sentences(case_condition(member, members))
            said = f"{opening} {self.spec.description}"
            rest = [s for s in sentences(member.description) if s.rstrip(",;:") not in said]
            lines.append(" ".join([f"{member.case} (was {member.name}):", opening, *rest]))
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class Merged:
    """The merged tool in its members' own form, JSON or Python."""

    preview: str
    input_schema: Mapping[str, Any]
    blockers: tuple[Blocker, ...]
    notes: tuple[str, ...]


class Names:
    """The tool names of each server, with those that earlier merges have claimed."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._claimed: set[tuple[str, str]] = set()

    def claim(self, name: str, server: str) -> None:
        self._claimed.add((server, name))

    def is_free(self, name: str, members: Sequence[Tool]) -> bool:
        server, own = members[0].server, {member.id for member in members}
        registry = self._registry
        holders = [*registry.by_name.get(name, ()), registry.by_former_name.get(name)]
        return (server, name) not in self._claimed and not any(
            isinstance(tool, Tool) and tool.server == server and tool.id not in own
            for tool in holders
        )


def make_draft(
    registry: Registry, spec: MergeSpec, names: Names, reserved: Collection[str]
) -> Draft:
    """`reserved` holds the names that a person gave to other merges."""
    chosen = [tool for id in spec.members if isinstance(tool := registry.by_id[id], Tool)]
    members = sorted(chosen, key=lambda tool: not tool.former_names)
    hyphenated = any("-" in m.name for m in members) and not any("_" in m.name for m in members)
    separator = "-" if hyphenated else "_"
    cases = _cases(members, spec, separator)
    spec = replace(
        spec,
        name=spec.name or _name(members, names, reserved, separator),
        cases={tool.id: case for case, tool in cases.items() if any(tool is m for m in members)},
        description=spec.description or merged_description(_described(cases)),
    )
    return Draft(spec, tuple(members), cases)


def _described(cases: Mapping[str, Tool]) -> list[Member]:
    """What a docstring says of a parameter is left out: it goes to that parameter."""
    return [
        Member(
            case,
            t.name,
            without_parameters(t.description) if t.source == "python" else t.description,
        )
        for case, t in cases.items()
    ]


def _cases(members: Sequence[Tool], spec: MergeSpec, separator: str) -> dict[str, Tool]:
    cases: dict[str, Tool] = {}
    given = set(spec.cases.values())
    for case, former in (item for member in members for item in former_tools(member).items()):
        cases[_unused(case, cases, separator)] = former
    joining = [member for member in members if not member.former_names]
    suggested = case_names([tool.name for tool in (*cases.values(), *joining)], separator)
    for member, case in zip(joining, suggested[len(cases) :], strict=True):
        own = spec.cases.get(member.id)
        cases[_unused(own or case, cases.keys() | (given - {own}), separator)] = member
    return cases


def _unused(name: str, taken: Collection[str], separator: str) -> str:
    return numbered(name, lambda free: free not in taken, separator) if name in taken else name


def _name(
    members: Sequence[Tool],
    names: Names,
    reserved: Collection[str],
    separator: str,
) -> str:
    if members[0].former_names:
        return members[0].name
    return tool_name(
        [member.name for member in members],
        lambda name: name not in reserved and names.is_free(name, members),
        separator,
    )
