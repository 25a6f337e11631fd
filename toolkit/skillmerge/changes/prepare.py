"""From a change set to a journal, and whether the tree is fit to cross it."""

import os
import posixpath
import stat
from collections.abc import Iterator, Set
from pathlib import Path

from skillmerge.changes.changeset import ChangeSet
from skillmerge.changes.disk import mode_at, parents
from skillmerge.changes.journal import (
    Item,
    Journal,
    Side,
    fingerprint,
    fingerprint_at,
    inside,
    other,
)
from skillmerge.errors import RefusedError


def journal_for(root: Path, changes: ChangeSet, label: str) -> Journal:
    items = tuple(_items(changes))
    old, new = (
        {inside(item.paths[side]) for item in items if side in item.paths}
        for side in ("before", "after")
    )
    needed = {folder for path in new for folder in parents(path)}
    emptied = _emptied(root, old, needed)
    inherited = _inherited_modes(root, changes)
    gone = _Vacated(root, old | emptied.keys())
    made = {
        folder: inherited.get(folder)
        for folder in sorted(needed)
        if folder in gone or not mode_at(root, folder)
    }
    return Journal(label, items, {"before": emptied, "after": made})


def verify(root: Path, journal: Journal, side: Side) -> None:
    """Refuse unless the tree holds `side`, and leaving it would overwrite or strand nothing."""
    since, again = {
        "before": ("since the change was planned", "run the command again"),
        "after": ("since the apply", "undo again"),
    }[side]
    leaving = {path for path, _ in journal.on(side)} | journal.folders[side].keys()
    absent = set()
    for path, number in journal.on(side):
        expected = journal.items[number].fingerprint
        if not mode_at(root, path):
            absent.add(number)
        if expected and (number in absent or fingerprint_at(root / path) != expected):
            linked = next((up for up in parents(path) if stat.S_ISLNK(mode_at(root, up))), None)
            verb = "Removed" if number in absent else "Changed"
            cause = f"Lies behind the symlink {linked}" if linked else f"{verb} {since}"
            remedy = "Put it back as it was, and " if side == "after" else "Review that, and "
            raise RefusedError(cause, path=path, remedy=f"Nothing was written. {remedy}{again}.")

    remedy = f"Nothing was written. Move or delete it, and {again}."
    for folder in journal.folders[side]:
        for path in _listing(root, folder):
            if path not in leaving:
                cause = f"Added {since}, in a folder that would go"
                raise RefusedError(cause, path=path, remedy=remedy)
    vacated = _Vacated(root, leaving)
    for path, number in journal.on(other(side)):
        for place in () if number in absent else (*parents(path), path):
            mode = mode_at(root, place)
            if mode and (place == path or not stat.S_ISDIR(mode)) and place not in vacated:
                cause = "Already exists" if place == path else f"Is in the way of {path}"
                raise RefusedError(cause, path=place, remedy=remedy)


class _Vacated:
    """Paths that are about to go, and all below them, in any letter case that reaches them."""

    def __init__(self, root: Path, paths: Set[str]) -> None:
        self._root = root
        self._paths = paths
        self._folded = {path.casefold(): path for path in paths}

    def __contains__(self, path: str) -> bool:
        return any(map(self._goes, (*parents(path), path)))

    def _goes(self, path: str) -> bool:
        if path in self._paths:
            return True
        twin = self._folded.get(path.casefold())
        if not (twin and mode_at(self._root, twin) and mode_at(self._root, path)):
            return False
        return os.path.samestat((self._root / twin).lstat(), (self._root / path).lstat())


def _items(changes: ChangeSet) -> Iterator[Item]:
    for change in changes.changes:
        old, new = change.old_path, change.new_path
        if old and new and change.before and change.before == change.after:
            known = None if change.untracked else fingerprint(change.before)
            yield Item({"before": old, "after": new}, known)
            continue
        if old and change.before:
            yield Item({"before": old}, fingerprint(change.before))
        if new and change.after:
            yield Item({"after": new}, fingerprint(change.after))
    for old, new in changes.carried:
        yield Item({"before": old.rstrip("/"), "after": new.rstrip("/")}, None)


def _listing(root: Path, folder: str) -> list[str]:
    names = os.listdir(root / folder) if stat.S_ISDIR(mode_at(root, folder)) else []
    return [f"{folder}/{name}" for name in sorted(names)]


def _emptied(root: Path, leaving: Set[str], needed: Set[str]) -> dict[str, int | None]:
    """The folders that are left with no file, and the empty folders in them, with their modes."""
    emptied: dict[str, int | None] = {}

    def hollow(folder: str) -> dict[str, int] | None:
        mode = mode_at(root, folder)
        if not stat.S_ISDIR(mode) or not os.access(root / folder, os.R_OK | os.X_OK):
            return None
        found = {folder: stat.S_IMODE(mode)}
        for path in _listing(root, folder):
            if path not in leaving and path not in emptied:
                if (below := hollow(path)) is None:
                    return None
                found |= below
        return found

    for folder in sorted({up for path in leaving for up in parents(path)} - needed, reverse=True):
        if folder not in leaving:
            emptied |= hollow(folder) or {}
    return emptied


def _inherited_modes(root: Path, changes: ChangeSet) -> dict[str, int]:
    """For each folder that files move to, the mode of the folder that they come from."""
    moves = [(c.old_path, c.new_path) for c in changes.changes if c.old_path and c.new_path]
    modes: dict[str, int] = {}
    for move in sorted((*moves, *changes.carried)):
        old, new = map(posixpath.dirname, move)
        while old and new and new not in modes and stat.S_ISDIR(mode := mode_at(root, old)):
            modes[new] = stat.S_IMODE(mode)
            if posixpath.basename(old) != posixpath.basename(new):
                break
            old, new = posixpath.dirname(old), posixpath.dirname(new)
    return modes
