"""Opening a registry."""

import os
from dataclasses import replace

from skillmerge.registry import Registry, load_registry

__all__ = ["Registry", "RegistryLike", "load"]

RegistryLike = Registry | str | os.PathLike[str]


def load(registry: RegistryLike = ".", *, model: str | None = None) -> Registry:
    """Read a folder, a file of tools or a live server. A `Registry` is returned as it is."""
    if not isinstance(registry, Registry):
        registry = load_registry(registry)
    if model:
        registry = replace(registry, settings=replace(registry.settings, model=model))
    return registry
