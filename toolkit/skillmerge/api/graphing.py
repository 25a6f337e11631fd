"""Drawing the collisions into a file."""

import os
from pathlib import Path

from skillmerge.api.detecting import Survey, detect
from skillmerge.api.registry import RegistryLike
from skillmerge.errors import SkillmergeError
from skillmerge.model import Progress
from skillmerge.report import graph as formats

__all__ = ["graph", "graph_format"]


def graph(
    registry: RegistryLike,
    output: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
) -> Survey:
    """Write the graph in the format that `output`'s suffix names, and return what it shows."""
    form = graph_format(output)
    survey = detect(registry, progress=progress)
    render = {"html": formats.html, "svg": formats.svg, "graphml": formats.graphml}[form]
    Path(output).write_bytes(render(survey).encode(errors="backslashreplace"))
    return survey


def graph_format(output: str | os.PathLike[str]) -> str:
    """The format for `output`. A name that cannot be written is refused before any work."""
    file = Path(output)
    form = file.suffix.lower().removeprefix(".")
    if file.is_dir():
        cause, remedy = "This is a folder", f"Name a file, such as {file / 'report.html'}."
    elif form not in ("html", "svg", "graphml"):
        cause = f"No graph is written as '{file.suffix}'" if form else "The name has no suffix"
        remedy = "End the name in .html, .svg or .graphml."
    elif not file.parent.is_dir():
        cause, remedy = f"The folder {file.parent} does not exist", "Create it first."
    else:
        return form
    raise SkillmergeError(cause, path=output, remedy=remedy)
