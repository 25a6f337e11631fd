"""A function's parameters, as a client sees them and as they are written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import libcst as cst

from skillmerge.registry.tools.python.docstrings import parameter_descriptions
from skillmerge.registry.tools.python.modules import Module, Place, code_of
from skillmerge.registry.tools.python.schemas import Schema, Types, field_options, is_field
from skillmerge.registry.tools.python.values import is_known, last_name, unknown

_INJECTORS = ("Depends", "Resolve", "Progress", "Current", "TokenClaim")


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    code: str  # the whole parameter, as written
    annotation: str = "Any"
    role: Literal["argument", "context", "injected"] = "argument"
    listed_name: str = ""
    schema: Schema = field(default_factory=dict)
    description: str = ""
    arms: tuple[str, ...] = ()  # the code of each type in its union
    checks: Mapping[str, str] = field(default_factory=dict)  # Field's other keywords, as code
    metadata: tuple[str, ...] = ()  # the code of validators and the like
    default: str | None = None  # as code
    default_value: Any = None
    own_default: bool = True  # whether a plain call that leaves it out gets that default
    foreign: bool = False  # whether any of that code is written in another module's names


def read_parameters(
    types: Types, module: Module, function: cst.FunctionDef, describe: bool
) -> Iterator[Parameter]:
    """`describe` says whether the server lists what the docstring says of each."""
    documented = parameter_descriptions(function.get_docstring() or "")
    declared = function.params
    for node in (*declared.posonly_params, *declared.params, *declared.kwonly_params):
        if node.name.value not in ("self", "cls"):
            yield _parameter(types, module, node, documented.get(node.name.value, ""), describe)


def _parameter(
    types: Types, module: Module, node: cst.Param, documented: str, describe: bool
) -> Parameter:
    name = node.name.value
    bare = node.with_changes(
        comma=cst.MaybeSentinel.DEFAULT, whitespace_after_param=cst.SimpleWhitespace("")
    )
    written = Place(module, node.annotation.annotation if node.annotation else cst.Name("Any"))
    annotation = types.unwrapped(written)
    arms = list(types.arms(annotation.type))
    default = Place(module, node.default) if node.default else None
    extras = [*annotation.metadata, *([default] if default else [])]
    if any(types.generic(types.followed(arm))[0] == "Context" for arm in arms):
        return Parameter(name=name, code=code_of(bare), role="context")
    if any(_injects(types.followed(extra)) for extra in extras):
        return Parameter(name=name, code=code_of(bare), role="injected")

    options: dict[str, Place] = {}
    metadata = []
    schema = types.schema(annotation.type)
    for extra in extras:
        if is_field(target := types.followed(extra)):
            options |= {k: Place(target.module, v) for k, v in field_options(target).items()}
            schema |= types.constraints(target)
        elif extra is default:
            options["default"] = extra
        elif isinstance(text := types.value(extra.module, extra.node), str):
            documented = text
        else:
            metadata.append(extra)
    options.pop("description", None)
    foreign = any(_is_foreign(p, module) for p in (*arms, *options.values(), *metadata))
    given, factory = options.pop("default", None), options.pop("default_factory", None)
    value = types.value(given.module, given.node) if given else None
    if given and is_known(value):
        schema["default"] = value
    if describe and documented:
        schema.setdefault("description", documented)
    alias = options.get("alias")
    listed = types.value(alias.module, alias.node) if alias else name
    return Parameter(
        name=name,
        code=code_of(bare),
        annotation=_type_code(types, written),
        listed_name=listed if isinstance(listed, str) else name,
        schema=schema,
        description=str(schema.get("description", documented)),
        arms=tuple(_type_code(types, arm) for arm in arms),
        checks={key: code_of(place.node) for key, place in options.items()},
        metadata=tuple(code_of(place.node) for place in metadata),
        default=_default_code(given, factory),
        default_value=unknown(factory.node) if factory else value,
        # Pydantic copies a mutable default for each call, and Python would not.
        own_default=given is default and not factory and not isinstance(value, list | dict),
        foreign=foreign,
    )


def _default_code(given: Place | None, factory: Place | None) -> str | None:
    if factory:
        code = code_of(factory.node)
        return f"({code})()" if isinstance(factory.node, cst.Lambda) else f"{code}()"
    return code_of(given.node) if given else None


def _injects(place: Place) -> bool:
    node = place.node
    return isinstance(node, cst.Call) and last_name(place.module, node.func).startswith(_INJECTORS)


def _type_code(types: Types, arm: Place) -> str:
    quoted = isinstance(arm.node, cst.SimpleString)
    return str(types.value(arm.module, arm.node)) if quoted else code_of(arm.node)


def _is_foreign(place: Place, module: Module) -> bool:
    def names_any(node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Name):
            return node.value in place.module.names
        return any(map(names_any, node.children))

    return place.module.path != module.path and names_any(place.node)
