"""What refuses a merge of tools, whatever they were read from."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from skillmerge.merge.blockers import Blocker, BlockerCode
from skillmerge.merge.tools.draft import CASE, CAUTIOUS, Draft, Names, grouped
from skillmerge.model import Tool
from skillmerge.registry import Registry
from skillmerge.registry.tools.json_tools import API_NAME
from skillmerge.text import one_line

_AUTH_KEYS = frozenset({"auth", "securitySchemes", "allowed_callers", "needs_approval"})
_SHOWN_CHARACTERS = 80
APART = "Make them agree, or leave the tools apart."


def common_blockers(draft: Draft) -> Iterator[Blocker]:
    members = draft.members
    if len({(member.server, member.source) for member in members}) > 1:
        cause = f"They are on different servers: {grouped((m.name, m.server) for m in members)}."
        yield Blocker(BlockerCode.SERVER, cause, "Merge the tools of one server at a time.")
    if draft.host.source == "live":
        cause = "A live server can be read, but not edited."
        yield Blocker(
            BlockerCode.LIVE, cause, "Merge in its source, or in its list of tools saved as JSON."
        )
    for tool in draft.cases.values():
        if CASE in tool.input_schema.get("properties", {}):
            cause = f"{tool.name} has a parameter named `{CASE}` of its own."
            yield Blocker(BlockerCode.CASE_PARAMETER, cause, "Rename that parameter first.")
    yield from differences([(member.name, _behaviour(member)) for member in members])


def spec_blockers(draft: Draft, names: Names) -> Iterator[Blocker]:
    spec, members = draft.spec, draft.members
    if spec.keep or spec.layout:
        cause = "`keep` and `layout` are for skills; every tool stays, as a case."
        yield Blocker(BlockerCode.LAYOUT, cause, "Leave them out.")
    if not names.is_free(spec.name, members):
        yield Blocker(
            BlockerCode.NAME_TAKEN, f"Another tool is or was named {spec.name}.", "Choose another."
        )
    for name in (spec.name, *spec.cases.values()):
        if not API_NAME.fullmatch(name) and name not in (member.name for member in members):
            cause = f"'{name}' is not a name that every client takes."
            yield Blocker(BlockerCode.NAME, cause, "Use up to 64 letters, digits, `_` and `-`.")


def private_files(registry: Registry, paths: Collection[str]) -> Iterator[Blocker]:
    for path in sorted(paths):
        if registry.tree.is_private(registry.tree_path(path)):
            cause = f"Git does not share {path}, and the patch would show its lines."
            yield Blocker(BlockerCode.PRIVATE_FILE, cause, "Add it with `git add` first.")


def differences(
    settings: Sequence[tuple[str, Mapping[str, Any]]], ignored: Collection[str] = ()
) -> Iterator[Blocker]:
    """A blocker for each key that the named tools do not all set alike."""
    for key in dict.fromkeys(key for _, own in settings for key in own if key not in ignored):
        values = [(name, own.get(key)) for name, own in settings]
        if any(value != values[0][1] for _, value in values):
            cause = f"They differ in `{key}`: {grouped((n, shown(v)) for n, v in values)}."
            yield Blocker(
                BlockerCode.AUTH if key in _AUTH_KEYS else BlockerCode.BEHAVIOUR, cause, APART
            )


def parameter_conflict(parameter: str, types: Sequence[tuple[str, str]]) -> Blocker:
    cause = f"Parameter `{parameter}` is {grouped(types)}."
    return Blocker(
        BlockerCode.PARAMETER_TYPE, cause, "Give it one type, or rename it in one of the tools."
    )


def shown(value: Any) -> str:
    if value is None:
        return "not set"
    text = one_line(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _behaviour(tool: Tool) -> dict[str, Any]:
    own = {key: hint for key, hint in tool.annotations.items() if key not in ("title", *CAUTIOUS)}
    return {"readOnlyHint": False} | own
