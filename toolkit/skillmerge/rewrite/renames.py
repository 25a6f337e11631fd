"""What a rewrite is told, and what it answers. Every path is relative to the tree's root."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skillmerge.model import Blob


@dataclass(frozen=True, kw_only=True)
class Rename:
    """One skill that becomes a case of another or, in a split, a skill again."""

    old_names: tuple[str, ...]  # its `name` first, then its folder's name if that differs
    old_folder: str
    old_file: str  # its SKILL.md
    new_name: str  # the skill that now answers for it
    new_root: str  # that skill's folder: what a list of skills' paths must name
    new_folder: str  # where its files go: its case's folder
    new_file: str  # where its text goes: a guide, or the merged SKILL.md when inline
    case: str = ""  # empty when there is no case to name, as with `keep`
    deferred: bool = False  # in a split: the merged skill is core only for its other cases


@dataclass(frozen=True, kw_only=True)
class Renames:
    renames: Sequence[Rename]
    # Every skill's folder by name, before the change, to tell which skill a repeated name means.
    folders_by_name: Mapping[str, Sequence[str]] = field(default_factory=dict)
    registry: str = ""  # the registry's folder, which paths in its files may start from


@dataclass(frozen=True, order=True)
class Mention:
    """A place that may mean a renamed skill, and was left alone."""

    path: str  # before the change
    line: int
    name: str
    reason: str


@dataclass(frozen=True)
class Unparsable:
    """A file that names a skill and cannot be rewritten safely."""

    path: str
    names: tuple[str, ...]
    cause: str


@dataclass(frozen=True, kw_only=True)
class Rewritten:
    edited: Mapping[str, Blob] = field(default_factory=dict)  # by old path; changed files only
    mentions: tuple[Mention, ...] = ()
    unparsable: tuple[Unparsable, ...] = ()
    core: frozenset[str] = frozenset()  # the old folders of those that a list of tiers calls core


@dataclass(frozen=True, order=True)
class Reference:
    """A place that surely means a skill by its former name or path."""

    path: str
    line: int
    name: str
