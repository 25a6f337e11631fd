"""Committing a change set, taking it back, and mending what a crash left."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from skillmerge.changes.changeset import ChangeSet
from skillmerge.changes.disk import sync_folders, write_new
from skillmerge.changes.journal import JOURNAL, Journal, Side, other, read_journal
from skillmerge.changes.prepare import journal_for, verify
from skillmerge.changes.store import Store
from skillmerge.changes.swap import Swap
from skillmerge.errors import SkillmergeError
from skillmerge.model import Blob


@dataclass(frozen=True)
class Undone:
    label: str
    paths: tuple[str, ...]  # every file that was put back or taken away, relative to the root


def commit(root: Path, git_dir: Path | None, changes: ChangeSet, label: str) -> None:
    """Carry out `changes` whole or not at all. `label` names them to whoever undoes them."""
    if not changes:
        return
    with _exclusive(root, git_dir) as store:
        journal = journal_for(root, changes, label)
        verify(root, journal, "before")
        _stage(store.scratch, journal, changes)
        _cross(store, store.scratch, journal, "after")


def undo(root: Path, git_dir: Path | None) -> Undone:
    """Take back the last commit that is not yet undone."""
    if not Store(root, git_dir).folder.exists():
        raise _nothing_to_undo(root)
    with _exclusive(root, git_dir) as store:
        if not (history := store.history()):
            raise _nothing_to_undo(root)
        journal = read_journal(history[-1])
        _verify_kept(history[-1], journal)
        verify(root, journal, "after")
        _cross(store, history[-1], journal, "before")
    paths = {path for item in journal.items if item.fingerprint for path in item.paths.values()}
    return Undone(journal.label, tuple(sorted(paths)))


def recover(root: Path, git_dir: Path | None) -> str | None:
    """Make the tree whole if a commit or an undo was cut short, and say so."""
    store = Store(root, git_dir)
    if not os.path.lexists(store.pending):
        return None
    with _explained(store), store.locked():
        return _settle(store)


def written_paths(root: Path, git_dir: Path | None) -> set[str]:
    """The files that commits have written. Their patches have shown them."""
    paths = set()
    for entry in Store(root, git_dir).history():
        with suppress(SkillmergeError):  # `undo` reports a damaged journal
            items = read_journal(entry).items
            paths |= {i.paths["after"] for i in items if i.fingerprint and "after" in i.paths}
    return paths


def _settle(store: Store) -> str | None:
    if not os.path.lexists(store.pending):
        return None
    swap = Swap(store, read_journal(store.pending))
    told = f"An earlier run was cut short. The files are now as {swap.side} '{swap.journal.label}'."
    return told + "".join(
        f" {path} was written since and is left as it is; the other version is {kept}."
        for path, kept in swap.settle().items()
    )


@contextmanager
def _exclusive(root: Path, git_dir: Path | None) -> Iterator[Store]:
    store = Store(root, git_dir)
    with _explained(store), store.locked():
        if told := _settle(store):
            logging.getLogger("skillmerge").warning(told)
        yield store


@contextmanager
def _explained(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if os.path.lexists(store.pending):
            remedy = "The files are part-way. Mend that, and any command will make them whole."
        else:
            remedy = "Nothing was changed. Check the permissions and the free space."
        named = [Path(os.fsdecode(name)) for name in (error.filename, error.filename2) if name]
        path = min(named or [store.root], key=lambda name: name.is_relative_to(store.folder))
        raise SkillmergeError(error.strerror or str(error), path=path, remedy=remedy) from error


def _stage(entry: Path, journal: Journal, changes: ChangeSet) -> None:
    os.mkdir(entry, 0o700)  # it will hold files out of folders that may be private
    for path, number in journal.on("after"):
        if "before" not in journal.items[number].paths and (blob := changes.after[path]):
            write_new(entry / str(number), blob)
    write_new(entry / JOURNAL, Blob(journal.encode()))
    write_new(entry / "before", Blob(b""))
    sync_folders([entry])


def _cross(store: Store, entry: Path, journal: Journal, side: Side) -> None:
    swap = Swap(store, journal)
    try:
        os.rename(entry, store.pending)
        sync_folders([store.folder])
        swap.go_to(side)
    except BaseException:
        if store.pending.exists():
            swap.go_to(other(side))
        raise


def _verify_kept(entry: Path, journal: Journal) -> None:
    for path, number in journal.on("before"):
        if "after" not in journal.items[number].paths and not os.path.lexists(entry / str(number)):
            cause = f"The journal has lost its copy of {path}"
            raise SkillmergeError(cause, path=entry, remedy="Restore the files from git instead.")


def _nothing_to_undo(root: Path) -> SkillmergeError:
    remedy = "Only an apply or a split that was run in this folder can be taken back."
    return SkillmergeError("Nothing to undo", path=root, remedy=remedy)
