"""Whether a structured file can be edited safely, and whether it matters if it cannot."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterable
from typing import Literal

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.rewrite.json_file import json_error
from skillmerge.rewrite.scan import Hit, is_one_word
from skillmerge.rewrite.yaml_file import yaml_error
from skillmerge.text import decode

Syntax = Literal["json", "yaml", "python"]

_SYNTAXES: dict[str, Syntax] = {
    "json": "json",
    "jsonc": "json",
    "jsonl": "json",
    "ndjson": "json",
    "yaml": "yaml",
    "yml": "yaml",
    "py": "python",
    "pyi": "python",
}
_COMMENT_LINE = re.compile(r"\s*(?:#|//)")
_VALUE_OPENING = re.compile(r"""(?:["'\[]|[-:,] )\s*$""")
_VALUE_CLOSING = re.compile(r"""\s*(?:["',\]]|$)""")


def syntax_of(path: str) -> Syntax | None:
    return _SYNTAXES.get(path.rpartition(".")[2].lower())


def syntax_error(syntax: Syntax, data: bytes) -> str:
    """Why `data` cannot be read; nothing if it can."""
    if len(data) > MAX_REFERRER_BYTES:
        return f"{len(data):,} bytes is over the limit of {MAX_REFERRER_BYTES:,}"
    try:
        text = decode(data)
    except SkillmergeError as error:
        return error.cause
    return {"json": json_error, "yaml": yaml_error, "python": _python_error}[syntax](text)


def _python_error(text: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        from skillmerge.rewrite.python_file import parses

        if not parses(text):  # LibCST knows newer Pythons too
            return f"Invalid Python at line {error.lineno}: {error.msg}"
    except (ValueError, RecursionError, MemoryError):
        return "Python is nested too deeply, or holds a null byte"
    return ""


def names_at_risk(path: str, text: str, hits: Iterable[Hit]) -> tuple[str, ...]:
    """The names that may be references, judged without a parser.

    A skill's own name in its own files is left out, since only its paths would be rewritten.
    """
    own = posixpath.dirname(path).split("/")
    is_about_skills = "skill" in text.lower()
    names = set()
    for start, end, name in hits:
        if name in names or (name in own[-4:] and "skills" in own):
            continue
        before = text[max(0, start - 200) : start].rpartition("\n")[2]
        after = text[end : end + 2].partition("\n")[0]
        is_value = _VALUE_OPENING.search(before[-8:]) and _VALUE_CLOSING.match(after)
        is_telling = before.endswith("skills/") or (is_value and is_about_skills)
        if (is_telling or not is_one_word(name)) and not _COMMENT_LINE.match(before):
            names.add(name)
    return tuple(sorted(names))
