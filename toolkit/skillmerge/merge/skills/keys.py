"""Which frontmatter keys may differ between members, and what the merged skill gets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from skillmerge.merge.proposal import Blocker
from skillmerge.model import Skill
from skillmerge.registry.merged import BOOKKEEPING_KEYS
from skillmerge.registry.skill_file import OWNER_KEYS, TAG_KEYS, metadata_of
from skillmerge.yamlio import as_bool

# The keys that change how a client runs a skill, each with the value that its absence means.
BEHAVIOUR: dict[str, Any] = {
    "disable-model-invocation": False,
    "user-invocable": True,
    "user-invokable": True,
    "background": True,
    "disallowed-tools": [],
    "model": "inherit",
    "effort": "",
    "context": "",
    "agent": "general-purpose",
    "shell": "bash",
    "hooks": "",
    "paths": "",
    "arguments": "",
}
ALLOWED_TOOLS = "allowed-tools"

_REWRITTEN = ("name", "description", "when_to_use", "when-to-use", "metadata", ALLOWED_TOOLS)
_WORKED_OUT = ("name", "description", "metadata", "owners", "tags", ALLOWED_TOOLS)
_DESCRIPTIVE = (
    *OWNER_KEYS,
    *TAG_KEYS,
    *("argument-hint", "license", "licence", "compatibility", "copyright", "credits", "version"),
    *("maintainers", "contributors", "contact", "keywords", "categories", "labels", "topics"),
    *("title", "display-name", "displayname", "summary", "short-description", "icon", "emoji"),
    *("date", "created", "updated", "modified", "reviewed", "published", "changelog"),
    *("homepage", "repository", "source", "url", "documentation"),
    *("args", "usage", "examples", "see-also", "difficulty", "complexity", "estimated-tokens"),
)
_DESCRIPTIVE_FAMILY = re.compile(r"(date|last|related|source)(-.+)?|.+-(at|date)|(crea|upda)ted-on")
_TOOL_RULE = re.compile(r"[^\s,()]+(?:\((?:[^()]|\([^()]*\))*\))?")
_OWN_FILE = re.compile(r"CLAUDE_SKILL_DIR|(?<![\w/}])(?:\./)?(?:scripts|hooks)/")


def canonical(key: str) -> str:
    return key.lower().replace("_", "-")


def tool_rules(value: Any) -> list[str]:
    """The rules of an `allowed-tools` value; a rule may have spaces inside its parentheses."""
    items = value if isinstance(value, list) else [value]
    return [rule for item in items if isinstance(item, str) for rule in _TOOL_RULE.findall(item)]


def shared_keys(members: Sequence[Skill]) -> dict[str, Any]:
    """The top-level keys of the merged skill, other than name, description and metadata."""
    shared = {
        key: value
        for key, value in members[0].frontmatter.items()
        if key not in _REWRITTEN and len(_values(members, key)) == 1
    }
    hints: list[str] = []
    for hint in (member.frontmatter.get("argument-hint") for member in members):
        if isinstance(hint, str) and f" | {hint} | " not in " | ".join(["", *hints, ""]):
            hints.append(hint)
    if hints:
        shared["argument-hint"] = " | ".join(hints)
    if allowed := allowed_tools(members):
        shared[ALLOWED_TOOLS] = " ".join(allowed)
    return shared


def shared_metadata(members: Sequence[Skill]) -> dict[str, Any]:
    first, *rest = (metadata_of(member.frontmatter) for member in members)
    return {
        key: value
        for key, value in first.items()
        if key not in BOOKKEEPING_KEYS and all(other.get(key) == value for other in rest)
    }


def own_keys(skill: Skill) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys and the metadata of a merged skill that are not what its cases give today."""
    members = [case.member for case in skill.cases if case.member]

    def edited(now: Mapping[str, Any], merged: Mapping[str, Any]) -> dict[str, Any]:
        # A descriptive key that only the guides have now was added there.
        keys = [*now, *(key for key in merged if canonical(key) in BEHAVIOUR)]
        return {
            key: now.get(key)
            for key in keys
            if key not in (*_WORKED_OUT, *BOOKKEEPING_KEYS)
            and meaning(now, key) != meaning(merged, key)
        }

    return (
        edited(skill.frontmatter, shared_keys(members)),
        edited(metadata_of(skill.frontmatter), shared_metadata(members)),
    )


