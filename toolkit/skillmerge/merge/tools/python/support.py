"""The function that merged tools call to check the arguments of a case."""

import libcst as cst

from skillmerge.merge.tools.python.imports import Imports
from skillmerge.registry.tools.python.modules import Module

OMITTED = "_OMITTED"
HELPER = "_case_arguments"

_HELPER_SUMMARY = "The arguments for one case of a merged tool, none missing or foreign."
_HELPER_CODE = '''\
{OMITTED}: {Any} = object()  # an argument that the caller left out


def {HELPER}(
    case: str,
    given: dict[str, {Any}],
    needs: tuple[str, ...] = (),
    takes: tuple[str, ...] = (),
    not_null: tuple[str, ...] = (),
    defaults: dict[str, {Any}] | None = None,
) -> dict[str, {Any}]:
    """{summary}"""
    own = needs + takes
    arguments = {{
        name: value
        for name, value in given.items()
        if value is not {OMITTED}
        and (value is not None or (name in own and name not in not_null))
    }}
    missing = [name for name in needs if name not in arguments]
    if missing:
        raise {ToolError}(f"Case {{case!r}} needs {{', '.join(missing)}}.")
    foreign = [name for name in arguments if name not in own]
    if foreign:
        raise {ToolError}(
            f"Case {{case!r}} does not take {{', '.join(foreign)}}. "
            f"It takes {{', '.join(own) or 'no other argument'}}."
        )
    return {{**(defaults or {{}}), **arguments}}
'''


def has_helper(module: Module) -> bool:
    found = module.names.get(HELPER)
    return isinstance(found, cst.FunctionDef) and found.get_docstring() == _HELPER_SUMMARY


def helper_code(imports: Imports) -> str:
    return _HELPER_CODE.format(
        OMITTED=OMITTED,
        HELPER=HELPER,
        summary=_HELPER_SUMMARY,
        Any=imports.name("typing", "Any"),
        ToolError=imports.tool_error,
    )
