"""Opening a registry, and what a command asks of it before it starts."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from skillmerge.changes import recover
from skillmerge.errors import SkillmergeError
from skillmerge.registry import Registry, load_registry

__all__ = ["Registry", "RegistryLike", "load"]

RegistryLike = Registry | str | os.PathLike[str]
File = str | os.PathLike[str] | None


def load(
    registry: RegistryLike = ".", *, model: str | None = None, kind: str | None = None
) -> Registry:
    """Read a folder, a file of tools or a live server. A `Registry` is returned as it is.

    `kind` is "skill" or "tool", for a folder that has both; without it, the skills are read.
    If an earlier apply was cut short, the files are first restored to a whole state.
    """
    if not isinstance(registry, Registry):
        registry = load_registry(registry, _recover_and_say, kind or "")
    if model:
        settings = replace(registry.settings, model=model)
        registry = replace(registry, settings=settings, model_option=model)
    return registry


def optional_path(file: File) -> Path | None:
    return None if file is None else Path(file)


def _recover_and_say(root: Path, git_dir: Path | None) -> None:
    if restored := recover(root, git_dir):
        logging.getLogger("skillmerge").warning(restored)


def not_empty(registry: Registry) -> Registry:
    if registry.entries:
        return registry
    remedy = "Name the folder that has them, and check `exclude` in the settings."
    raise SkillmergeError("No skills or tools were found", path=registry.source, remedy=remedy)


def not_mistaken(registry: Registry) -> Registry:
    """An empty folder is an empty catalogue. One that holds only other files is the wrong one."""
    # Dotfiles, the settings and the baseline are there before the first skill is.
    files = map(registry.registry_path, registry.tree.under(registry.prefix))
    is_empty = all(path.startswith((".", "skillmerge")) for path in files)
    return registry if is_empty or registry.problems else not_empty(registry)
