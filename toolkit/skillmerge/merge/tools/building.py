"""The change set for merges of tools, verified by reading the result back."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from skillmerge.changes import Change, ChangeSet
from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.merge.proposal import Proposal
from skillmerge.merge.tools.draft import CASE, Draft, Names, make_draft
from skillmerge.merge.tools.json_edit import edit_json
from skillmerge.merge.tools.json_tool import stored_definition
from skillmerge.model import Blob, Tool
from skillmerge.registry import Registry, read_registry
from skillmerge.registry.tools import former_tools
from skillmerge.registry.tools.files import Files


def build(registry: Registry, proposals: Sequence[Proposal]) -> ChangeSet:
    names, files = Names(registry), Files(registry)
    drafts = [make_draft(registry, proposal.spec, names, ()) for proposal in proposals]
    by_source: dict[str, list[Draft]] = {}
    for draft in drafts:
        if len({member.source for member in draft.members}) > 1:
            cause = f"{draft.spec.name} would mix tools in JSON and in Python"
            raise RefusedError(cause, remedy="Merge the tools of one server at a time.")
        by_source.setdefault(draft.host.source, []).append(draft)
    written = edit_json(files, by_source.get("json", ()))
    if "python" in by_source:
        from skillmerge.merge.tools.python.edit import edit_python

        written |= edit_python(files, by_source["python"])
    if "live" in by_source:
        written |= _simulated_listing(registry, drafts)
    changes = ChangeSet(tuple(_changes(files, written)))
    _verify(registry, drafts, changes, exact=not any(p.blockers for p in proposals))
    return changes


def _simulated_listing(registry: Registry, drafts: Sequence[Draft]) -> dict[str, bytes]:
    from skillmerge.registry.tools.live import SNAPSHOT

    listed = [tool.definition for tool in _untouched(registry, drafts)]
    return {SNAPSHOT: json.dumps([*listed, *map(stored_definition, drafts)]).encode()}


def _untouched(registry: Registry, drafts: Sequence[Draft]) -> list[Tool]:
    merged = {member.id for draft in drafts for member in draft.members}
    return [tool for tool in registry.tools if tool.id not in merged]


def _changes(files: Files, written: Mapping[str, bytes | None]) -> Iterable[Change]:
    for path, data in sorted(written.items()):
        tree_path = files.registry.tree_path(path)
        before = files.registry.tree.blob(tree_path) if files.exists(path) else None
        after = None if data is None else replace(before or Blob(b""), data=data)
        yield Change(tree_path if before else None, tree_path if after else None, before, after)


def _verify(registry: Registry, drafts: Sequence[Draft], changes: ChangeSet, exact: bool) -> None:
    def refuse(cause: str) -> RefusedError:
        remedy = "Nothing was changed. Merge these by hand, and report the input."
        return RefusedError(
            f"The merge failed its check: {cause}", path=registry.source, remedy=remedy
        )

    def listed(tools: Iterable[Tool]) -> Counter[tuple[str, str]]:
        return Counter((tool.name, f"{tool.resident}{tool.annotations}") for tool in tools)

    try:
        after = read_registry(replace(registry, tree=registry.tree.overlaid(changes.after)))
    except SkillmergeError as error:
        raise refuse(error.cause) from error
    if len(after.problems) > len(registry.problems):
        raise refuse(next(p.message for p in after.problems if p not in registry.problems))
    untouched = _untouched(registry, drafts)
    if changed := listed(untouched) - listed(after.tools):
        raise refuse(f"{next(iter(changed))[0]} would change too")
    if len(after.tools) != len(untouched) + len(drafts):
        raise refuse(f"{len(after.tools)} tools would be left, not {len(untouched) + len(drafts)}")
    for draft in drafts:
        named = after.by_name.get(draft.spec.name, ())
        if not any(isinstance(tool, Tool) and _is_whole(tool, draft, exact) for tool in named):
            raise refuse(f"{draft.spec.name} does not read back with all of its cases")


def _is_whole(tool: Tool, draft: Draft, exact: bool) -> bool:
    """Not `exact` is for a simulation past blockers, where a case may be out of reach."""
    properties = tool.input_schema.get("properties", {})
    if properties.get(CASE, {}).get("enum") != list(draft.cases):
        return False
    formers = former_tools(tool)
    return not exact or all(
        case in formers
        and (formers[case].name, formers[case].input_schema) == (old.name, old.input_schema)
        and old.input_schema.get("properties", {}).keys() <= properties.keys()
        for case, old in draft.cases.items()
    )
