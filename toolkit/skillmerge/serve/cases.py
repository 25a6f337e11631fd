"""From a call to a merged JSON tool to the call that it stands for."""

from collections.abc import Mapping
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.model import Tool
from skillmerge.registry.tools import former_tools


def upstream_call(tool: Tool, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A merge in Python source, or on a live server, is the upstream's own to dispatch."""
    cases = former_tools(tool) if tool.source == "json" else {}
    if not cases:
        return tool.name, dict(arguments)
    case = arguments.get("case")
    if not isinstance(case, str) or case not in cases:
        raise SkillmergeError(f"{tool.name} needs a case", remedy=f"Use one of {', '.join(cases)}.")
    schema = cases[case].input_schema
    required = schema.get("required", [])
    own = dict.fromkeys(required, True) | dict(schema.get("properties", {}))
    given = {
        name: value
        for name, value in arguments.items()
        if name != "case" and (value is not None or _takes_null(own.get(name, False)))
    }
    takes = f"It takes {', '.join(own) or 'no other argument'}."
    if missing := [name for name in required if name not in given]:
        raise SkillmergeError(f"Case '{case}' needs {', '.join(missing)}", remedy=takes)
    # An open schema takes unknown names, but not those that belong to another case.
    others = (
        tool.input_schema.get("properties", {}) if schema.get("additionalProperties") else given
    )
    if foreign := [name for name in given if name not in own and name in others]:
        raise SkillmergeError(f"Case '{case}' does not take {', '.join(foreign)}", remedy=takes)
    return cases[case].name, given


def _takes_null(schema: Any) -> bool:
    """Where it does not, null is how a strict client leaves an argument out."""
    if not isinstance(schema, dict):
        return bool(schema)
    if arms := schema.get("anyOf") or schema.get("oneOf"):
        return any(map(_takes_null, arms))
    return "null" in schema.get("type", () if schema.keys() & {"$ref", "enum"} else "null")
