"""A merged tool as Python: its source, its schema and what stands in its way."""

from collections.abc import Iterator

from skillmerge.merge.tools.draft import CASE, Draft, Merged
from skillmerge.merge.tools.python.blockers import python_blockers
from skillmerge.merge.tools.python.function import Function, python
from skillmerge.merge.tools.python.imports import Imports


def merged_python(draft: Draft) -> Merged:
    registration = python(draft.host).registration
    function = Function(draft, Imports(registration.module, registration.framework))
    listed = [shared for shared in function.parameters if shared.first.role == "argument"]
    case = {"enum": list(draft.cases), "type": "string", "description": draft.case_description}
    required = [s.first.listed_name for s in listed if s.uniform and s.first.default is None]
    return Merged(
        preview=function.code,
        input_schema={
            "type": "object",
            "properties": {CASE: case} | {s.first.listed_name: s.schema for s in listed},
            "required": [CASE, *required],
        },
        blockers=tuple(python_blockers(function)),
        notes=tuple(_notes(function)),
    )


def _notes(function: Function) -> Iterator[str]:
    if function.returns.as_dict:
        yield "The cases return different objects, so the output schema says only `object`."
    if function.draft.host.former_names:
        yield f"{function.name} is written anew from its cases, descriptions included."
