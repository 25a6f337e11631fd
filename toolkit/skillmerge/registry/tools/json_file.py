"""Reading one JSON file of tools."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.registry.tools.cases import sidecar_path
from skillmerge.registry.tools.files import Files, Finding, Unread, Unsure
from skillmerge.registry.tools.json_tools import (
    definitions,
    has_schema,
    is_built_in,
    json_tool,
    load_json,
)

_SCHEMA_MARK = re.compile(rb'"(?:inputSchema|input_schema)"\s*:|"type"\s*:\s*"function"')


def looks_like_json_tools(data: bytes) -> bool:
    data = data.replace(b"\0", b"")  # so that UTF-16 is reported, and not passed over
    return b'"name"' in data and bool(_SCHEMA_MARK.search(data))


def read_json(files: Files, path: str, named: bool) -> Iterator[Finding]:
    text = files.text(path)
    document = load_json(text)
    found = list(definitions(document))
    if not any(has_schema(item) or (named and _is_described(item)) for _, _, item in found):
        return
    sidecar = _by_namespace(read_sidecar(files, path))
    lines = _name_lines(text)
    for number, (pointer, group, definition) in enumerate(found, 1):
        if is_built_in(definition):
            yield Unsure(f"Tool {number} is the vendor's own ({definition['type']}): not counted.")
            continue
        try:
            tool = json_tool(definition, path, sidecar.get(group))
        except SkillmergeError as error:
            yield Unread(f"Tool {number}: {error.advice}")
            continue
        # Files of one tool each, side by side, belong to one server.
        server = path if pointer else f"{posixpath.dirname(path) or '.'}/"
        yield replace(
            tool,
            id=f"{group}.{tool.name}" if group else tool.name,
            line=lines.get(tool.name, 1),
            server=f"{server}:{group}" if group else server,
            pointer=pointer,
            namespace=group,
        )
    page = document.get("result", document) if isinstance(document, dict) else None
    if isinstance(page, dict) and page.get("nextCursor", page.get("next_cursor")) is not None:
        yield Unsure("It has a nextCursor, so it is one page of more. Save every page in a list.")


def read_sidecar(files: Files, path: str) -> dict[str, Any]:
    """The case records beside a file, by NAME or NAMESPACE.NAME."""
    if not files.exists(beside := sidecar_path(path)):
        return {}
    try:
        document = load_json(files.text(beside))
    except SkillmergeError as error:
        raise SkillmergeError(f"{beside}: {error.cause}", remedy=error.remedy) from error
    records = document.get("merged") if isinstance(document, dict) else None
    return records if isinstance(records, dict) else {}


def _by_namespace(records: dict[str, Any]) -> dict[str, Any]:
    grouped: dict[str, Any] = {}
    for key, record in records.items():
        group, _, name = key.rpartition(".")
        grouped.setdefault(group, {})[name] = record
    return grouped


def _is_described(definition: Any) -> bool:
    return isinstance(definition, dict) and definition.keys() == {"name", "description"}


def _name_lines(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    line, seen = 1, 0
    for found in re.finditer(r'"name"\s*:\s*"([^"\\]*)"', text):
        line += text.count("\n", seen, found.start())
        seen = found.start()
        lines.setdefault(found[1], line)
    return lines
