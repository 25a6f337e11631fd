"""What one client can see: core, the search, and whatever the search has found for it."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skillmerge.errors import SkillmergeError
from skillmerge.merge.naming import numbered
from skillmerge.model import Entry, Tool
from skillmerge.registry import Registry
from skillmerge.registry.tools.cases import META_KEY
from skillmerge.registry.tools.json_tools import JsonTool, camel_case
from skillmerge.tiers.search_tool import SEARCH_TOOL

if TYPE_CHECKING:
    from skillmerge.search.index import Index

_PASSED_ON = ("title", "icons", "outputSchema")
_SKILL_SCHEMA = {
    "type": "object",
    "properties": {"file": {"type": "string", "description": "One of its files. Omit at first."}},
}


class Listing:
    def __init__(self, registry: Registry, core: Collection[str]) -> None:
        self.registry = registry
        self.entries = dict(_named(registry))  # by the name that each is listed under
        self._names = {entry.id: name for name, entry in self.entries.items()}
        self._deferred = [entry for entry in self.entries.values() if entry.id not in core]
        self.visible = dict.fromkeys(name for name, e in self.entries.items() if e.id in core)

    @cached_property
    def index(self) -> "Index":
        from skillmerge.embed import load_encoder
        from skillmerge.search.index import Index

        return Index(self._deferred, load_encoder(self.registry.settings.model or None))

    def search(self, query: str, limit: int) -> list[str]:
        """The best deferred entries. One that the query names, or used to, comes first."""
        asked = query.strip()
        named = self.entries.get(asked) or self.registry.by_former_name.get(asked)
        found = [*filter(None, [named]), *(hit.entry for hit in self.index.search(query, limit))]
        names = (self._names[entry.id] for entry in found if entry.id in self._names)
        return list(dict.fromkeys(names))[:limit]

    def definition(self, name: str) -> dict[str, Any]:
        """In MCP's terms, whatever it was read from."""
        entry = SEARCH_TOOL if name == SEARCH_TOOL.name else self.entries[name]
        listed: dict[str, Any] = {"name": name, "description": entry.listing}
        if not isinstance(entry, Tool):
            return listed | {"inputSchema": _SKILL_SCHEMA, "annotations": SEARCH_TOOL.annotations}
        listed["inputSchema"] = {"type": "object", **entry.input_schema}
        own = entry.fields if isinstance(entry, JsonTool) else entry.definition
        fields = {camel_case(key.lstrip("_")): value for key, value in own.items()}
        meta = {key: value for key, value in (fields.get("meta") or {}).items() if key != META_KEY}
        more = {key: fields.get(key) for key in _PASSED_ON}
        more |= {"annotations": entry.annotations, "_meta": meta}
        return listed | {key: value for key, value in more.items() if value}


def _named(registry: Registry) -> Iterator[tuple[str, Entry]]:
    taken = {SEARCH_TOOL.name}
    for entry in registry.entries:
        if isinstance(entry, Tool):
            name = entry.name
            if name in taken:
                cause = f"Two tools would be listed as '{name}'"
                remedy = "Serve one server at a time, or rename one of them."
                raise SkillmergeError(cause, path=registry.source, remedy=remedy)
        elif entry.listed:  # otherwise only a person may invoke it
            legal = re.sub(r"[^A-Za-z0-9_-]+", "-", registry.label(entry)).strip("-")[-64:]
            name = numbered(legal or "skill", lambda free: free not in taken)
        else:
            continue
        taken.add(name)
        yield name, entry
