"""Change sets: printed as a patch, committed whole or not at all, and taken back."""

from skillmerge.changes.patch import Change, ChangeSet, patch_hash, render_patch
from skillmerge.changes.transaction import Undone, commit, recover, undo, written_paths

__all__ = [
    "Change",
    "ChangeSet",
    "Undone",
    "commit",
    "patch_hash",
    "recover",
    "render_patch",
    "undo",
    "written_paths",
]
