"""Finding the places where a module gives a function to an MCP server."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import libcst as cst

from skillmerge.limits import MAX_NESTING
from skillmerge.registry.tools.python.modules import (
    Imported,
    Module,
    Place,
    bindings,
    blocks,
    code_of,
)
from skillmerge.registry.tools.python.values import keywords

Framework = Literal["mcp2", "mcp1", "fastmcp", ""]
Block = cst.Module | cst.BaseSuite

_FRAMEWORKS: tuple[tuple[str, Framework], ...] = (
    ("fastmcp.", "fastmcp"),
    ("mcp.server.fastmcp.", "mcp1"),
    ("mcp.server.FastMCP.", "mcp1"),
    ("mcp.server.mcpserver.", "mcp2"),
    ("mcp.server.MCPServer.", "mcp2"),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Registration:
    module: Module
    block: Block  # that holds `statement`
    statement: cst.CSTNode  # the decorated function, or the line that adds one
    decorator: cst.Decorator | None
    function: Place | None  # None where only running the code would tell
    reference: str  # how the block names that function
    register: str  # the code of a decorator that would add another tool, such as `mcp.tool`
    options: Mapping[str, cst.BaseExpression]  # `**` holds what is unpacked
    server: str
    framework: Framework


def registrations(module: Module) -> Iterator[Registration]:
    return _in_block(module, module.tree, {})


def _in_block(
    module: Module, block: Block, local: Mapping[str, cst.CSTNode | Imported]
) -> Iterator[Registration]:
    for statement in block.body:
        uses: list[tuple[cst.BaseExpression, cst.Decorator | None, cst.CSTNode]] = []
        if isinstance(statement, cst.FunctionDef):
            uses = [(d.decorator, d, statement) for d in statement.decorators]
        elif isinstance(statement, cst.SimpleStatementLine):
            calls = (getattr(small, "value", None) for small in statement.body)
            uses = [
                (c, None, given) for c in calls if isinstance(c, cst.Call) and (given := _fn(c))
            ]
        for use, decorator, node in uses:
            if found := _registration(module, block, statement, use, decorator, node, local):
                yield found
        for inner in blocks(statement):
            scope = isinstance(statement, cst.FunctionDef)
            names = {**local, **dict(bindings(inner.body))} if scope else local
            yield from _in_block(module, inner, names)


def _fn(call: cst.Call) -> cst.BaseExpression | None:
    first = next((arg.value for arg in call.args[:1] if not arg.keyword), keywords(call).get("fn"))
    return None if isinstance(first, cst.BaseString) else first


def _registration(
    module: Module,
    block: Block,
    statement: cst.CSTNode,
    use: cst.BaseExpression,
    decorator: cst.Decorator | None,
    given: cst.CSTNode,
    local: Mapping[str, cst.CSTNode | Imported],
) -> Registration | None:
    call = use if isinstance(use, cst.Call) else None
    skipped = 0 if decorator else 1  # positional arguments before the name
    if call and not decorator and isinstance(call.func, cst.Call):  # mcp.tool(...)(function)
        call, skipped = call.func, 0
    callee = call.func if call else use
    framework: Framework | None
    if isinstance(callee, cst.Attribute) and callee.attr.value in ("tool", "add_tool"):
        receiver = _lookup(module, callee.value, local)
        framework, register = _framework(receiver, module), f"{code_of(callee.value)}.tool"
        named = isinstance(receiver, Place) and receiver.name
        home = receiver.module.path if isinstance(receiver, Place) else module.path
        server = f"{home}:{named or code_of(callee.value)}"
    elif isinstance(callee, cst.Name) and _is_standalone(module.names.get(callee.value)):
        framework, register, server = "fastmcp", callee.value, module.path
    else:
        return None
    if framework is None:
        return None
    options = keywords(call) if call else {}
    options.pop("fn", None)
    for position, arg in enumerate(call.args if call else ()):
        if arg.star:
            options["**"] = arg.value
        elif not arg.keyword and skipped <= position < skipped + 3:
            options[("name", "title", "description")[position - skipped]] = arg.value
    target = _lookup(module, given, local)
    is_function = isinstance(target, Place) and isinstance(target.node, cst.FunctionDef)
    return Registration(
        module=module,
        block=block,
        statement=statement,
        decorator=decorator,
        function=target if isinstance(target, Place) and is_function else None,
        reference=code_of(given.name if isinstance(given, cst.FunctionDef) else given),
        register=register,
        options=options,
        server=server,
        framework=framework,
    )


def _is_standalone(bound: cst.CSTNode | Imported | None) -> bool:
    dotted = bound.dotted if isinstance(bound, Imported) else ""
    return dotted.startswith("fastmcp.") and dotted.endswith(".tool")


def _lookup(
    module: Module, node: cst.CSTNode, local: Mapping[str, cst.CSTNode | Imported]
) -> Place | str:
    if isinstance(node, cst.Name) and isinstance(bound := local.get(node.value), cst.CSTNode):
        return Place(module, bound, node.value)
    return module.resolve(node)


def _framework(receiver: Place | str, module: Module) -> Framework | None:
    """The library of a server; "" if it cannot be told, and None if it is not an MCP server."""
    origins = list(_origins(receiver)) if isinstance(receiver, Place) else []
    if origins and not any("mcp" in origin.lower() for origin in origins):
        return None  # other agent libraries have a `tool` decorator too
    homes = (receiver.module, module) if isinstance(receiver, Place) else (module,)
    imported = [dotted for home in homes for dotted in home.imported]
    for dotted in (*origins, *imported):
        for prefix, framework in _FRAMEWORKS:
            if f"{dotted}.".startswith(prefix):
                return framework
    return ""


def _origins(place: Place, depth: int = 0) -> Iterator[str]:
    """The classes outside the registry that an object is made from."""
    match place.node:
        case cst.Call(func=parent) | cst.Subscript(value=parent):
            parents = [parent]
        case cst.ClassDef(bases=bases):
            parents = [base.value for base in bases[:2]]
        case _:
            parents = []
    for target in (place.module.resolve(parent) for parent in parents):
        if isinstance(target, str):
            yield target
        elif depth < MAX_NESTING // 4:
            yield from _origins(target, depth + 1)
