"""Python modules parsed on demand, and what a name in one of them refers to."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import libcst as cst
from libcst.helpers import get_full_name_for_node

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_NESTING, MAX_REFERRER_BYTES
from skillmerge.registry.tools.files import Files
from skillmerge.registry.tools.python.parsing import parse

# Never looked for in the registry, where a folder may well be called `mcp`.
_LIBRARIES = sys.stdlib_module_names | {"mcp", "mcp_types", "fastmcp", "pydantic"}
_BLANK = cst.Module([])


@dataclass(frozen=True)
class Imported:
    dotted: str
    level: int = 0  # leading dots


@dataclass(frozen=True)
class Place:
    """A node, with the module in which its names are looked up."""

    module: "Module"
    node: cst.CSTNode
    name: str = ""  # that it is bound to there


def code_of(node: cst.CSTNode) -> str:
    return _BLANK.code_for_node(node)


def blocks(statement: cst.CSTNode) -> Iterator[cst.BaseSuite]:
    """The indented blocks of a compound statement."""
    if isinstance(body := getattr(statement, "body", None), cst.BaseSuite):
        yield body
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    for clause in (*clauses, *(getattr(statement, key, None) for key in ("orelse", "finalbody"))):
        if clause is not None:
            yield from blocks(clause)


def bindings(body: Sequence[cst.CSTNode]) -> Iterator[tuple[str, cst.CSTNode | Imported]]:
    """Each name that a block binds, in order."""
    for node in body:
        if isinstance(node, cst.FunctionDef | cst.ClassDef):
            yield node.name.value, node
        elif isinstance(node, cst.SimpleStatementLine):
            yield from bindings(node.body)
        elif isinstance(node, cst.Assign):
            names = (target.target for target in node.targets)
            yield from ((name.value, node.value) for name in names if isinstance(name, cst.Name))
        elif isinstance(node, cst.AnnAssign) and isinstance(node.target, cst.Name) and node.value:
            yield node.target.value, node.value
        elif isinstance(node, cst.TypeAlias):
            yield node.name.value, node.value
        elif isinstance(node, cst.Import | cst.ImportFrom):
            yield from _imports(node)
        else:
            # The first branch wins: it is the `try` of an import with a fallback.
            for block in reversed(list(blocks(node))):
                yield from bindings(block.body)


@lru_cache(maxsize=64)
def names_in(block: cst.Module | cst.BaseSuite) -> Mapping[str, cst.CSTNode | Imported]:
    return dict(bindings(block.body))


def _imports(node: cst.Import | cst.ImportFrom) -> Iterator[tuple[str, Imported]]:
    for alias in () if isinstance(node.names, cst.ImportStar) else node.names:
        name = alias.evaluated_name
        if isinstance(node, cst.ImportFrom):
            package = get_full_name_for_node(node.module) if node.module else ""
            imported = Imported(f"{package}.{name}".lstrip("."), len(node.relative))
        else:
            name = name if alias.asname else name.partition(".")[0]
            imported = Imported(name)
        yield alias.evaluated_alias or name, imported


@dataclass(frozen=True, eq=False)
class Module:
    files: Files
    path: str
    others: dict[str, "Module"] = field(default_factory=dict, repr=False)  # those it imports

    @cached_property
    def tree(self) -> cst.Module:
        return parse(self.files.data(self.path, MAX_REFERRER_BYTES))

    @cached_property
    def names(self) -> Mapping[str, cst.CSTNode | Imported]:
        return names_in(self.tree)

    @cached_property
    def imported(self) -> list[str]:
        return [bound.dotted for bound in self.names.values() if isinstance(bound, Imported)]

    def resolve(self, node: cst.CSTNode, depth: int = 0) -> Place | str:
        """Where a name leads: a node in the registry, or a dotted name outside it."""
        if not isinstance(node, cst.Name | cst.Attribute):
            return Place(self, node)
        base: cst.CSTNode = node
        while isinstance(base, cst.Attribute):
            base = base.value
        if not isinstance(base, cst.Name):
            return code_of(node)
        return self._follow((get_full_name_for_node(node) or "").split("."), depth)

    def _follow(self, parts: list[str], depth: int) -> Place | str:
        bound = self.names.get(parts[0])
        if isinstance(bound, cst.Name | cst.Attribute) and depth < MAX_NESTING and not parts[1:]:
            return self.resolve(bound, depth + 1)
        if isinstance(bound, cst.ClassDef) and len(parts) == 2:
            member = names_in(bound.body).get(parts[1])
            if isinstance(member, cst.CSTNode):
                return Place(self, member, parts[1])
        if isinstance(bound, cst.CSTNode) and not parts[1:]:
            return Place(self, bound, parts[0])
        if not isinstance(bound, Imported) or depth >= MAX_NESTING:
            return ".".join(parts)
        parts = [*bound.dotted.split("."), *parts[1:]]
        for cut in range(len(parts) - 1, -1 if bound.level else 0, -1):
            if module := self._module(parts[:cut], bound.level):
                return module._follow(parts[cut:], depth + 1)
        return ".".join(parts)

    def _module(self, parts: list[str], level: int) -> "Module | None":
        if not level and parts[0] in _LIBRARIES:
            return None
        registry = self.files.registry
        above = (registry.folder / self.path).resolve().parents
        if level:
            roots = list(above)[level - 1 : level]
        else:
            inside = registry.tree.root
            roots = [r for r in above if r.is_relative_to(inside) or r / parts[0] in above]
        for root in roots:
            stem = Path(os.path.relpath(root.joinpath(*parts), registry.folder)).as_posix()
            for path in (f"{stem}.py", os.path.normpath(f"{stem}/__init__.py")):
                if self.files.exists(path):
                    module = self.others.setdefault(path, Module(self.files, path, self.others))
                    return module if module._parses else None
        return None

    @cached_property
    def _parses(self) -> bool:
        try:
            return bool(self.tree)
        except SkillmergeError:
            return False  # what it would have defined is reported as unknown
