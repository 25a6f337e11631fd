"""Writing frontmatter: block style and quoted strings, which every validator accepts."""

import re
from collections.abc import Mapping
from typing import Any

from skillmerge.yamlio import quote

_PLAIN_KEY = re.compile(r"[A-Za-z_][\w.-]*")
_TYPED = re.compile(r"true|false|0|[1-9][0-9]*")
_NOT_A_PLAIN_STRING = re.compile(r"\d.*|y|n|yes|no|on|off|true|false|null")


class Name(str):
    """A skill's name, which is quoted only where YAML would read it as something else."""


class Text(str):
    """A string that is quoted even where it looks like a number or a boolean."""


def dump(mapping: Mapping[str, Any], indent: str = "") -> str:
    return "".join(
        f"{indent}{key if _PLAIN_KEY.fullmatch(key) else quote(key)}:{_value(value, indent)}"
        for key, value in mapping.items()
    )


def set_keys(yaml: str, updates: Mapping[str, Any], indent: str = "") -> str:
    """`yaml` with these keys replaced, added or, where None, removed. Other lines stay."""
    for key, value in updates.items():
        written = "" if value is None else dump({key: value}, indent)
        if "\r\n" in yaml:
            written = written.replace("\n", "\r\n")
        found = _entry(yaml, key, indent)
        yaml = yaml[: found.start()] + written + yaml[found.end() :] if found else yaml + written
    return yaml


def set_metadata(yaml: str, metadata: Mapping[str, Any], updates: Mapping[str, Any]) -> str:
    """`yaml`, whose metadata is now `metadata`, with `updates` made to it."""
    found = _entry(yaml, "metadata", "")
    indent = found and re.match(r"[^:]*:[ \t]*(?:#.*)?\s*\n( +)\w", found[0])
    if not (found and indent):
        whole = {k: v for k, v in {**metadata, **updates}.items() if v is not None}
        return set_keys(yaml, {"metadata": whole})
    return yaml[: found.start()] + set_keys(found[0], updates, indent[1]) + yaml[found.end() :]


def _entry(yaml: str, key: str, indent: str) -> re.Match[str] | None:
    further_line = rf"(?:[ \t\r]*\n)*{indent}[ \t-].*\n"
    pattern = rf"^{indent}([\"']?){re.escape(key)}\1[ \t]*:.*\n(?:{further_line})*"
    return re.search(pattern, yaml, re.MULTILINE | re.IGNORECASE)


def _value(value: Any, indent: str) -> str:
    deeper = indent + "  "
    if isinstance(value, str):
        return f" {_scalar(value)}\n"
    if not value:
        return " {}\n" if isinstance(value, Mapping) else " []\n"
    if isinstance(value, Mapping):
        return "\n" + dump(value, deeper)
    return "\n" + "".join(f"{deeper}-{_value(item, deeper)}" for item in value)


def _scalar(text: str) -> str:
    if isinstance(text, Name):
        return f'"{text}"' if _NOT_A_PLAIN_STRING.fullmatch(text) else text
    if _TYPED.fullmatch(text) and not isinstance(text, Text):
        return text
    if '"' in text and text.isprintable() and "'" not in text and "---" not in text:
        return f"'{text}'"
    # Some readers end the frontmatter at `---` wherever it stands.
    return quote(text).replace("---", "--\\x2d")
