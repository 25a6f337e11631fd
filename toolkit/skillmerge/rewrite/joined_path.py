"""A path that code joins from several strings, such as `root / "skills" / "x"`."""

from skillmerge.paths import shared_length
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.paths import Written, follow
from skillmerge.rewrite.plain_text import name_of
from skillmerge.rewrite.source import Source


def rewrite_joined(source: Source, run: list[Node], variable: str, operator: str) -> None:
    """`variable` is the code before the strings, and `operator` what joins them."""
    text = source.text
    pieces = [text[node.start : node.end] for node in run]
    path = "/" * bool(variable) + "/".join(pieces)
    followed = None if ".." in path else follow(source, Written(path, variable))
    if not (followed and followed.paths):
        return
    old, new = "/".join(pieces).split("/"), followed.paths[0][bool(variable) :].split("/")
    # Each string keeps its place: the one with the first change takes up the difference.
    grown, first_change, done = len(new) - len(old), shared_length(old, new), 0
    for index, (node, piece) in enumerate(zip(run, pieces, strict=True)):
        count = piece.count("/") + 1
        is_changed = done + count > first_change or index == len(run) - 1
        taken = max(0, count + grown) if is_changed else count
        if is_changed and done <= first_change and grown < 0:
            taken = max(1, taken)
        grown -= taken - count
        opening, closing = text[node.outer[0] : node.start], text[node.end : node.outer[1]]
        gap = text[run[index - 1].outer[1] : node.outer[0]] if index else ""
        apart = count == 1 and (len(run) > 1 or variable) and (index or variable)
        joiner = ", " if gap.strip() == "," else operator
        between = closing + joiner + opening if apart else "/"
        name = name_of(source, followed)
        if taken:
            source.edit(node.start, node.end, between.join(new[done : done + taken]), name)
        else:
            source.edit(run[index - 1].outer[1], node.outer[1], "", name)
        done += taken
