"""The cases of a merged skill or tool, as the agent reads them once it has picked it."""

import re
from collections.abc import Mapping

from skillmerge.model import Case, Entry, Skill, Tool
from skillmerge.registry.tools import former_tools


def cases_of(entry: Entry) -> tuple[Case, ...]:
    if isinstance(entry, Skill):
        return entry.cases
    return _tool_cases(entry) if isinstance(entry, Tool) and entry.former_names else ()


def members_of(entry: Entry) -> list[Entry]:
    """What was merged into it, each as it reads on its own."""
    if isinstance(entry, Tool):
        return list(former_tools(entry).values())
    return [case.member for case in cases_of(entry) if case.member]


def _tool_cases(tool: Tool) -> tuple[Case, ...]:
    parameter = tool.input_schema.get("properties", {}).get("case")
    text = str(parameter.get("description", "")) if isinstance(parameter, Mapping) else ""
    former = "|".join(map(re.escape, tool.former_names))
    _, *found = re.split(rf"([\w.-]+) \(was ({former})\):", text)
    return tuple(
        Case(name=name, former_name=former_name, former_folder="", when=when.strip())
        for name, former_name, when in zip(found[::3], found[1::3], found[2::3], strict=True)
    )
