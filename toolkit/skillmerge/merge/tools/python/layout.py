"""Laying out generated code as a formatter would: on one line if it fits, else an item a line."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True)
class Group:
    opening: str
    items: Sequence["Code"]
    closing: str


@dataclass(frozen=True)
class Text:
    """A keyword argument that is a string, and may be cut between words."""

    keyword: str
    value: str


Code = str | Group | Text


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def meaning(code: str) -> str:
    """An expression apart from its quotes, spacing and comments."""
    try:
        return ast.unparse(ast.parse(f"({code}\n)", mode="eval"))
    except SyntaxError:  # newer than the Python that runs this
        return code


def lay_out(code: Code, depth: int = 0, end: str = "") -> str:
    margin = INDENT * depth
    flat = f"{margin}{_flat(code)}{end}"
    if isinstance(code, str) or len(flat) <= WIDTH:
        return flat
    if isinstance(code, Group):
        lines = [lay_out(item, depth + 1, ",") for item in code.items]
        return "\n".join([margin + code.opening, *lines, margin + code.closing + end])
    room = max(20, WIDTH - len(margin + INDENT) - 4)
    pieces = re.findall(rf".{{0,{room}}}\n|.{{1,{room}}}(?: |\Z)|[^ \n]+ ?", code.value)
    lines = [f"{margin}{INDENT}{literal(piece)}" for piece in pieces]
    return "\n".join([f"{margin}{code.keyword}=(", *lines, f"{margin}){end}"])


def _flat(code: Code) -> str:
    if isinstance(code, Group):
        return f"{code.opening}{', '.join(map(_flat, code.items))}{code.closing}"
    return code if isinstance(code, str) else f"{code.keyword}={literal(code.value)}"
