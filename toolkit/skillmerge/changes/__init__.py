"""Change sets: printed as a patch, committed whole or not at all, and taken back."""

from skillmerge.changes.changeset import Change, ChangeSet

__all__ = ["Change", "ChangeSet"]
