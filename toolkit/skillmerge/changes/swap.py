"""Crossing from one side of a journal to the other by renames, each of which can be repeated.

The pending entry has a marker that names a side, and a slot for each item that is out of the
tree. At every instant the tree holds part of that side and the slots hold the rest, so putting
the rest in always gives a whole state.
"""

import errno
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from skillmerge.changes.disk import mode_at, parents, sync_folders
from skillmerge.changes.journal import Journal, Side, fingerprint_at, other
from skillmerge.changes.store import Store
from skillmerge.errors import RefusedError


@dataclass(frozen=True)
class Swap:
    store: Store
    journal: Journal

    @property
    def side(self) -> Side:
        return "after" if os.path.lexists(self.store.pending / "after") else "before"

    def go_to(self, side: Side) -> None:
        """Put all of `side` in the tree, and close the entry."""
        if self.side != side:
            self._take_out(other(side))
            os.rename(self.store.pending / other(side), self.store.pending / side)
            sync_folders([self.store.pending])
        for path, _ in self._put_in(side):
            remedy = "Move it away, and run the command again."
            raise RefusedError("Something else is in the way", path=path, remedy=remedy)
        self._close(side)

    def settle(self) -> dict[str, Path]:
        """Complete the marked side around later edits. Returns where each displaced file is."""
        side = self.side
        displaced = {}
        for path, slot in self._put_in(side):
            if self._is_copy(path, slot):
                os.unlink(slot)
            else:
                displaced[path] = Path(mkdtemp(prefix="kept-", dir=self.store.folder), slot.name)
                os.rename(slot, displaced[path])
        self._close(side)
        return displaced

    def _is_copy(self, path: str, slot: Path) -> bool:
        root = self.store.root
        if not (self.journal.items[int(slot.name)].fingerprint and mode_at(root, path)):
            return False
        return fingerprint_at(root / path) == fingerprint_at(slot) != ""

    def _take_out(self, side: Side) -> None:
        root, entry = self.store.root, self.store.pending
        for path, number in reversed(self.journal.on(side)):
            if not mode_at(entry, str(number)) and mode_at(root, path):
                os.rename(root / path, entry / str(number))
        for folder in sorted(self.journal.folders[side], reverse=True):
            try:
                if stat.S_ISDIR(mode_at(root, folder)):
                    os.rmdir(root / folder)
            except OSError as error:
                if error.errno != errno.ENOTEMPTY:  # a file that has just arrived stays
                    raise
        self._sync(side)

    def _put_in(self, side: Side) -> list[tuple[str, Path]]:
        """Returns each path that something else has taken, with its slot."""
        root, entry = self.store.root, self.store.pending
        blocked = []
        for path, number in self.journal.on(side):
            if mode_at(entry, str(number)):
                if self._make_parents(path) and not os.path.lexists(root / path):
                    os.rename(entry / str(number), root / path)
                else:
                    blocked.append((path, entry / str(number)))
        # Modes come last and from the bottom up, since one may make a folder read-only.
        for folder, mode in sorted(self.journal.folders[side].items(), reverse=True):
            made = self._make_parents(f"{folder}/")
            if made and mode not in (None, stat.S_IMODE(mode_at(root, folder))):
                os.chmod(root / folder, mode or 0)
        self._sync(side)
        return blocked

    def _make_parents(self, path: str) -> bool:
        """False where a file or a symlink stands in the way."""
        for folder in parents(path):
            place = f"{self.store.root}/{folder}"
            if not os.path.lexists(place):
                os.mkdir(place)
            elif not stat.S_ISDIR(os.lstat(place).st_mode):
                return False
        return True

    def _sync(self, side: Side) -> None:
        folders = {folder for path, _ in self.journal.on(side) for folder in ("", *parents(path))}
        sync_folders([*(self.store.root / folder for folder in folders), self.store.pending])

    def _close(self, side: Side) -> None:
        closed = self.store.next_entry() if side == "after" else self.store.scratch
        os.rename(self.store.pending, closed)
        sync_folders([self.store.folder])
