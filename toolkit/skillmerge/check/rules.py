"""Every rule's stable id, and what it is for."""

from collections.abc import Iterable
from enum import StrEnum
from os import PathLike

from skillmerge.errors import SkillmergeError
from skillmerge.text import did_you_mean
from skillmerge.yamlio import as_list


class Rule(StrEnum):
    NEW_COLLISION = "new-collision"
    RETIRED_RETURNED = "retired-returned"
    RETIRED_REFERENCE = "retired-reference"
    MISSING_GUIDE = "missing-guide"
    UNOWNED_CASE = "unowned-case"
    UNREADABLE = "unreadable"
    DEAD_MANIFEST_PATH = "dead-manifest-path"
    DEAD_LINK = "dead-link"
    DEAD_FORWARDER = "dead-forwarder"
    NOT_LOADED = "not-loaded"
    TOKEN_BUDGET = "token-budget"
    SURFACE_BUDGET = "surface-budget"
    ACCURACY_FLOOR = "accuracy-floor"
    CORE_GROWTH = "core-growth"
    CORE_BUDGET = "core-budget"
    LOOK_ALIKE = "look-alike"
    LEFT_OUT = "left-out"
    COMMAND_TWIN = "command-twin"
    STALE_BASELINE = "stale-baseline"
    STALE_TIER = "stale-tier"

    @property
    def summary(self) -> str:
        return _SUMMARIES[self]

    @property
    def fails(self) -> bool:
        return self not in _NOTICES


_NOTICES = (Rule.LOOK_ALIKE, Rule.LEFT_OUT, Rule.COMMAND_TWIN, Rule.STALE_BASELINE, Rule.STALE_TIER)
_SUMMARIES = {
    Rule.NEW_COLLISION: "Two skills or tools do one job",
    Rule.RETIRED_RETURNED: "A skill or tool that was merged away is back",
    Rule.RETIRED_REFERENCE: "A file refers to a skill that was merged away",
    Rule.MISSING_GUIDE: "A case of a merged skill or tool has lost its text",
    Rule.UNOWNED_CASE: "A case of a merged skill has no owner",
    Rule.UNREADABLE: "A skill or tool cannot be read",
    Rule.DEAD_MANIFEST_PATH: "A plugin manifest lists a path that holds no skill",
    Rule.DEAD_LINK: "A link in a merged skill or its guides leads nowhere",
    Rule.DEAD_FORWARDER: "An old command forwards to a skill or guide that is gone",
    Rule.NOT_LOADED: "A client in use does not load a skill",
    Rule.TOKEN_BUDGET: "The catalogue is over its token budget",
    Rule.SURFACE_BUDGET: "A surface is over its token budget",
    Rule.ACCURACY_FLOOR: "Selection accuracy is under its floor",
    Rule.CORE_GROWTH: "Core grew with no stated reason",
    Rule.CORE_BUDGET: "Core is over its token budget",
    Rule.LOOK_ALIKE: "An agent may confuse two different jobs",
    Rule.LEFT_OUT: "A client in use has no room to list some skills",
    Rule.COMMAND_TWIN: "A command and a skill have one name",
    Rule.STALE_BASELINE: "A baseline entry is no longer needed",
    Rule.STALE_TIER: "The tiers file names something that is gone",
}


def rules_named(ids: Iterable[str], path: str | PathLike[str] | None = None) -> set[Rule]:
    """Each of `ids` may itself be a list, with commas."""
    named = set()
    for id in as_list(",".join(ids)):
        try:
            named.add(Rule(id.lower().replace("_", "-")))
        except ValueError:
            remedy = did_you_mean(id, Rule) or f"The rules are {', '.join(Rule)}."
            raise SkillmergeError(f"No rule is named '{id}'", path=path, remedy=remedy) from None
    return named
