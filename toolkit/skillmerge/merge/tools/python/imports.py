"""The library names that generated code uses, and the imports that a module lacks for them."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

import libcst as cst

from skillmerge.merge.naming import numbered
from skillmerge.registry.tools.python.modules import Imported, Module, bindings, code_of
from skillmerge.registry.tools.python.registrations import Framework

_ERRORS_OF = {
    "mcp2": "mcp.server.mcpserver.exceptions",
    "mcp1": "mcp.server.fastmcp.exceptions",
    "fastmcp": "fastmcp.exceptions",
}


@dataclass
class Imports:
    module: Module
    framework: Framework
    missing: set[tuple[str, str]] = field(default_factory=set)  # as in `from A import B`

    @cached_property
    def _sure(self) -> set[str]:
        """What is imported before any definition, and not just under TYPE_CHECKING."""
        lines = [line for _, line, _ in _import_lines(self.module.tree.body)]
        return {name for name, _ in bindings(lines)}

    def name(self, library: str, name: str) -> str:
        wanted = Imported(f"{library}.{name}")

        def is_usable(alias: str) -> bool:
            return self.module.names.get(alias, wanted) == wanted

        alias = name if is_usable(name) else numbered(f"_{name}", is_usable, "_")
        if alias not in self._sure:
            self.missing.add((library, name if alias == name else f"{name} as {alias}"))
        return alias

    @property
    def tool_error(self) -> str:
        return self.name(_ERRORS_OF.get(self.framework, _ERRORS_OF["mcp2"]), "ToolError")

    def added_to(self, body: Sequence[cst.CSTNode]) -> list[cst.CSTNode]:
        """`body` with the missing imports, each where an import sorter would put it."""
        result = list(body)
        for library, name in sorted(self.missing):
            _add(result, cst.parse_statement(f"from {library} import {name}"))
        return result


def _import_lines(
    body: Sequence[cst.CSTNode],
) -> list[tuple[int, cst.SimpleStatementLine, cst.Import | cst.ImportFrom]]:
    top = takewhile(lambda node: not isinstance(node, cst.FunctionDef | cst.ClassDef), body)
    return [
        (index, line, line.body[0])
        for index, line in enumerate(top)
        if isinstance(line, cst.SimpleStatementLine)
        and isinstance(line.body[0], cst.Import | cst.ImportFrom)
    ]


def _rank(node: cst.Import | cst.ImportFrom) -> tuple[int, bool, str]:
    library = code_of(node).split()[1]
    top = library.partition(".")[0]
    section = 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2 + (not top)
    return section, isinstance(node, cst.ImportFrom), library


def _add(body: list[cst.CSTNode], new: cst.CSTNode) -> None:
    ((_, _, wanted),) = _import_lines([new])
    rank, lines = _rank(wanted), _import_lines(body)
    for index, line, node in lines:
        if _rank(node) == rank and isinstance(node.names, Sequence) and "#" not in code_of(node):
            assert isinstance(wanted.names, Sequence)
            names = sorted([*node.names, *wanted.names], key=lambda alias: alias.evaluated_name)
            commas = [alias.comma for alias in node.names]  # they hold the line breaks
            commas.insert(0, commas[0] if len(commas) > 1 else cst.MaybeSentinel.DEFAULT)
            names = [a.with_changes(comma=c) for a, c in zip(names, commas, strict=True)]
            body[index] = line.with_changes(body=[node.with_changes(names=names), *line.body[1:]])
            return
    later = next(((i, line, n) for i, line, n in lines if _rank(n) > rank), None)
    if later is None:
        docstring = cst.Module(body[:1]).get_docstring() is not None  # type: ignore[arg-type]
        body.insert(lines[-1][0] + 1 if lines else int(docstring), new)
        return
    index, line, node = later
    opens_section = all(_rank(other)[0] != rank[0] for i, _, other in lines if i < index)
    if opens_section and not any(above.comment for above in line.leading_lines):
        new = new.with_changes(leading_lines=line.leading_lines)
        gap = [] if _rank(node)[0] == rank[0] else [cst.EmptyLine()]
        body[index] = line.with_changes(leading_lines=gap)
    body.insert(index, new)
