"""What people have changed in a merged SKILL.md, which a split hands to every member."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from skillmerge.merge.skills.keys import (
    ALLOWED_TOOLS,
    BEHAVIOUR,
    allowed_tools,
    canonical,
    meaning,
    own_keys,
    tool_rules,
)
from skillmerge.merge.skills.skill_md import added_text, document_of, with_yaml
from skillmerge.merge.skills.yaml_text import Text, set_keys, set_metadata
from skillmerge.model import Case, Skill
from skillmerge.registry.merged import GUIDE
from skillmerge.registry.skill_file import metadata_of
from skillmerge.rewrite import Rename
from skillmerge.yamlio import as_list

_RELATIVE_PATH = re.compile(
    r"(?<![^\s(`<\"'])(?:\.\.?/)*[\w-]+/[\w./-]*[\w/]|(?<=\]\()\.\./[^\s)#]+"
)


def member_text(data: bytes, skill: Skill, case: Case, root: str, site: Sequence[Rename]) -> str:
    """`data` is the text of `case`, and `root` the folder of this copy of the merged skill."""
    document, member = document_of(data), case.member
    assert member is not None
    if added := added_text(skill.body, skill.cases):
        home = site[skill.cases.index(case)].new_folder
        added = _RELATIVE_PATH.sub(lambda path: _respelled(path[0], root, home, site), added)
        added = f"\n{added}\n\n".replace("\n", "\r\n" if "\r\n" in document.head else "\n")
        document = replace(document, body=added + document.body.lstrip("\r\n"))
    keys, metadata = _updates(skill, member)
    yaml = set_keys(document.yaml, keys)
    if metadata:
        yaml = set_metadata(yaml, metadata_of(member.frontmatter), metadata)
    return with_yaml(document, yaml)


def handed_down_notes(skill: Skill) -> Iterator[str]:
    members = _members(skill)
    yield "Each has its own description and owners again; the list of cases is gone."
    if added_text(skill.body, skill.cases):
        yield "Text that was added to the merged SKILL.md now opens each member."
    taken = {key: None for m in members for updates in _updates(skill, m) for key in updates}
    if taken:
        yield f"The members take what was changed in the merged skill's {', '.join(taken)}."
    dropped = [key for edited in own_keys(skill) for key in edited if key not in taken]
    if {tag for member in members for tag in member.tags} - set(skill.tags):
        dropped.append("tags")
    if dropped:
        yield f"Each keeps its own {', '.join(dropped)}, where the merged skill's differed."


def _respelled(path: str, root: str, home: str, site: Sequence[Rename]) -> str:
    """A path from the merged folder, as it is written from the member's folder `home`."""
    target = posixpath.normpath(f"{root}/{path}")
    for rename in site:
        if target == f"{rename.old_folder}/{GUIDE}":
            return posixpath.relpath(f"/{rename.new_file}", f"/{home}")
        if target.startswith(f"{rename.old_folder}/"):
            moved = rename.new_folder + target[len(rename.old_folder) :]
            return posixpath.relpath(f"/{moved}", f"/{home}") + "/" * path.endswith("/")
    if path.startswith("../") and posixpath.dirname(home) != posixpath.dirname(root):
        return posixpath.relpath(f"/{target}", f"/{home}")
    return path


def _members(skill: Skill) -> list[Skill]:
    return [case.member for case in skill.cases if case.member]


def _updates(skill: Skill, member: Skill) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys and the metadata to set in one member. What was edited in a guide stays."""
    members = _members(skill)

    def is_handed_down(key: str) -> bool:
        if canonical(key) in BEHAVIOUR:  # they all agreed once, so one that still does is a witness
            now = meaning(skill.frontmatter, key)
            return all(meaning(m.frontmatter, key) != now for m in members)
        return not any(key in m.frontmatter or key in metadata_of(m.frontmatter) for m in members)

    keys, metadata = ({k: v for k, v in e.items() if is_handed_down(k)} for e in own_keys(skill))
    if (rules := _rules_for(skill, member)) != _rules(member):
        keys[ALLOWED_TOOLS] = " ".join(rules) or None
    if tags := [tag for tag in skill.tags if all(tag not in m.tags for m in members)]:
        own = as_list(metadata_of(member.frontmatter).get("tags"))
        metadata["tags"] = Text(", ".join([*own, *tags]))
    return keys, metadata


def _rules_for(skill: Skill, member: Skill) -> list[str]:
    """Its own rules, less those taken out of SKILL.md, plus those that only SKILL.md has."""
    members, now = _members(skill), _rules(skill)
    revoked = {rule for rule in allowed_tools(members) if rule not in now}
    revoked |= {rule.partition("(")[0] for rule in revoked} - set(now)
    granted = [rule for rule in now if all(rule not in _rules(m) for m in members)]
    return [rule for rule in _rules(member) if rule not in revoked] + granted


def _rules(skill: Skill) -> list[str]:
    return tool_rules(skill.frontmatter.get(ALLOWED_TOOLS))
