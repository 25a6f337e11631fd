"""The merged function's parameters and return type, from those of its cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skillmerge.merge.tools.draft import CASE
from skillmerge.merge.tools.python.imports import Imports
from skillmerge.merge.tools.python.layout import Code, Group, Text, meaning
from skillmerge.merge.tools.python.support import OMITTED
from skillmerge.merge.tools.wording import Use, describe
from skillmerge.registry.tools.python.modules import Place, code_of
from skillmerge.registry.tools.python.parameters import Parameter
from skillmerge.registry.tools.python.schemas import Types
from skillmerge.registry.tools.python.source import PythonTool
from skillmerge.registry.tools.python.values import is_known

Cases = Mapping[str, PythonTool]
NONE = "None"


@dataclass(frozen=True)
class Shared:
    """One parameter, in each case that has it."""

    name: str
    uses: Mapping[str, Parameter]
    cases: Cases

    @property
    def first(self) -> Parameter:
        return next(iter(self.uses.values()))

    @property
    def nullable(self) -> bool:
        return any(NONE in use.arms for use in self.uses.values())

    @cached_property
    def uniform(self) -> bool:
        """Whether every case needs it, or every case has the same plain default for it."""
        defaults = {(use.default is None, repr(use.default_value)) for use in self.uses.values()}
        plain = all(is_known(use.default_value) and not use.foreign for use in self.uses.values())
        everywhere = len(self.uses) == len(self.cases)
        return everywhere and len(defaults) == 1 and (plain or self.first.default is None)

    @cached_property
    def description(self) -> str:
        def facts(use: Parameter) -> dict[str, Any]:
            told = use.default_value is not None and is_known(use.default_value)
            return {"default": use.default_value} if told and not self.uniform else {}

        uses = {c: Use(u.description, u.default is None, facts(u)) for c, u in self.uses.items()}
        return describe(uses, self.cases)

    @property
    def schema(self) -> dict[str, Any]:
        widest = max(self.uses.values(), key=lambda use: NONE in use.arms)
        dropped = ("description",) if self.uniform else ("description", "default")
        schema = {key: value for key, value in widest.schema.items() if key not in dropped}
        return schema | ({"description": self.description} if self.description else {})

    def code(self, imports: Imports) -> Code:
        first = self.first
        if first.role != "argument":
            return first.code
        options: list[Code] = [Text("description", self.description)] if self.description else []
        if first.foreign:
            written = [first.annotation]
        else:
            arms = [arm for arm in first.arms if arm != NONE] + [NONE] * self.nullable
            written = [" | ".join(arms), *first.metadata]
            options += [f"{key}={value}" for key, value in first.checks.items()]
        if not self.uniform:  # a factory keeps the marker out of the schema, and unvalidated
            options.append(f"default_factory=lambda: {OMITTED}")
        default = f" = {first.default}" if self.uniform and first.default else ""
        if not options and len(written) == 1:
            return f"{self.name}: {written[0]}{default}"
        field = [Group(f"{imports.name('pydantic', 'Field')}(", options, ")")] if options else []
        annotated = imports.name("typing", "Annotated")
        return Group(f"{self.name}: {annotated}[", [*written, *field], f"]{default}")


def shared_parameters(cases: Cases) -> list[Shared]:
    """In order of appearance. The cases' context parameters become one, whatever their names."""
    uses: dict[str, dict[str, Parameter]] = {}
    context = ""
    for case, tool in cases.items():
        for parameter in tool.parameters:
            if parameter.role == "context":
                context = context or parameter.name
            name = context if parameter.role == "context" else parameter.name
            uses.setdefault(name, {})[case] = parameter
    return [Shared(name, own, cases) for name, own in uses.items() if name != CASE]


@dataclass(frozen=True)
class Returns:
    """A return type under which each case's result reaches the client as it did."""

    code: str = ""
    as_dict: bool = False  # the cases return different objects, each sent as its fields
    agree: bool = True


def returned_code(tool: PythonTool) -> str:
    return code_of(tool.function.returns.annotation) if tool.function.returns else ""


def merged_returns(cases: Cases) -> Returns:
    written = [returned_code(tool) for tool in cases.values()]
    if len({meaning(code) for code in written}) == 1:
        return Returns(written[0])
    types = Types()
    places = [
        Place(tool.registration.module, tool.function.returns.annotation)
        for tool in cases.values()
        if tool.function.returns
    ]
    schemas = [types.schema(place) for place in places]
    bare = {"", "dict", "list", "tuple", "set"}.intersection(written)  # these have no structure
    if not bare and all(schema.get("type") == "object" for schema in schemas):
        return Returns(as_dict=True)
    if not bare and all(_is_wrapped(schema) for schema in schemas):
        arms = (meaning(code_of(arm.node)) for place in places for arm in types.arms(place))
        return Returns(" | ".join(dict.fromkeys(arm.strip("'") for arm in arms)))
    return Returns(agree=False)


def _is_wrapped(schema: Mapping[str, Any]) -> bool:
    """Whether servers send it as `{"result": ...}`, as they do a union."""
    if "anyOf" in schema:
        return all(arm.get("type") == "object" or _is_wrapped(arm) for arm in schema["anyOf"])
    return schema.get("type") not in (None, "object", "null") and schema.get("items") != {}
