"""A merged tool as JSON, in its members' own dialect."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from skillmerge.merge.tools.blockers import differences
from skillmerge.merge.tools.draft import CASE, Draft, Merged
from skillmerge.merge.tools.json_schema import merged_schema, schema_blockers
from skillmerge.model import Tool
from skillmerge.registry.tools.json_tools import META_KEY, SCHEMA_KEYS, VERSION, JsonTool, fields_of

_META_KEYS = ("_meta", "meta")
_OUTPUT_KEYS = ("outputSchema", "output_schema")
_REBUILT = (
    *("name", "title", "description", "icons", "annotations", "input_examples", "cache_control"),
    *("function", *SCHEMA_KEYS, *_OUTPUT_KEYS, *_META_KEYS),
)


def merged_json(draft: Draft) -> Merged:
    definition = merged_definition(draft)
    fields = fields_of(definition)
    settings = [(member.name, _settings(member)) for member in draft.members]
    return Merged(
        preview=json.dumps(definition, indent=2, ensure_ascii=False),
        input_schema=next(fields[key] for key in SCHEMA_KEYS if key in fields),
        blockers=(*differences(settings, _REBUILT), *schema_blockers(draft)),
        notes=tuple(_notes(draft, fields)),
    )


def record_of(draft: Draft) -> dict[str, Any]:
    cases = {case: tool.definition for case, tool in draft.cases.items()}
    return {"version": VERSION, "cases": cases}


def stored_definition(draft: Draft) -> dict[str, Any]:
    """With the map of cases, where the dialect has room for it."""
    definition = merged_definition(draft)
    if has_room_for_cases(draft.host):
        key = "meta" if "meta" in definition else "_meta"
        definition[key] = (definition.get(key) or {}) | {META_KEY: record_of(draft)}
    return definition


def has_room_for_cases(tool: Tool) -> bool:
    return isinstance(tool, JsonTool) and tool.dialect == "mcp"


def merged_definition(draft: Draft) -> dict[str, Any]:
    host = draft.host
    own = fields_of(host.definition)
    everyone = [fields_of(tool.definition) for tool in draft.cases.values()]
    openai = isinstance(host, JsonTool) and host.dialect == "openai"
    schema_key = next((key for key in SCHEMA_KEYS if key in own), "parameters")
    fields = {
        **own,
        "name": draft.spec.name,
        "description": draft.spec.description,
        schema_key: merged_schema(draft, all_required=openai and own.get("strict") is True),
    }
    for key in ("title", "icons", *_OUTPUT_KEYS):
        its_own = host.former_names and key not in _OUTPUT_KEYS
        if not its_own and any(other.get(key) != own.get(key) for other in everyone):
            fields.pop(key, None)
    for key, dropped in (("annotations", "title"), *((key, META_KEY) for key in _META_KEYS)):
        if isinstance(own.get(key), dict):
            fields[key] = {k: value for k, value in own[key].items() if k != dropped}
    if examples := list(_examples(draft)):
        fields["input_examples"] = examples
    for member in draft.members:
        if "cache_control" in member.definition:
            fields["cache_control"] = member.definition["cache_control"]
    return fields if own is host.definition else {**host.definition, "function": fields}


def _examples(draft: Draft) -> Iterator[dict[str, Any]]:
    for case, tool in draft.cases.items():
        examples = tool.definition.get("input_examples")
        for example in examples if isinstance(examples, list) else ():
            if isinstance(example, dict):
                yield {CASE: case, **example}


def _settings(tool: Tool) -> dict[str, Any]:
    fields = {**tool.definition, **fields_of(tool.definition)}
    for key in _META_KEYS:
        fields |= {f"_meta.{k}": v for k, v in (fields.get(key) or {}).items() if k != META_KEY}
    return {key: value for key, value in fields.items() if value is not False}


def _notes(draft: Draft, fields: Mapping[str, Any]) -> Iterator[str]:
    if draft.host.source == "json":
        yield "Only the definition changes: `skillmerge serve`, or your code, dispatches on `case`."
    had = any(tool.definition.get(key) for tool in draft.cases.values() for key in _OUTPUT_KEYS)
    if had and not any(fields.get(key) for key in _OUTPUT_KEYS):
        yield "The output schemas differ, so the merged tool declares none."
