"""Finding and reading skills, tools and the files that describe a registry."""

from skillmerge.registry.catalogue import Registry
from skillmerge.registry.load import load_registry, read_registry

__all__ = ["Registry", "load_registry", "read_registry"]
