"""The kinds of lists of path patterns, and what may happen to a rule of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from skillmerge.merge.blockers import BlockerCode


def _never(effect: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What a list's rules mean. Each test is given a rule's effect."""

    code: BlockerCode = BlockerCode.PATH_RULE  # of the blocker, when a rule cannot be carried over
    logic: Literal["owners", "ignore", "plain"] = "plain"
    whole: str = "/**"  # after a folder, for all that is in it
    may_widen: Callable[[Any], bool] = _never  # no harm is done if it covers more than it did
    may_narrow: Callable[[Any], bool] = _never
    protects: Callable[[Any], bool] = _never  # other clones' untracked files still need it
    withholds: Callable[[Any], bool] = _never  # so it cannot hold for half of a skill
    names_files: bool = True  # false for commands, which a new SKILL.md has nothing to do with
    is_data: bool = False  # in YAML or JSON, where paths are neither escaped nor anchored
    can_disown: bool = True  # a pattern with no owner means that there is none


OWNERS = Kind(code=BlockerCode.OWNERS, logic="owners", whole="/")
GIT_IGNORE = Kind(code=BlockerCode.IGNORED_FILE, logic="ignore", protects=bool, withholds=bool)
KEEPING_OUT = Kind(logic="ignore", protects=bool, withholds=bool)
LINT_IGNORE = Kind(logic="ignore", may_narrow=bool, may_widen=lambda ignores: not ignores)
ATTRIBUTES = Kind(
    code=BlockerCode.ATTRIBUTES,
    protects=lambda words: any(w.startswith("filter=") and w != "filter=lfs" for w in words),
    withholds=lambda words: "export-ignore" in words,
)
# The effect is true where CI runs, or where something is denied.
CI_FILTER = Kind(may_widen=bool, may_narrow=lambda runs: not runs, is_data=True)
PERMISSION = replace(CI_FILTER, protects=bool)
COMMAND = replace(PERMISSION, whole="/*", names_files=False)
