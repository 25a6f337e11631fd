"""One change set: what `diff` prints, `apply` commits and `eval` reads a registry through."""

from dataclasses import dataclass
from functools import cached_property

from skillmerge.model import Blob


@dataclass(frozen=True)
class Change:
    """A file created (no `old_path`), removed (no `new_path`), edited or moved."""

    old_path: str | None
    new_path: str | None
    before: Blob | None
    after: Blob | None
    untracked: bool = False  # no patch tells of it
    crlf: bool = False  # git stores it with LF, and so a patch shows it


@dataclass(frozen=True)
class ChangeSet:
    """Paths are relative to the tree's root. One change may vacate a path and another fill it."""

    changes: tuple[Change, ...] = ()
    # What git ignores moves with its folder, as (old, new), and is never read, stored or printed.
    carried: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.changes or self.carried)

    @cached_property
    def before(self) -> dict[str, Blob | None]:
        """What each path that is touched must hold now; None where it must not exist."""
        absent = {c.new_path: None for c in self.changes if c.new_path}
        return {**absent, **{c.old_path: c.before for c in self.changes if c.old_path}}

    @cached_property
    def after(self) -> dict[str, Blob | None]:
        absent = {c.old_path: None for c in self.changes if c.old_path}
        return {**absent, **{c.new_path: c.after for c in self.changes if c.new_path}}
