"""YAML read as plain strings, lists and dicts, within limits, and strings quoted for writing."""

import json
import re
from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any

import yaml

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_ALIAS_NODES, MAX_NESTING
from skillmerge.text import did_you_mean, paste_remedy

_TRUE = frozenset({"true", "yes", "on", "1"})
_FALSE = frozenset({"false", "no", "off", "0"})
_NOT_YAML_TEXT = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class YamlSyntaxError(SkillmergeError):
    """The text is not YAML, as opposed to YAML that is past a limit."""


class _Loader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            for key, value in node.value:
                if self.construct_object(value, deep) != mapping[key.value]:
                    problem = f"'{key.value}' is set twice, to different values"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return mapping


def load_yaml(text: str, path: str | PathLike[str] | None = None, first_line: int = 1) -> Any:
    """One document. Every scalar stays a string, so `1.10` and `no` keep their spelling."""
    try:
        # Each level needs an indicator and each alias an anchor, so most frontmatter is safe.
        if "&" in text or sum(map(text.count, "[{-?:")) > MAX_NESTING:
            check_limits(text, path)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + first_line}" if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
        raise YamlSyntaxError(
            f"Invalid YAML{place}: {problem}",
            path=path,
            remedy=paste_remedy("\n" * (first_line - 1) + text)
            or "Check its indentation and quoting.",
        ) from error


def check_limits(text: str, path: str | PathLike[str] | None = None) -> None:
    """Refuse deep nesting and aliases that expand, from the events alone.

    Raises `yaml.YAMLError` for text that is not YAML.
    """
    open_nodes: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    nodes = expanded = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.AliasEvent):
            nodes += sizes.get(event.anchor, 1)
            expanded += sizes.get(event.anchor, 1)
        nodes += 1
        if len(open_nodes) > MAX_NESTING:
            cause = f"YAML is nested more than {MAX_NESTING} levels deep"
            raise SkillmergeError(cause, path=path, remedy="Flatten it.")
        if expanded > MAX_ALIAS_NODES:
            cause = f"YAML aliases expand to more than {MAX_ALIAS_NODES:,} values"
            raise SkillmergeError(cause, path=path, remedy="Use fewer aliases.")


def known_keys(
    value: Any, known: Collection[str], what: str, path: str | PathLike[str] | None
) -> dict[str, Any]:
    """A mapping that a person wrote, keyed as in `known` whatever the case, `-` or `_`."""
    if not isinstance(value, Mapping):
        remedy = f"Write it as keys and values: {', '.join(known)}."
        raise SkillmergeError(f"Expected a mapping for {what}", path=path, remedy=remedy)
    spellings = {key.replace("-", "_"): key for key in known}
    found = {}
    for key, item in value.items():
        spelled = spellings.get(key.strip().lower().replace("-", "_"))
        if spelled is None:
            remedy = did_you_mean(key, known) or f"Known keys: {', '.join(known)}."
            raise SkillmergeError(f"Unknown key '{key}' in {what}", path=path, remedy=remedy)
        if spelled in found:
            cause = f"'{spelled}' is set twice in {what}"
            raise SkillmergeError(cause, path=path, remedy="Remove one.")
        found[spelled] = item
    return found


def as_list(value: Any) -> list[str]:
    """The strings of a list, or of a string with commas or semicolons between them."""
    items = re.split(r"[,;]", value) if isinstance(value, str) else value or ()
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def as_bool(value: Any) -> bool | None:
    """A boolean in any spelling that agent clients take; None for anything else."""
    spelled = str(value).strip().lower()
    return True if spelled in _TRUE else False if spelled in _FALSE else None


def quote(text: str) -> str:
    """A one-line, double-quoted scalar that every YAML parser reads back as `text`."""
    quoted = json.dumps(text, ensure_ascii=False)
    return _NOT_YAML_TEXT.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
