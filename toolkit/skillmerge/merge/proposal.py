"""What a merge is asked to be, what it would be, and what came of it. For skills and tools."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from skillmerge.changes import ChangeSet
from skillmerge.model import cluster_id
from skillmerge.rewrite.renames import Mention

LIFTABLE = ("unknown-key", "signed", "generated", "plugins", "surface", "permission-rule", "mirror")


class Layout(StrEnum):
    GUIDES = "guides"
    INLINE = "inline"


@dataclass(frozen=True, kw_only=True)
class MergeSpec:
    """A merge as a person asks for it. What is left empty is chosen for them."""

    members: tuple[str, ...]  # ids
    name: str = ""
    cases: Mapping[str, str] = field(default_factory=dict)  # a member's id to its case's name
    description: str = ""
    layout: Layout | None = None
    keep: str = ""  # the id of the one member that stays, when the others are retired
    allow: frozenset[str] = frozenset()  # codes of blockers to lift


@dataclass(frozen=True)
class Blocker:
    code: str
    cause: str
    remedy: str

    @property
    def liftable(self) -> bool:
        return self.code in LIFTABLE


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A merge with every choice made."""

    spec: MergeSpec  # with name, cases and description filled in
    target: str  # the merged entry's id
    owners: tuple[str, ...]
    tokens_before: int  # resident, estimated
    tokens_after: int
    preview: str  # the merged SKILL.md or tool definition
    blockers: tuple[Blocker, ...] = ()  # those that `spec.allow` has not lifted
    notes: tuple[str, ...] = ()  # what a reviewer should know

    @property
    def id(self) -> str:
        return cluster_id(self.spec.members)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def tokens_saved(self) -> int:
        return self.tokens_before - self.tokens_after


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The verified change set for some proposals."""

    changes: ChangeSet = field(default_factory=ChangeSet)
    merged: tuple[Proposal, ...] = ()
    refused: tuple[Proposal, ...] = ()  # each with its blockers
    mentions: tuple[Mention, ...] = ()  # of members, left for a person to judge
    reviewers: tuple[str, ...] = ()  # the code owners of every file that changes
