"""YAML, read for the places of its values. Nothing is dumped, so no formatting can change."""

from collections.abc import Iterable
from typing import Any

import yaml

from skillmerge.errors import SkillmergeError
from skillmerge.rewrite.nodes import Node
from skillmerge.yamlio import check_limits

_SMALL = 32 * 1024  # past this, ruamel.yaml takes too long to be asked first


def yaml_error(text: str) -> str:
    """Why `text` is not YAML; nothing if it is."""
    try:
        check_limits(text)
    except SkillmergeError as error:
        return error.cause
    except yaml.YAMLError as error:
        # The C parser knows YAML 1.1 only.
        if len(text) > _SMALL or _round_trip_events(text) is None:
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1}" if mark else ""
            return f"Invalid YAML{place}: {getattr(error, 'problem', None) or 'unreadable'}"
    return ""


def read_yaml(text: str, offset: int = 0) -> list[Node]:
    """The documents of a text that `yaml_error` has passed, which starts at `offset`."""
    events = _round_trip_events(text) if len(text) <= _SMALL else None
    return _nodes(text, offset, events or yaml.parse(text, yaml.CBaseLoader))


def read_frontmatter_entry(text: str, offset: int) -> list[Node] | None:
    """One key with its value; None if it is not YAML, which clients often put up with."""
    try:
        check_limits(text)
        return _nodes(text, offset, yaml.parse(text, yaml.CBaseLoader))
    except (yaml.YAMLError, SkillmergeError, UnicodeError):
        return None


def _round_trip_events(text: str) -> list[Any] | None:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return list(YAML().parse(text))
    except YAMLError:
        return None


def _nodes(text: str, offset: int, events: Iterable[Any]) -> list[Node]:
    open_nodes = [Node("list", 0, 0, (0, 0))]
    for event in events:
        kind = type(event).__name__.removesuffix("Event")
        start, end = event.start_mark.index + offset, event.end_mark.index + offset
        if kind in ("SequenceStart", "MappingStart"):
            node = Node("list" if kind == "SequenceStart" else "mapping", start, end, (start, end))
            node.is_block, node.is_fixed = not event.flow_style, bool(event.anchor)
            open_nodes.append(node)
            continue
        if kind in ("SequenceEnd", "MappingEnd"):
            node = open_nodes.pop()
            node.end = node.children[-1].outer[1] if node.is_block and node.children else end
            node.outer = (node.start, node.end)
        elif kind == "Scalar":
            node = _scalar(event, text[start - offset : end - offset], start)
        elif kind == "Alias":
            node = Node("other", start, end, (start, end))
        else:
            continue
        open_nodes[-1].children.append(node)
        open_nodes[-1].is_fixed |= node.is_fixed
    return open_nodes[0].children


def _scalar(event: Any, written: str, start: int) -> Node:
    written = written.rstrip()
    end = start + len(written)
    quote = event.style if event.style in ("'", '"') else ""
    if quote:
        first = written.find(quote) + 1
    elif event.style in ("|", ">"):
        first = len(written) - len(written.partition("\n")[2].lstrip())
    else:
        first = max(0, written.rfind(event.value))  # after any anchor or tag
    fixed = bool(event.anchor)
    return Node("string", start + first, end - len(quote), (start, end), is_fixed=fixed)
