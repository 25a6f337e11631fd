"""A merged tool as Python: a function that calls those of its members."""

from collections.abc import Iterator

from skillmerge.merge.tools.draft import CASE, Draft, Merged
from skillmerge.merge.tools.python.blockers import code_blockers, member_blockers
from skillmerge.merge.tools.python.function import Function


def merged_python(draft: Draft) -> Merged:
    function, registry = Function(draft), draft.registry
    listed = {s.first.listed_name: s for s in function.parameters if s.first.role == "argument"}
    homes = [registry.tree_path(tool.place.module.path) for tool in function.cases.values()]
    return Merged(
        preview=function.code,
        input_schema={
            "type": "object",
            "properties": {CASE: draft.case_schema} | {n: s.schema for n, s in listed.items()},
            "required": [CASE, *(name for name, shared in listed.items() if shared.required)],
        },
        path=function.last.path,
        owners=tuple(owner for home in homes for owner in registry.codeowners.of(home)),
        blockers=tuple(member_blockers(function)) or tuple(code_blockers(function)),
        notes=tuple(_notes(function)),
    )


def _notes(function: Function) -> Iterator[str]:
    if function.converts_results:
        yield "The return types differ: each result keeps its shape, under no output schema."
    if function.draft.host.former_names:
        yield f"{function.name} is written anew from its cases, descriptions included."
