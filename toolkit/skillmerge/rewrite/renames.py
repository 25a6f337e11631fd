"""What a rewrite is told, and what it answers. Every path is relative to the tree's root."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skillmerge.model import Blob
from skillmerge.registry import Registry
from skillmerge.registry.discover import exclusion
from skillmerge.rewrite.questions import Mention as Mention
from skillmerge.rewrite.questions import Question

MEMO_KEY = "merged-references"  # in a merged skill's metadata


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
    old_root: str = ""  # in a split: the merged skill's folder
    old_case: str = ""  # in a split: the case that it was
    answers: Mapping[str, bool] = field(default_factory=dict, compare=False)  # from its plan


@dataclass(frozen=True, kw_only=True)
class Renames:
    renames: Sequence[Rename]
    # Every skill's folder by name, before the change, to tell which skill a repeated name means.
    folders_by_name: Mapping[str, Sequence[str]] = field(default_factory=dict)
    registry: str = ""  # the registry's folder, which paths in its files may start from
    is_excluded: Callable[[str], bool] = lambda path: False


def renames_in(registry: Registry, renames: Sequence[Rename]) -> Renames:
    folders = defaultdict(list)
    for skill in registry.skills:
        folders[skill.name] += map(registry.tree_path, (skill.id, *skill.mirrors))
    return Renames(
        renames=[r for r in renames if (r.old_file, r.old_names[0]) != (r.new_file, r.new_name)],
        folders_by_name=folders,
        registry=registry.prefix,
        is_excluded=exclusion(registry),
    )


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
    questions: tuple[Question, ...] = ()  # those that no answer has settled
    notes: tuple[str, ...] = ()  # such as answers that match no question
    referrers: tuple[str, ...] = ()  # every file that names a member, by old path
    memos: Mapping[str, str] = field(default_factory=dict)  # by new name, to store as MEMO_KEY
    unparsable: tuple[Unparsable, ...] = ()
    core: frozenset[str] = frozenset()  # the old folders of those that a list of tiers calls core


@dataclass(frozen=True, order=True)
class Reference:
    """A place that surely means a skill by its former name or path."""

    path: str
    line: int
    name: str
