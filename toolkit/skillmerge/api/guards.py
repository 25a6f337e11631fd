"""What a command asks of a registry before it starts."""

from skillmerge.errors import SkillmergeError
from skillmerge.registry import Registry


def not_empty(registry: Registry) -> Registry:
    """The wrong folder must not pass for a catalogue with nothing in it."""
    if registry.entries:
        return registry
    remedy = "Name the folder that has them, and check `exclude` in the settings."
    raise SkillmergeError("No skills or tools were found", path=registry.source, remedy=remedy)
