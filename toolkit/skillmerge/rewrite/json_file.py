"""JSON, with comments and trailing commas or as JSON Lines; and TOML's arrays, which look alike."""

import json
import re

from skillmerge.limits import MAX_NESTING
from skillmerge.rewrite.nodes import Node

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_JSON_TOKEN = re.compile(rf"(?P<string>{_STRING})|(?P<comment>{_COMMENT})|[][{{}}]|[\w.+-]+")
_TOML_TOKEN = re.compile(rf"(?P<string>{_STRING}|'[^'\n]*')|(?P<comment>#.*)|[][{{}}]|[\w.+-]+")
_TOML_KEY = re.compile(r"""^[ \t]*([\w.-]+)[ \t]*=[ \t]*(?=\[|"(?!"")|'(?!''))""", re.MULTILINE)
_LENIENCY = re.compile(rf"({_STRING})|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[]}}])")
_SPACE = re.compile(r"\s*")


def json_error(text: str) -> str:
    """Why `text` is not one or more JSON values; nothing if it is."""
    if not _strict_error(text):
        return ""
    return _strict_error(_LENIENCY.sub(lambda f: f[1] or "\n" * f[0].count("\n"), text))


def _strict_error(text: str) -> str:
    decoder, position = json.JSONDecoder(strict=False), 0
    try:
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            position = decoder.raw_decode(text, position)[1]
    except json.JSONDecodeError as error:
        return f"Invalid JSON at line {error.lineno}: {error.msg}"
    except (RecursionError, ValueError):
        return f"JSON is nested more than {MAX_NESTING} levels deep, or holds too long a number"
    return ""


def read_json(text: str) -> list[Node]:
    """The values of a text that `json_error` has passed."""
    values, position = [], 0
    while value := _read_value(text, position, _JSON_TOKEN):
        values.append(value)
        position = value.outer[1]
    return values


def read_toml(text: str) -> list[Node]:
    """The strings and arrays that stand after a key at the start of a line, as one mapping."""
    pairs, position = [], 0
    while (key := _TOML_KEY.search(text, position)) and (
        value := _read_value(text, key.end(), _TOML_TOKEN)
    ):
        pairs += [Node("other", *key.span(1), key.span(1)), value]
        position = value.outer[1]
    return [Node("mapping", 0, len(text), (0, len(text)), pairs)]


def _read_value(text: str, position: int, tokens: re.Pattern[str]) -> Node | None:
    open_nodes: list[Node] = []
    for token in tokens.finditer(text, position):
        start, end = token.span()
        if token["comment"]:
            continue
        if token[0] in "[{":
            open_nodes.append(Node("list" if token[0] == "[" else "mapping", start, end, (0, 0)))
            continue
        if token[0] in "]}" and open_nodes:
            node = open_nodes.pop()
            node.end, node.outer = end, (node.start, end)
        elif token["string"]:
            node = Node("string", start + 1, end - 1, (start, end))
        else:
            node = Node("other", start, end, (start, end))
        if not open_nodes:
            return node
        open_nodes[-1].children.append(node)
    return None
