"""Laying out text for a terminal. Whatever passes through here is safe to print."""

import shlex
import shutil
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from skillmerge.registry import Registry
from skillmerge.text import printable

_WIDEST = 100


def width() -> int:
    return max(40, min(shutil.get_terminal_size().columns, _WIDEST))


def styled(text: str, **style: Any) -> str:
    """Coloured text; the colour is dropped where stdout is not a terminal."""
    return click.style(printable(text), **style)


def wrap(text: str, first: str = "", rest: str | None = None) -> str:
    """A paragraph that starts with `first` and hangs under it. Names and paths stay whole."""
    return textwrap.fill(
        printable(text),
        width(),
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def table(rows: Sequence[Sequence[str]], align: str, indent: str = "") -> str:
    """Columns, each aligned by its letter in `align`: `<` or `>`."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        indent
        + "  ".join(
            f"{cell:{side}{size}}" for cell, side, size in zip(row, align, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def command_line(command: str, registry: Registry, *arguments: str) -> str:
    """A skillmerge command that is safe to paste, and that sees the clusters of this run."""
    source = registry.source
    words = [] if source == "." else [f"./{source}" if source.startswith("-") else source]
    words += arguments
    if registry.model_option and command != "undo":
        words += ["--model", registry.model_option]
    if registry.kind_option == "tool" and command != "undo":
        words += ["--kind", "tool"]
    return printable(shlex.join(["skillmerge", command, *words]))
