"""The cases of a merged skill or tool, as the agent reads them once it has picked it."""

from skillmerge.model import Case, Entry, Skill, Tool
from skillmerge.registry.tools import former_tools


def cases_of(entry: Entry) -> tuple[Case, ...]:
    """A merged tool repeats every sentence of each case, in its description or that of `case`."""
    if not isinstance(entry, Tool):
        return entry.cases if isinstance(entry, Skill) else ()
    return tuple(
        Case(name=name, former_name=former.name, former_folder="", when=former.description)
        for name, former in former_tools(entry).items()
    )


def members_of(entry: Entry) -> list[Entry]:
    """What was merged into it, each as it reads on its own."""
    if isinstance(entry, Tool):
        return list(former_tools(entry).values())
    return [case.member for case in cases_of(entry) if case.member]
