"""The tools of one Python file."""

import inspect
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import libcst as cst

from skillmerge.errors import SkillmergeError
from skillmerge.model import Tool
from skillmerge.registry.tools.files import Files, Finding, Unread, Unsure, check_version
from skillmerge.registry.tools.json_tools import camel_case
from skillmerge.registry.tools.python.docstrings import summary
from skillmerge.registry.tools.python.modules import Module, Place, code_of, names_in
from skillmerge.registry.tools.python.parameters import Parameter, read_parameters
from skillmerge.registry.tools.python.parsing import TOO_DEEP
from skillmerge.registry.tools.python.registrations import Registration, registrations
from skillmerge.registry.tools.python.schemas import Types
from skillmerge.registry.tools.python.values import is_known

MARK = "# Merged by skillmerge, format"
_FORMAT = re.compile(rf"^[ \t]*{MARK} (\d+)", re.MULTILINE)
_CASE = re.compile(
    r'^[ \t]*# case (\S+): was (\S+?)(?:, calls ((?!\d)\w+))?(?:: (".*"))?\r?$', re.MULTILINE
)
_LOW_LEVEL = re.compile(r"^[ \t]*@\w+\.list_tools\(|\bon_list_tools=", re.MULTILINE)
_LIVE = "Name the server as stdio:COMMAND to read it live."


@dataclass(frozen=True, kw_only=True)
class PythonTool(Tool):
    registration: Registration = field(compare=False, repr=False)
    parameters: tuple[Parameter, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # the decorator's, evaluated
    cases: Mapping[str, "PythonTool | None"] = field(default_factory=dict)  # None: it is gone

    @property
    def function(self) -> cst.FunctionDef:
        place = self.registration.function
        assert place and isinstance(place.node, cst.FunctionDef)
        return place.node


def read_python(files: Files, path: str) -> Iterator[Finding]:
    module = Module(files, path)
    try:
        found = list(registrations(module))
    except RecursionError as error:
        raise SkillmergeError(TOO_DEEP, remedy="Simplify it.") from error
    text = files.data(path).decode(module.tree.encoding)
    if _LOW_LEVEL.search(text) and "mcp" in text:
        yield Unread(f"It lists its tools in a handler, which only runs in the server. {_LIVE}")
    lines = _definition_lines(text)
    for registration in found:
        if not registration.framework and "mcp" not in text.lower():
            continue
        if not registration.function:
            yield Unread(f"`{registration.reference}` is made a tool at run time. {_LIVE}")
            continue
        try:
            tool = _with_cases(_tool(registration), MARK in text)
        except SkillmergeError as error:
            yield Unread(f"`{registration.reference}`: {error.advice}")
            continue
        except RecursionError:
            yield Unread(f"`{registration.reference}` is nested too deeply. Simplify it.")
            continue
        for key in ("name", "description", "annotations", "**"):
            if not is_known(tool.options.get(key)):
                what = "options" if key == "**" else key
                yield Unsure(f"The {what} of '{tool.name}' can only be told at run time. {_LIVE}")
        yield replace(tool, line=lines.get(tool.function.name.value, 1))


def _tool(registration: Registration) -> PythonTool:
    types, place = Types(), registration.function
    assert place and isinstance(place.node, cst.FunctionDef)
    function = place.node
    options = {k: types.value(registration.module, v) for k, v in registration.options.items()}
    if isinstance(unpacked := options.get("**"), dict):
        options |= unpacked
    fast = registration.framework == "fastmcp"
    docstring = function.get_docstring() or ""
    parameters = tuple(read_parameters(types, place.module, function, describe=fast))
    hidden = _typed(options, "exclude_args", list)
    listed = [p for p in parameters if p.role == "argument" and p.name not in hidden]
    schema = {"type": "object", "properties": {p.listed_name: p.schema for p in listed}}
    required = [p.listed_name for p in listed if p.default is None]
    name = _typed(options, "name", str) or function.name.value
    hints = _typed(options, "annotations", dict)
    return PythonTool(
        id=name,
        name=name,
        description=inspect.cleandoc(_typed(options, "description", str))
        or (summary(docstring) if fast else docstring),
        path=registration.module.path,
        tags=tuple(tag for tag in _typed(options, "tags", list) if isinstance(tag, str)),
        input_schema=schema | ({"required": required} if required else {}),
        annotations={camel_case(k): v for k, v in hints.items() if v is not None and is_known(v)},
        source="python",
        server=registration.server,
        definition={key: value for key, value in options.items() if is_known(value)},
        registration=registration,
        parameters=parameters,
        options=options,
    )


def _typed(options: Mapping[str, Any], key: str, kind: type) -> Any:
    return value if isinstance(value := options.get(key), kind) else kind()


def _with_cases(tool: PythonTool, possible: bool) -> PythonTool:
    """A merged tool with its former tools, which its comments name."""
    code = code_of(tool.function.body) if possible else ""
    if not (marked := _FORMAT.search(code)):
        return tool
    check_version(int(marked[1]), 1, f"The merged tool '{tool.name}'")
    registration = tool.registration
    local = names_in(registration.block)
    cases: dict[str, PythonTool | None] = {}
    comments = _CASE.findall(code)
    for case, former, called, description in comments:
        reference = called or former
        cases[case] = None
        if isinstance(
            node := local.get(reference) or registration.module.names.get(reference),
            cst.FunctionDef,
        ):
            place = Place(registration.module, node)
            own = {"name": cst.SimpleString(json.dumps(former))}
            own |= {"description": cst.SimpleString(json.dumps(_unquoted(description)))}
            options = {**registration.options, **own}
            member = replace(registration, function=place, reference=reference, options=options)
            cases[case] = _tool(member)
    return replace(tool, cases=cases, former_names=tuple(former for _, former, *_ in comments))


def _unquoted(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except ValueError:
        return quoted.strip('"')  # empty, or reworded by hand


def _definition_lines(text: str) -> dict[str, int]:
    """LibCST's own positions would cost as much again as parsing."""
    found = (re.match(r"\s*(?:async\s+)?def\s+(\w+)", line) for line in text.split("\n"))
    return {match[1]: number for number, match in enumerate(found, 1) if match}
