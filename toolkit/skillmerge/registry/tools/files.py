"""A registry's files as the tool readers see them, and what a reader may find in one."""

from dataclasses import dataclass

from skillmerge.limits import MAX_DATA_BYTES
from skillmerge.model import Tool
from skillmerge.registry.catalogue import Registry
from skillmerge.text import decode


@dataclass(frozen=True)
class Unread:
    """A tool that could not be read."""

    message: str


@dataclass(frozen=True)
class Unsure:
    """Something that a user should know about what was read."""

    message: str


Finding = Tool | Unread | Unsure


@dataclass(frozen=True)
class Files:
    """Paths are relative to the registry."""

    registry: Registry

    def exists(self, path: str) -> bool:
        """True too for a file that git ignores, since its neighbour was named."""
        tree, tree_path = self.registry.tree, self.registry.tree_path(path)
        if tree_path in tree.overlay:
            return tree.overlay[tree_path] is not None
        return bool(tree.mode(tree_path))

    def data(self, path: str, limit: int = MAX_DATA_BYTES) -> bytes:
        return self.registry.tree.read(self.registry.tree_path(path), limit)

    def text(self, path: str) -> str:
        return decode(self.data(path))
