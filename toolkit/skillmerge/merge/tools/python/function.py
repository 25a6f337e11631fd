"""The source of a merged tool's function."""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillmerge.merge.naming import numbered
from skillmerge.merge.tools.draft import CASE, Draft
from skillmerge.merge.tools.python.imports import Imports
from skillmerge.merge.tools.python.layout import INDENT, Code, Group, Text, lay_out, literal
from skillmerge.merge.tools.python.signature import (
    NONE,
    Cases,
    Returns,
    Shared,
    merged_returns,
    shared_parameters,
)
from skillmerge.merge.tools.python.support import HELPER
from skillmerge.model import Tool
from skillmerge.registry.tools.json_tools import VERSION
from skillmerge.registry.tools.python.modules import code_of, names_in
from skillmerge.registry.tools.python.source import MARK, PythonTool

DESCRIPTIVE = ("name", "title", "description", "icons")


def python(tool: Tool) -> PythonTool:
    assert isinstance(tool, PythonTool)
    return tool


@dataclass(frozen=True)
class Function:
    draft: Draft
    imports: Imports

    @cached_property
    def cases(self) -> Cases:
        return {case: python(tool) for case, tool in self.draft.cases.items()}

    @cached_property
    def parameters(self) -> list[Shared]:
        return shared_parameters(self.cases)

    @cached_property
    def returns(self) -> Returns:
        return merged_returns(self.cases)

    @property
    def is_async(self) -> bool:
        return any(tool.function.asynchronous for tool in self.cases.values())

    def runs_in_thread(self, tool: PythonTool) -> bool:
        """As it did while it was a tool. Version 1 of the SDK calls it on the event loop."""
        threaded = tool.registration.framework != "mcp1" and tool.options.get("run_in_thread", True)
        return self.is_async and not tool.function.asynchronous and bool(threaded)

    @cached_property
    def name(self) -> str:
        """The tool's name, unless that would hide something that the module uses."""
        host = python(self.draft.host)
        if host.former_names and host.name == self.draft.spec.name:
            return host.function.name.value
        registration = host.registration
        taken = (registration.module.names, names_in(registration.block), vars(builtins))

        def is_free(name: str) -> bool:
            return not (keyword.iskeyword(name) or any(name in names for names in taken))

        name = re.sub(r"\W|^(?=\d)", "_", self.draft.spec.name)
        return name if is_free(name) else numbered(f"{name}_by_{CASE}", is_free, "_")

    @cached_property
    def code(self) -> str:
        return "\n".join([self._decorator(), self._header(), *self._body()]) + "\n"

    def _decorator(self) -> str:
        host, spec = python(self.draft.host), self.draft.spec
        options: list[Code] = [] if self.name == spec.name else [Text("name", spec.name)]
        options.append(Text("description", spec.description))
        for key, node in host.registration.options.items():
            if key == "annotations" and "title" in host.annotations and not host.former_names:
                hints = [
                    f"{literal(k)}: {v!r}" for k, v in host.annotations.items() if k != "title"
                ]
                options.append(Group("annotations={", hints, "}"))
            elif key not in DESCRIPTIVE or (host.former_names and key in ("title", "icons")):
                options.append(f"**{code_of(node)}" if key == "**" else f"{key}={code_of(node)}")
        return lay_out(Group(f"@{host.registration.register}(", options, ")"))

    def _header(self) -> str:
        name = self.imports.name
        choices = Group(f"{name('typing', 'Literal')}[", list(map(literal, self.cases)), "]")
        when = Text("description", self.draft.case_description)
        field = Group(f"{name('pydantic', 'Field')}(", [when], ")")
        case = Group(f"{CASE}: {name('typing', 'Annotated')}[", [choices, field], "]")
        rest = [parameter.code(self.imports) for parameter in self.parameters]
        returns = (
            f"dict[str, {name('typing', 'Any')}]" if self.returns.as_dict else self.returns.code
        )
        opening = f"{'async ' * self.is_async}def {self.name}("
        closing = f") -> {returns}:" if returns else "):"
        return lay_out(Group(opening, [case, *["*"] * bool(rest), *rest], closing))

    def _local(self, name: str) -> str:
        taken = {parameter.name for parameter in self.parameters}
        taken |= {tool.registration.reference for tool in self.cases.values()}
        return numbered(name, lambda free: free not in taken, "_")

    def _body(self) -> Iterator[str]:
        given, arguments = self._local("given"), self._local("arguments")
        listed = [p for p in self.parameters if p.first.role == "argument"]
        yield f"{INDENT}{MARK} {VERSION}. It reads the case comments back."
        yield lay_out(Group(f"{given} = {{", [f'"{p.name}": {p.name}' for p in listed], "}"), 1)
        for case, tool in self.cases.items():
            yield f"{INDENT}# case {case}: {_origin(tool)}"
            yield f"{INDENT}if {CASE} == {literal(case)}:"
            yield lay_out(
                Group(f"{arguments} = {HELPER}(", [CASE, given, *_rules(case, listed)], ")"), 2
            )
            yield f"{INDENT * 2}return {self._call(case, tool, arguments)}"
        yield f'{INDENT}raise {self.imports.tool_error}(f"Unknown case {{{CASE}!r}}.")'

    def _call(self, case: str, tool: PythonTool, arguments: str) -> str:
        supplied = [p for p in self.parameters if p.first.role != "argument" and case in p.uses]
        passed = [*(f"{p.uses[case].name}={p.name}" for p in supplied), f"**{arguments}"]
        call = f"{tool.registration.reference}({', '.join(passed)})"
        if self.runs_in_thread(tool):
            call = f"await {self.imports.name('anyio', 'to_thread')}.run_sync(lambda: {call})"
        elif tool.function.asynchronous:
            call = f"await {call}"
        if self.returns.as_dict:
            return (
                f"{self.imports.name('pydantic_core', 'to_jsonable_python')}({call}, by_alias=True)"
            )
        return call


def _origin(tool: PythonTool) -> str:
    """What the removed decorator said of a case."""
    origin = f"was {'_'.join(tool.name.split())}"
    if tool.registration.reference != tool.name:
        origin += f", calls {tool.registration.reference}"
    return origin + (f": {literal(tool.description)}" if tool.options.get("description") else "")


def _rules(case: str, listed: Sequence[Shared]) -> Iterator[Code]:
    own = [(shared, shared.uses[case]) for shared in listed if case in shared.uses]
    for rule, names in (
        ("needs", [use.name for _, use in own if use.default is None]),
        ("takes", [use.name for _, use in own if use.default is not None]),
        ("not_null", [use.name for shared, use in own if shared.nullable and NONE not in use.arms]),
    ):
        if len(names) == 1:
            yield f'{rule}=("{names[0]}",)'
        elif names:
            yield Group(f"{rule}=(", list(map(literal, names)), ")")
    defaults = [
        f'"{use.name}": {repr(use.default_value) if use.foreign else use.default}'
        for shared, use in own
        if use.default and not use.own_default and (shared.nullable or not shared.uniform)
    ]
    if defaults:
        yield Group("defaults={", defaults, "}")
