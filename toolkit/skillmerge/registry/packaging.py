"""The files that skills are shipped with: plugin manifests and detached signatures."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.registry.tree import Tree
from skillmerge.text import decode

_OWN_MANIFESTS = ("plugin.json", "gemini-extension.json")
_MANIFEST_FOLDER = re.compile(r"(?:^|/)\.(?:[^/]+-plugin|github/plugin)$")


@dataclass(frozen=True)
class Plugin:
    """As one manifest declares it: its own, or a marketplace's."""

    manifest: str
    root: str
    keys: dict[str, Any]
    marketplace: str | None = None  # the root of the one that lists it

    @property
    def name(self) -> str:
        return str(self.keys.get("name") or posixpath.basename(self.root) or "plugin")

    def listed(self, key: str, default: str = "") -> list[str]:
        """The paths under `key`, as they are written."""
        return list(_strings_at(self.keys, key)) or [default] * bool(default)


def is_manifest(path: str) -> bool:
    return path.endswith((*_OWN_MANIFESTS, "marketplace.json"))


@lru_cache(maxsize=2)  # a tree as it is, and as it would be
def read_plugins(tree: Tree) -> list[Plugin]:
    plugins = []
    for path in filter(is_manifest, tree.paths):
        root, keys = _MANIFEST_FOLDER.sub("", posixpath.dirname(path)), read_object(tree, path)
        is_plain = path == joined(root, "plugin.json")  # which other tools have too
        if posixpath.basename(path) in _OWN_MANIFESTS and (keys or not is_plain):
            plugins.append(Plugin(path, root, keys))
        entries = keys.get("plugins") if path.endswith("marketplace.json") else None
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and isinstance(source := entry.get("source"), str):
                below = (joined(root, f"{up}/{source}") for up in _strings_at(keys, "pluginRoot"))
                folder = next(filter(tree.exists, below), joined(root, source))
                plugins.append(Plugin(path, folder, entry, root))
    return plugins


def joined(root: str, path: str) -> str:
    return posixpath.normpath(f"/{root}/{path}").lstrip("/")


def _strings_at(keys: dict[str, Any], key: str) -> Iterator[str]:
    """Some manifests keep it under a vendor's key."""
    for name, value in keys.items():
        if name == key and not isinstance(value, dict):
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, str))
        elif isinstance(value, dict):
            yield from _strings_at(value, key)


def read_object(tree: Tree, path: str) -> dict[str, Any]:
    """A JSON object, or an empty one: a broken file that names a member blocks as `unparsable`."""
    try:
        document = json.loads(decode(tree.read(path, MAX_REFERRER_BYTES)))
    except (SkillmergeError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def signature_in(tree: Tree, folder: str) -> str:
    """The path of the signature directly in `folder`, or nothing."""
    signatures = (path for path in tree.under(folder) if path.endswith(".sig"))
    return next((path for path in signatures if posixpath.dirname(path) == folder), "")
