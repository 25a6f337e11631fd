"""A skill's text and files, as the result of a call."""

import base64
import mimetypes
import os
import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mcp import types

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SKILL_BYTES
from skillmerge.model import Skill
from skillmerge.registry import Registry
from skillmerge.registry.discover import exclusion
from skillmerge.registry.tree import locate, open_tree
from skillmerge.text import decode, did_you_mean, read_bytes

_FILES_LISTED = 200


def skill_content(registry: Registry, skill: Skill, file: Any) -> types.ContentBlock:
    files = _files(registry, skill)
    if not file:
        others = [name for name in files if name != posixpath.basename(skill.path)]
        listed = "".join(f"\n- {name}" for name in others[:_FILES_LISTED])
        more = f"\n- and {len(others) - _FILES_LISTED} more" * (len(others) > _FILES_LISTED)
        note = f"\n\nTo read one of this skill's files, call it again with `file`:{listed}{more}"
        return types.TextContent(text=skill.body.strip() + (note if others else ""))
    name = posixpath.normpath(str(file))
    if name not in files:
        remedy = did_you_mean(name, files) or "Call it without `file` for a list."
        raise SkillmergeError(f"{skill.name} has no file '{name}'", remedy=remedy)
    data = read_bytes(files[name], MAX_SKILL_BYTES)
    try:
        if b"\0" not in data:
            return types.TextContent(text=decode(data))
    except SkillmergeError:
        pass  # not text
    resource = types.BlobResourceContents(
        uri=f"skill:///{quote(skill.name)}/{quote(name)}",
        mime_type=mimetypes.guess_type(name)[0] or "application/octet-stream",
        blob=base64.b64encode(data).decode(),
    )
    return types.EmbeddedResource(resource=resource)


def _files(registry: Registry, skill: Skill) -> dict[str, Path]:
    """What may be served: in the folder, through any symlink too, and not ignored or hidden."""
    tree, place = registry.tree, registry.tree_path(skill.id)
    folder, excluded = Path(os.path.realpath(tree.root / place)), exclusion(registry)
    below = place
    if not tree.under(place):  # behind a symlink or in a submodule, which has rules of its own
        tree = open_tree(*locate(folder))
        below = "/".join(folder.relative_to(tree.root).parts)
    names = [
        name
        for name in (path[len(below) :].lstrip("/") for path in tree.under(below))
        if "/." not in f"/{name}" and not excluded(posixpath.join(place, name))
    ]
    allowed = {folder / name for name in names}
    real = {name: Path(os.path.realpath(folder / name)) for name in names}
    return {name: path for name, path in real.items() if path in allowed and path.is_file()}
