"""What a command asks of a registry before it starts."""

from skillmerge.errors import SkillmergeError
from skillmerge.registry import Registry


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
