"""Python, through LibCST: lists of skills, and paths that are joined from several strings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from skillmerge.rewrite.moves import shared_length
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.paths import Written, follow
from skillmerge.rewrite.plain_text import name_of
from skillmerge.rewrite.source import Source, line_starts

_JOINS = re.compile(r"(?:.*\.)?(?:(?:Pure)?(?:Posix)?Path|joinpath|path\.join)|join")


def parses(text: str) -> bool:
    try:
        cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return False
    return True


def read_python(source: Source) -> list[Node]:
    """The module's literals. Joined paths are rewritten on the way."""
    skipped = int(source.text.startswith("\ufeff"))
    wrapper = MetadataWrapper(cst.parse_module(source.text[skipped:]), unsafe_skip_copy=True)
    starts = [skipped, *line_starts(source.text)[1:]]
    reader = _Reader(source, wrapper.resolve(PositionProvider), starts)
    wrapper.module.visit(reader)
    return reader.values


class _Reader(cst.CSTVisitor):
    def __init__(
        self, source: Source, places: Mapping[cst.CSTNode, CodeRange], line_starts: list[int]
    ) -> None:
        self.source = source
        self.places = places
        self.line_starts = [*line_starts, len(source.text)]
        self.values: list[Node] = []
        self._read: set[cst.CSTNode] = set()

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        start, end = self.places[node].start, self.places[node].end
        return (
            self.line_starts[start.line - 1] + start.column,
            self.line_starts[end.line - 1] + end.column,
        )

    def _code(self, node: cst.CSTNode) -> str:
        return self.source.text[slice(*self._span(node))]

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Assign):
            self._hold(node.value, node.targets[0].target)
        elif isinstance(node, cst.AnnAssign | cst.AugAssign) and node.value:
            self._hold(node.value, node.target)
        elif isinstance(node, cst.For | cst.CompFor):
            self._hold(node.iter, node.target)
        elif isinstance(node, cst.Param) and node.default:
            self._hold(node.default, node.name)
        elif isinstance(node, cst.Comparison):
            self._hold(node.comparisons[0].comparator, node.left)
        elif isinstance(node, cst.Call):
            self._visit_call(node)
        elif isinstance(node, cst.BinaryOperation) and node not in self._read:
            self._join(self._operands(node), " / ")
        elif isinstance(node, cst.List | cst.Tuple | cst.Set | cst.Dict):
            self._hold(node, None)
        return True

    def _visit_call(self, call: cst.Call) -> None:
        if call not in self._read and _JOINS.fullmatch(self._code(call.func)[-80:]):
            self._join(self._operands(call), ", ")
            return
        for index, argument in enumerate(call.args):
            holder = argument.keyword or (call.func if index == 0 else None)
            if index == 1 and self._code(call.func).endswith("parametrize"):
                holder = call.args[0].value
            self._hold(argument.value, holder)

    def _hold(self, value: cst.BaseExpression, holder: cst.CSTNode | None) -> None:
        if value not in self._read and (node := self._node(value)).kind != "other":
            self.values.append(replace(node, label=self._code(holder)[-80:] if holder else ""))

    def _node(self, value: cst.CSTNode) -> Node:
        start, end = outer = self._span(value)
        if isinstance(value, cst.BaseExpression) and value.lpar:
            outer = self._span(value.lpar[0])[0], self._span(value.rpar[-1])[1]
        if isinstance(value, cst.SimpleString):
            self._read.add(value)
            quote = len(value.quote)
            return Node("string", start + len(value.prefix) + quote, end - quote, outer)
        if isinstance(value, cst.Call) and len(value.args) == 1:
            if self._code(value.func) in ("set", "frozenset", "list", "tuple", "sorted"):
                return self._node(value.args[0].value)
        elif isinstance(value, cst.List | cst.Tuple | cst.Set):
            self._read.add(value)
            items = [
                self._node(e.value if isinstance(e, cst.Element) else e) for e in value.elements
            ]
            return Node("list", start, end, outer, items, is_tuple=isinstance(value, cst.Tuple))
        elif isinstance(value, cst.Dict):
            self._read.add(value)
            pairs = [e for e in value.elements if isinstance(e, cst.DictElement)]
            parts = [self._node(part) for pair in pairs for part in (pair.key, pair.value)]
            is_fixed = len(pairs) < len(value.elements)
            return Node("mapping", start, end, outer, parts, is_fixed=is_fixed)
        return Node("other", start, end, outer)

    def _operands(self, value: cst.BaseExpression) -> list[cst.BaseExpression]:
        """The parts of `a / "b"`, `Path(a, "b")` or `os.path.join(a, "b")`, in order."""
        if isinstance(value, cst.BinaryOperation) and isinstance(value.operator, cst.Divide):
            self._read.add(value)
            return [*self._operands(value.left), value.right]
        if isinstance(value, cst.Call) and _JOINS.fullmatch(self._code(value.func)[-80:]):
            self._read.add(value)
            parts = [argument.value for argument in value.args]
            if isinstance(value.func, cst.Attribute) and value.func.attr.value == "joinpath":
                return [*self._operands(value.func.value), *parts]
            return [*self._operands(parts[0]), *parts[1:]] if parts else [value]
        return [value]

    def _join(self, operands: Sequence[cst.BaseExpression], operator: str) -> None:
        """Follow each run of strings as one path."""
        run: list[Node] = []
        variable = ""
        for operand in (*operands, None):
            if isinstance(operand, cst.SimpleString):
                run.append(self._node(operand))
                continue
            if run and self.source.open_hits(run[0].start, run[-1].end):
                _rewrite_joined(self.source, run, variable, operator)
            run, variable = [], self._code(operand) if operand else ""


def _rewrite_joined(source: Source, run: list[Node], variable: str, operator: str) -> None:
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
