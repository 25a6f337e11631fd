"""Reading one SKILL.md."""

import codecs
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.model import Skill
from skillmerge.registry.frontmatter import missing_frontmatter, parse_frontmatter, split_document
from skillmerge.text import decode, one_line
from skillmerge.yamlio import as_bool, as_list

OWNER_KEYS = ("owner", "owners", "team", "author", "authors", "skill-author", "maintainer")
TAG_KEYS = ("tags", "category", "domain")

_CUT_BY_COMMENT = re.compile(r"^description:[ \t]+[^\s\"'|>].* #", re.MULTILINE | re.IGNORECASE)
_NULLS = ("", "~", "null")


def parse_skill(data: bytes, path: str, folder_name: str) -> tuple[Skill, list[str]]:
    """The skill, and warnings about what other readers may make of its file."""
    text = decode(data)
    document = split_document(text)
    if document is None:
        raise missing_frontmatter(text)
    keys, repaired = parse_frontmatter(document.yaml)
    description = _text(keys, "description")
    if not description:
        cause = "The description is not text" if keys.get("description") else "No description"
        raise SkillmergeError(cause, remedy='Add `description: "..."` to the frontmatter.')
    warnings = []
    if not re.search(r"\w", description):
        warnings.append(
            f"The description is only '{description[:20]}', which tells an agent nothing. "
            "For text on the lines below, write > with no quotes."
        )
    if repaired:
        warnings.append("A value needs quotes; strict YAML readers skip this skill.")
    elif _CUT_BY_COMMENT.search(document.yaml):
        warnings.append("The description ends at ' #', which starts a YAML comment. Quote it.")
    metadata = metadata_of(keys)
    traits = {"bom": data.startswith(codecs.BOM_UTF8), "unquoted": repaired}
    skill = Skill(
        id=posixpath.dirname(path) or ".",
        name=_text(keys, "name") or folder_name,
        description=description,
        path=path,
        tags=_declared(TAG_KEYS, keys, metadata),
        owners=_declared(OWNER_KEYS, keys, metadata),
        former_names=tuple(as_list(metadata.get("merged-from"))),
        listed=not as_bool(keys.get("disable-model-invocation")),
        body=document.body.replace("\r\n", "\n"),
        frontmatter=keys,
        when_to_use=_text(keys, "when_to_use"),
        traits=frozenset(trait for trait, holds in traits.items() if holds),
    )
    return skill, warnings


def metadata_of(frontmatter: Mapping[str, Any]) -> dict[str, Any]:
    metadata = frontmatter.get("metadata")
    return {k.lower(): v for k, v in metadata.items()} if isinstance(metadata, dict) else {}


def _text(keys: Mapping[str, Any], key: str) -> str:
    value = keys.get(key)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    return one_line(value) if isinstance(value, str) and value not in _NULLS else ""


def _declared(keys: tuple[str, ...], *mappings: Mapping[str, Any]) -> tuple[str, ...]:
    found: list[str] = []
    for value in (mapping[key] for mapping in mappings for key in keys if key in mapping):
        items = as_list(value) if isinstance(value, str) else value
        for item in items if isinstance(items, list) else [items]:
            named = item.get("name") if isinstance(item, dict) else item
            if isinstance(named, str) and named not in _NULLS:
                found.append(one_line(named))
    return tuple(dict.fromkeys(found))