def allowed_tools(members: Sequence[Skill]) -> list[str]:
    """The rules that every member grants, itself or through the bare tool's name."""
    granted = [tool_rules(member.frontmatter.get(ALLOWED_TOOLS)) for member in members]
    return [
        rule
        for rule in dict.fromkeys(rule for rules in granted for rule in rules)
        if all(rule in rules or rule.partition("(")[0] in rules for rules in granted)
        # Once the files have moved, such a rule would reach every case's scripts, or none.
        and "CLAUDE_SKILL_DIR" not in rule
    ]


def key_blockers(members: Sequence[Skill], also_descriptive: Iterable[str]) -> Iterator[Blocker]:
    descriptive = {canonical(key) for key in (*_DESCRIPTIVE, *_REWRITTEN, *also_descriptive)}
    unknown = []
    for key in sorted({key for member in members for key in member.frontmatter}):
        values = _values(members, key)
        if canonical(key) in BEHAVIOUR:
            if len(values) > 1:
                yield differing_behaviour(key, values)
        elif len(values) > 1 and not (
            canonical(key) in descriptive or _DESCRIPTIVE_FAMILY.fullmatch(canonical(key))
        ):
            unknown.append(key)
    hidden = _grouped(
        members, [as_bool(metadata_of(m.frontmatter).get("internal")) for m in members]
    )
    if len(hidden) > 1 and "true" in hidden:
        yield differing_behaviour("metadata.internal", hidden)
    if unknown:
        yield Blocker(
            "unknown-key",
            f"Members differ in {', '.join(unknown)}, and no client reads a guide's frontmatter.",
            "Make them agree, or list keys that only describe under descriptive-keys.",
        )
    if _OWN_FILE.search(json.dumps(members[0].frontmatter.get("hooks", ""))):
        yield Blocker(
            "behaviour",
            f"The hooks of {members[0].name} run a file of its own, which would move.",
            "Move the hook's script out of the skill first.",
        )


def differing_behaviour(key: str, values: Mapping[str, Sequence[str]]) -> Blocker:
    sides = "; ".join(f"{value[:40]} in {', '.join(names)}" for value, names in values.items())
    return Blocker(
        "behaviour",
        f"Members differ in {key} ({sides}), and one skill can have only one value.",
        "Make them agree, or merge only those that do.",
    )


def key_notes(members: Sequence[Skill]) -> Iterator[str]:
    kept = allowed_tools(members)
    for member in members:
        granted = tool_rules(member.frontmatter.get(ALLOWED_TOOLS))
        if lost := [rule for rule in granted if rule not in kept]:
            yield f"allowed-tools is narrowed: {member.name} will now ask for {' '.join(lost)}."
    for key in ("license", "compatibility"):
        if len(values := _values(members, key)) > 1:
            sides = "; ".join(
                f"{value[:60]}: {', '.join(names)}" for value, names in values.items()
            )
            yield f"Members differ in {key}, which each case keeps ({sides})."


def meaning(frontmatter: Mapping[str, Any], key: str) -> Any:
    """A key's value with its default filled in and its spelling evened out."""
    default = BEHAVIOUR.get(canonical(key), "")
    value = frontmatter.get(key) or default
    if canonical(key).endswith("allowed-tools"):
        return sorted(tool_rules(value))
    spelled = as_bool(value) if isinstance(default, bool) else None
    return value if spelled is None else spelled


def _values(members: Sequence[Skill], key: str) -> dict[str, list[str]]:
    return _grouped(members, [meaning(member.frontmatter, key) for member in members])


def _grouped(members: Sequence[Skill], values: Sequence[Any]) -> dict[str, list[str]]:
    """The members' names by the value that they have, as it is shown to a person."""
    grouped: dict[str, list[str]] = {}
    for member, value in zip(members, values, strict=True):
        shown = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        grouped.setdefault("unset" if value in ("", None) else shown, []).append(member.name)
    return grouped
