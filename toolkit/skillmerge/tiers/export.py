"""Tool definitions for an API that defers them itself."""

from typing import Any, Literal

from skillmerge.errors import SkillmergeError
from skillmerge.model import Tool
from skillmerge.registry.tools.json_tools import API_NAME, JsonTool
from skillmerge.tiers.deciding import Tiering

Vendor = Literal["anthropic", "openai"]

_SEARCH: dict[Vendor, dict[str, Any]] = {
    "anthropic": {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    "openai": {"type": "tool_search"},
}


def deferred_definitions(tiering: Tiering, vendor: Vendor) -> list[dict[str, Any]]:
    """The vendor's search tool, then core, then the rest with `defer_loading`."""
    registry = tiering.registry
    exported = []
    for placement in tiering.placements:
        if not isinstance(tool := placement.entry, Tool):
            cause = "Skills have no tool definitions to export"
            raise SkillmergeError(cause, path=registry.source, remedy="Use `skillmerge serve`.")
        if not API_NAME.fullmatch(tool.name) or len(registry.by_name[tool.name]) > 1:
            cause = f"The {vendor} API would refuse the name '{tool.name}'"
            remedy = "Make it unique, of up to 64 letters, digits, `_` and `-`."
            raise SkillmergeError(cause, path=tool.path, remedy=remedy)
        definition = _definition(tool, vendor)
        definition.pop("defer_loading", None)
        if not placement.core:
            definition.pop("cache_control", None)  # the two cannot be combined
            definition["defer_loading"] = True
        exported.append(definition)
    any_deferred = len(tiering.core) < len(exported)
    return [_SEARCH[vendor], *exported] if any_deferred else exported


def _definition(tool: Tool, vendor: Vendor) -> dict[str, Any]:
    own = dict(tool.fields) if isinstance(tool, JsonTool) and tool.dialect == vendor else {}
    named = {"name": tool.name, "description": tool.description}
    if vendor == "anthropic":
        return named | own | {"input_schema": tool.input_schema}
    # The Responses API is strict unless told otherwise, and most schemas are not written for that.
    return {"type": "function", **named, "strict": False, **own, "parameters": tool.input_schema}
