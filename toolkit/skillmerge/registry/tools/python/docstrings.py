"""A docstring apart from its sections, and what it says of each parameter."""

import re

from skillmerge.text import one_line

_SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|Yields|Examples?)(?::[ \t]*\n[ \t]|\n-{3,})"
    r"|:(?:param|returns?|raises?)\b)",
    re.MULTILINE,
)
_GOOGLE = re.compile(r"^(?:Args|Arguments|Parameters):[ \t]*\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
_GOOGLE_ITEM = re.compile(r"^([ \t]+)(\w+)(?: \(.*?\))?:(.*(?:\n\1[ \t].*)*)", re.MULTILINE)
_SPHINX_ITEM = re.compile(r"^:param (?:\S+ )?(\w+):(.*(?:\n[ \t].*)*)", re.MULTILINE)


def summary(docstring: str) -> str:
    """What comes before the first section, which is all that FastMCP lists."""
    return _SECTION.split(docstring, maxsplit=1)[0].strip() or docstring


def without_parameters(docstring: str) -> str:
    return _SPHINX_ITEM.sub("", _GOOGLE.sub("", docstring)).strip()


def parameter_descriptions(docstring: str) -> dict[str, str]:
    section = _GOOGLE.search(docstring)
    google = [item[1:] for item in _GOOGLE_ITEM.findall(section[1] if section else "")]
    return {name: one_line(text) for name, text in (*google, *_SPHINX_ITEM.findall(docstring))}
