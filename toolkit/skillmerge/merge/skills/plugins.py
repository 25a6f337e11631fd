"""Which plugins ship a skill, by their manifests."""

import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillmerge.merge.blockers import Blocker, BlockerCode
from skillmerge.paths import ancestors, is_within
from skillmerge.registry import Registry
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.packaging import Plugin, joined, read_plugins
from skillmerge.rewrite import Rename


class Plugins:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._names: dict[str, set[str]] = defaultdict(set)  # by a folder that is listed or scanned
        self._versioned: dict[str, set[str]] = defaultdict(set)  # manifests, by a plugin's name
        self._roots: dict[str, str] = {}  # each plugin's folder, and a manifest that says so
        self._for_claude: set[str] = set()  # the names of plugins that Claude Code installs
        self._listed: list[tuple[str, str, str | None]] = []  # a manifest, its path, the folder
        self._copied: dict[str, str] = {}  # a manifest, by a folder that it lists from elsewhere
        for plugin in read_plugins(registry.tree):
            self._add(plugin)

    def shipping(self, folder: str) -> frozenset[str]:
        """The names of the plugins that ship the skill in `folder`."""
        return frozenset(name for path in ancestors(folder) for name in self._names.get(path, ()))

    def left_behind(self, old: str, new: str) -> str:
        """The folder of the plugin that holds `old` and does not hold `new`, if there is one."""
        root = next((path for path in ancestors(old) if path in self._roots), "")
        return "" if is_within(new, root) else root

    def copies_in(self, folder: str) -> str:
        """The manifest of a plugin that is published with a copy of this folder alone, if any."""
        return self._copied.get(folder, "")

    def in_claude_plugin(self, folder: str) -> bool:
        return not self._for_claude.isdisjoint(self.shipping(folder))

    def dead_paths(self) -> Iterator[tuple[str, str]]:
        """Each manifest, and a path that it lists with no skill at or below it."""
        tree = self._registry.tree
        for manifest, listed, folder in self._listed:
            files = tree.under(folder) if folder is not None else ()
            holds_one = any(is_skill_file(p) or not stat.S_ISREG(tree.mode(p)) for p in files)
            if folder is None or (files and not holds_one):
                yield manifest, listed

    def own_plugin_blockers(self, renames: Sequence[Rename]) -> Iterator[Blocker]:
        """A skill that is a plugin in itself is installed by its folder, which must stay one."""
        for rename in renames:
            manifest = self._roots.get(rename.old_folder)
            if manifest and rename.new_file != rename.old_file:
                yield Blocker(
                    BlockerCode.OWN_PLUGIN,
                    f"{rename.old_names[0]} is a plugin of its own ({manifest}), and would no "
                    "longer have a skill and a manifest at its root.",
                    "Ship the members in one plugin first, or leave that member out.",
                )

    def notes(self, renames: Sequence[Rename]) -> Iterator[str]:
        shipping = {name for rename in renames for name in self.shipping(rename.old_folder)}
        for plugin in sorted(shipping & self._versioned.keys()):
            manifests = ", ".join(sorted(self._versioned[plugin]))
            yield f"Raise the version in {manifests}, or users of {plugin} will not get the merge."
        for rename in renames:
            if home := self.left_behind(rename.old_folder, rename.new_root):
                name = rename.old_names[0]
                yield f"{name} leaves {home}, and a plugin installs only its own folder."

    def _add(self, plugin: Plugin) -> None:
        tree, name, root, path = self._registry.tree, plugin.name, plugin.root, plugin.manifest
        if "version" in plugin.keys:
            self._versioned[name].add(path)
        if ".claude-plugin/" in path:
            self._for_claude.add(name)
        self._roots.setdefault(root, path)
        if f"{root}/SKILL.md".lstrip("/") in tree.files:
            self._names[root].add(name)
        if root != plugin.marketplace or "skills" not in plugin.keys:
            self._names[joined(root, "skills")].add(name)
        source = plugin.keys.get("source", "") if plugin.marketplace is not None else ""
        is_there = not root or any(p in tree.files for p in ancestors(root)) or tree.exists(root)
        if source.startswith("./") and not (is_there or tree.ignores(root, is_folder=True)):
            self._listed.append((path, source, None))
        for listed in plugin.listed("skills"):
            # Some repos list paths from their own top, and copy the skills in as they publish.
            places = (joined(base, listed) for base in (root, self._registry.prefix, ""))
            if (folder := next(filter(tree.exists, places), None)) is not None:
                self._names[folder := folder.removesuffix("/SKILL.md")].add(name)
                if not is_within(folder, root):
                    self._copied.setdefault(folder, path)
            # A pattern, an address, or a path through a symlink or a submodule proves nothing.
            # Nor does the default folder, which generators name in every plugin.
            through = ancestors(posixpath.dirname(joined(root, listed)))
            is_open = re.search(r"[*?$]|://|^(?:\./)?skills/?$", listed)
            if not (is_open or any(p in tree.files for p in through)):
                self._listed.append((path, listed, folder))
