"""What stands in for the agent: it is shown options and a request, and picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from skillmerge.model import Case, Entry

Picks = tuple[str, ...]
"""The keys of the options picked, the first choice first. Empty when none fits."""

UNREADABLE = ""
"""The key picked by an answer that names no option and does not decline."""


@dataclass(frozen=True, slots=True)
class Option:
    """All that the agent sees of a skill, a tool, a domain or a case."""

    key: str
    name: str
    description: str
    line: str  # as it stands in the prompt
    former_name: str = ""

    @classmethod
    def of_entry(cls, entry: Entry) -> "Option":
        return cls(entry.id, entry.name, entry.listing, entry.resident)

    @classmethod
    def of_name(cls, entry: Entry) -> "Option":
        return cls(entry.id, entry.name, "", entry.name)

    @classmethod
    def of_case(cls, case: Case) -> "Option":
        line = f"{case.name} (was {case.former_name}): {case.when}"
        return cls(case.name, case.name, case.when, line, case.former_name)


@dataclass(frozen=True, slots=True)
class Question:
    request: str
    among: tuple[int, ...] | None = None  # the places of the options shown; None shows all
    several: bool = False  # picks after the first will be read


class Selector(Protocol):
    model: str  # empty for the offline estimate
    unreadable: int  # answers so far that named no option; each counts as a miss

    def choose(
        self, options: Sequence[Option], questions: Sequence[Question], *, may_decline: bool = True
    ) -> list[Picks]: ...
