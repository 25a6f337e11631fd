"""The tool that stands in for everything deferred."""

from collections.abc import Iterable

from skillmerge.model import Entry, Tool
from skillmerge.text import estimate_tokens

DEFAULT_LIMIT = 5
MAX_LIMIT = 25

SEARCH_TOOL = Tool(
    id="tool_search",
    name="tool_search",
    description=(
        "Find more tools. Only the most used are listed, so search before you conclude that none "
        "fits. Each result joins the list and is called by its own name."
    ),
    path="",
    input_schema={
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "The task in plain words, or a tool's name"},
            "limit": {
                "type": "integer",
                "minimum": 1,
                "maximum": MAX_LIMIT,
                "default": DEFAULT_LIMIT,
            },
        },
        "required": ["query"],
    },
    annotations={"readOnlyHint": True, "openWorldHint": False},
)


def core_tokens(core: Iterable[Entry], searchable: bool = True) -> int:
    """What a core costs on every request, with the search where anything is deferred."""
    resident = [*core, SEARCH_TOOL] if searchable else core
    return sum(estimate_tokens(entry.resident) for entry in resident)
