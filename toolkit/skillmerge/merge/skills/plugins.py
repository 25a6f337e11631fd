"""Which plugins ship a skill, by their manifests."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from skillmerge.paths import ancestors, is_within
from skillmerge.registry import Registry
from skillmerge.registry.packaging import is_manifest, read_object


class Plugins:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._names: dict[str, set[str]] = defaultdict(set)  # by a folder that is listed or scanned
        self.pinned: dict[str, str] = {}  # the manifest of each plugin that sets a version
        self._roots: set[str] = set()
        for path in registry.tree.paths:
            if is_manifest(path):
                self._read(path, read_object(registry.tree, path))

    def shipping(self, folder: str) -> frozenset[str]:
        """The names of the plugins that ship the skill in `folder`."""
        return frozenset(name for path in ancestors(folder) for name in self._names.get(path, ()))

    def left_behind(self, old: str, new: str) -> str:
        """The folder of the plugin that holds `old` and does not hold `new`, if there is one."""
        root = next((path for path in ancestors(old) if path in self._roots), "")
        return "" if is_within(new, root) else root

    def _read(self, path: str, manifest: dict[str, Any]) -> None:
        root = posixpath.dirname(path)
        if posixpath.basename(root).startswith(".") and root.endswith("-plugin"):
            root = posixpath.dirname(root)
        root = root.removesuffix(".github/plugin").rstrip("/")
        if posixpath.basename(path) == "plugin.json" and manifest:
            self._add(path, manifest, root, scans=True)
        plugins = manifest.get("plugins") if path.endswith("marketplace.json") else None
        for plugin in plugins if isinstance(plugins, list) else ():
            if isinstance(plugin, dict) and isinstance(plugin.get("source"), str):
                source = _joined(root, plugin["source"])
                self._add(path, plugin, source, scans=source != root or "skills" not in plugin)

    def _add(self, path: str, plugin: dict[str, Any], root: str, scans: bool) -> None:
        tree = self._registry.tree
        name = str(plugin.get("name") or posixpath.basename(root))
        if "version" in plugin and (name not in self.pinned or path.endswith("plugin.json")):
            self.pinned[name] = path  # a plugin's own manifest beats its marketplace entry
        self._roots.add(root)
        if scans:
            self._names[_joined(root, "skills")].add(name)
        for listed in _listed_skills(plugin):
            # Some repos list paths from their own top, and copy the skills in as they publish.
            places = (_joined(base, listed) for base in (root, self._registry.prefix, ""))
            if (folder := next(filter(tree.exists, places), None)) is not None:
                self._names[folder.removesuffix("/SKILL.md")].add(name)


def _listed_skills(manifest: dict[str, Any]) -> Iterator[str]:
    """The paths under `skills`, which some manifests keep under a vendor's key."""
    for key, value in manifest.items():
        if key == "skills" and isinstance(value, str | list):
            listed = [value] if isinstance(value, str) else value
            yield from (path for path in listed if isinstance(path, str))
        elif isinstance(value, dict):
            yield from _listed_skills(value)


def _joined(root: str, path: str) -> str:
    return posixpath.normpath(f"/{root}/{path}").lstrip("/")
