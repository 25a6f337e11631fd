"""The record of one commit: where each file is on either side of it."""

import hashlib
import json
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.limits import MAX_DATA_BYTES
from skillmerge.model import Blob
from skillmerge.text import read_text

FORMAT = 1
JOURNAL = "journal.json"

Side = Literal["before", "after"]
SIDES: tuple[Side, Side] = ("before", "after")

_BOOKKEEPING = (".git", "git~1", ".skillmerge")


def other(side: Side) -> Side:
    return "after" if side == "before" else "before"


@dataclass(frozen=True)
class Item:
    """One content and its path on each side that has it. An edit is two items, a move is one."""

    paths: Mapping[Side, str]
    fingerprint: str | None  # None for what is carried, which is never read


@dataclass(frozen=True)
class Journal:
    label: str
    items: tuple[Item, ...]
    folders: Mapping[Side, Mapping[str, int | None]]  # those on one side only, with their modes

    def on(self, side: Side) -> list[tuple[str, int]]:
        """Each path of a side, with its item's number. What is carried comes first."""
        found = [(item.paths[side], n) for n, item in enumerate(self.items) if side in item.paths]
        return sorted(found, key=lambda place: (bool(self.items[place[1]].fingerprint), place))

    def encode(self) -> bytes:
        items = [{**item.paths, "fingerprint": item.fingerprint} for item in self.items]
        stored = {"format": FORMAT, "label": self.label, "items": items, "folders": self.folders}
        return json.dumps(stored, indent=1).encode()


def read_journal(entry: Path) -> Journal:
    file = entry / JOURNAL
    try:
        stored = json.loads(read_text(file, MAX_DATA_BYTES))
        if stored["format"] != FORMAT:
            cause = f"The journal has format {stored['format']}, and this version reads {FORMAT}"
            raise SkillmergeError(cause, path=file, remedy="Upgrade skillmerge.")
        items = tuple(
            Item({side: inside(item[side]) for side in SIDES if side in item}, item["fingerprint"])
            for item in stored["items"]
        )
        folders = {
            side: {
                inside(path): None if mode is None else stat.S_IMODE(mode)
                for path, mode in stored["folders"][side].items()
            }
            for side in SIDES
        }
        return Journal(str(stored["label"]), items, folders)
    except (
        *(RefusedError, ValueError, LookupError, TypeError),
        *(AttributeError, OverflowError, RecursionError),
    ) as error:
        remedy = f"Take what you need from {entry}, then delete that folder."
        cause = f"The journal is damaged ({str(error).rstrip('.')})"
        raise SkillmergeError(cause, path=file, remedy=remedy) from error


def inside(path: str) -> str:
    """`path`, refused unless it stays below the root and out of git's and our own folders."""
    parts = [part.casefold() for part in path.replace(os.sep, "/").split("/")]
    if (
        "\0" in path
        or os.path.splitdrive(path)[0]
        or any(part in ("", ".", "..") for part in parts)
        or any(part.rstrip(". ") in _BOOKKEEPING for part in parts[:-1])
        or parts[0].rstrip(". ") in _BOOKKEEPING
    ):
        raise RefusedError("Not a path inside the repo", path=path)
    return path


def fingerprint(blob: Blob) -> str:
    kind = "link" if blob.is_link else f"{stat.S_IMODE(blob.mode):o}"
    return f"{kind}:{hashlib.sha256(blob.data).hexdigest()}"


def fingerprint_at(file: Path) -> str:
    """The fingerprint of a file or symlink; "" for anything else."""
    mode = file.lstat().st_mode
    if stat.S_ISLNK(mode):
        return fingerprint(Blob(os.fsencode(os.readlink(file)), mode))
    return fingerprint(Blob(file.read_bytes(), mode)) if stat.S_ISREG(mode) else ""
