"""Claude Code's personal settings, which git ignores and whose rules still apply."""

import posixpath

from skillmerge.paths import ancestors
from skillmerge.registry import Registry


def local_settings_paths(registry: Registry) -> set[str]:
    """Where they may be in the tree, from the registry up. Most do not exist."""
    folders = ancestors(registry.prefix)
    return {posixpath.join(folder, ".claude/settings.local.json") for folder in folders}
