"""Putting merged functions into Python files, with LibCST."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import libcst as cst

from skillmerge.errors import RefusedError
from skillmerge.merge.tools.draft import Draft
from skillmerge.merge.tools.python.function import Function, python
from skillmerge.merge.tools.python.imports import Imports
from skillmerge.merge.tools.python.support import has_helper, helper_code
from skillmerge.registry.tools.files import Files
from skillmerge.registry.tools.python.modules import blocks
from skillmerge.registry.tools.python.source import PythonTool

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement


def edit_python(files: Files, drafts: Sequence[Draft]) -> dict[str, bytes]:
    edits: dict[str, _Edit] = {}
    for draft in drafts:
        members = [python(member) for member in draft.members]
        for member in members:
            edits.setdefault(member.path, _Edit(member)).retire(member)
        edits[draft.host.path].add(draft)
    return {path: _written(edit, files.data(path)) for path, edit in edits.items()}


def _written(edit: "_Edit", before: bytes) -> bytes:
    path = edit.module.path
    try:
        if edit.module.tree.bytes == before:
            return edit.result()
    except RecursionError as error:
        cause = "An expression in it is too long or too deeply nested to rewrite"
        raise RefusedError(cause, path=path, remedy="Move that to another file.") from error
    cause = "Editing it would change lines that the merge does not touch"
    raise RefusedError(cause, path=path, remedy="Run a formatter on it first.")


class _Edit(cst.CSTTransformer):
    """Nodes are known by identity: the tree is the one that the tools were read from."""

    def __init__(self, tool: PythonTool) -> None:
        self.module = tool.registration.module
        self._imports = Imports(self.module, tool.registration.framework)
        self._top_level = set(self.module.tree.body)
        self._removed: set[cst.CSTNode] = set()
        self._decorators: set[cst.CSTNode] = set()
        self._after: dict[cst.CSTNode, list[str]] = defaultdict(list)

    def retire(self, tool: PythonTool) -> None:
        registration = tool.registration
        if registration.decorator and not tool.former_names:
            self._decorators.add(registration.decorator)
        else:
            self._removed.add(registration.statement)

    def add(self, draft: Draft) -> None:
        """After the last member, where every name in the signature is defined."""
        own = {python(member).registration.statement for member in draft.members}
        last = next(s for s in reversed(python(draft.host).registration.block.body) if s in own)
        self._after[last].append(Function(draft, self._imports).code)

    def result(self) -> bytes:
        tree = self.module.tree
        body: list[cst.CSTNode] = []
        needs_helper = not has_helper(self.module)
        for statement in tree.body:
            if not self._touches(statement):
                body.append(statement)
                continue
            if needs_helper and self._after:
                body += _parsed(helper_code(self._imports), blank_lines=2)
                needs_helper = False
            edited = statement.visit(self)
            nodes = edited.nodes if isinstance(edited, cst.FlattenSentinel) else [edited]
            body += [n for n in nodes if isinstance(n, cst.CSTNode)]
        edited_tree = tree.with_changes(body=self._imports.added_to(body))
        return edited_tree.code.encode(tree.encoding, "backslashreplace")

    def _touches(self, node: cst.CSTNode) -> bool:
        return (
            node in self._removed
            or not self._decorators.isdisjoint(getattr(node, "decorators", ()))
            or any(self._touches(child) for block in blocks(node) for child in block.body)
        )

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, Statement) or self._touches(node)

    def on_leave(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> Any:
        if not isinstance(updated_node, Statement):
            return updated_node
        if isinstance(original_node, cst.FunctionDef) and isinstance(updated_node, cst.FunctionDef):
            updated_node = self._undecorated(original_node, updated_node)
        if original_node not in self._removed and original_node not in self._after:
            return updated_node
        kept: list[cst.CSTNode] = [updated_node]
        if original_node in self._removed:
            kept = [line for line in updated_node.leading_lines if line.comment]
        blank_lines = 2 if original_node in self._top_level else 1
        for code in self._after.get(original_node, ()):
            kept += _parsed(code, blank_lines)
        return cst.FlattenSentinel(kept) if kept else cst.RemovalSentinel.REMOVE

    def _undecorated(self, original: cst.FunctionDef, node: cst.FunctionDef) -> cst.FunctionDef:
        gone = [d for d in original.decorators if d in self._decorators]
        comments = [line for decorator in gone for line in decorator.leading_lines]
        return node.with_changes(
            decorators=[d for d in original.decorators if d not in gone],
            leading_lines=[*node.leading_lines, *comments],
        )


def _parsed(code: str, blank_lines: int) -> list[Statement]:
    first, *rest = cst.parse_module(code).body
    return [first.with_changes(leading_lines=[cst.EmptyLine(indent=False)] * blank_lines), *rest]
