"""Python, through LibCST: lists of skills, and paths that are joined from several strings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from skillmerge.errors import SkillmergeError
from skillmerge.registry.tools.python.parsing import parse
from skillmerge.rewrite.joined_path import rewrite_joined
from skillmerge.rewrite.keys import is_about_skills, spelled
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.source import Source, line_starts

_REFUSALS = (SkillmergeError, RecursionError)
_CODING = re.compile(r"coding(?=[:=])")  # a declared encoding would shift the columns
_JOINS = re.compile(r"(?:.*\.)?(?:(?:Pure)?(?:Posix)?Path|joinpath|path\.join)|join")


def parses(text: str) -> bool:
    try:
        parse(text.encode())
    except _REFUSALS:
        return False
    return True


def read_python(source: Source) -> list[Node]:
    """The module's literals. Joined paths are rewritten on the way."""
    skipped = int(source.text.startswith("\ufeff"))
    starts = [skipped, *line_starts(source.text)[1:]]
    try:
        wrapper = MetadataWrapper(
            parse(_CODING.sub("codinq", source.text[skipped:], 1).encode()), unsafe_skip_copy=True
        )
        reader = _Reader(source, wrapper.resolve(PositionProvider), starts)
        wrapper.module.visit(reader)
    except _REFUSALS:
        return []  # Python takes it and LibCST does not, so its names are listed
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
            self._assign(node.value, node.targets[0].target)
        elif isinstance(node, cst.AnnAssign | cst.AugAssign) and node.value:
            self._assign(node.value, node.target)
        elif isinstance(node, cst.For | cst.CompFor):
            self._hold(node.iter, node.target)
        elif isinstance(node, cst.Param) and node.default:
            self._assign(node.default, node.name)
        elif isinstance(node, cst.Comparison):
            # Branches for different members would all become the same one.
            self._read.update(comparison.comparator for comparison in node.comparisons)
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

    def _assign(self, value: cst.BaseExpression, target: cst.CSTNode) -> None:
        """Hold a value, unless it is unpacked, or is a name that paths are built from."""
        in_path = rf"(?:[/+]\s*|/\{{|join\(.{{0,200}}){re.escape(self._code(target))}\b"
        is_named = isinstance(value, cst.SimpleString) and self.source.open_hits(*self._span(value))
        if isinstance(target, cst.Tuple) or (is_named and re.search(in_path, self.source.text)):
            self._read.add(value)
        self._hold(value, target)

    def _hold(self, value: cst.BaseExpression, holder: cst.CSTNode | None) -> None:
        label = self._code(holder)[-80:] if holder else ""
        if value not in self._read:
            node = self._node(value, is_about_skills((spelled(label),)))
            self.values.append(replace(node, label=label))

    def _entry(self, element: cst.BaseElement, of_skills: bool) -> Node:
        """In a list of skills, `folder / "name"` stands for the skill and not for its files."""
        value = element.value if isinstance(element, cst.Element) else element
        node = self._node(value)
        if of_skills and isinstance(value, cst.BinaryOperation):
            last = self._node(value.right)
            if self.source.moves.is_skill_name(self.source.text[last.start : last.end]):
                self._operands(value)
                return replace(last, outer=node.outer)
        return node

    def _node(self, value: cst.CSTNode, of_skills: bool = False) -> Node:
        start, end = outer = self._span(value)
        if isinstance(value, cst.BaseExpression) and value.lpar:
            outer = self._span(value.lpar[0])[0], self._span(value.rpar[-1])[1]
        if isinstance(value, cst.SimpleString):
            self._read.add(value)
            quote = len(value.quote)
            return Node("string", start + len(value.prefix) + quote, end - quote, outer)
        if isinstance(value, cst.Call) and len(value.args) == 1:
            if self._code(value.func) in ("set", "frozenset", "list", "tuple", "sorted"):
                return self._node(value.args[0].value, of_skills)
        elif isinstance(value, cst.List | cst.Tuple | cst.Set):
            self._read.add(value)
            items = [self._entry(element, of_skills) for element in value.elements]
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
                rewrite_joined(self.source, run, variable, operator)
            run, variable = [], self._code(operand) if operand else ""
