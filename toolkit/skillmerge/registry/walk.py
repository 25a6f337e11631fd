"""Listing a folder that git does not list, by the same ignore rules."""

import os
import posixpath
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_NESTING, MAX_SETTINGS_BYTES
from skillmerge.model import Problem
from skillmerge.text import read_bytes

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_LISTED = frozenset({".git", ".skillmerge", "node_modules", "__pycache__"})


def ignore_spec(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except ValueError:
            return False  # git passes over a pattern that it cannot read
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines), backend="simple")


class IgnoreRules:
    """What a tree's `.gitignore` files ignore. `read` gives one's content, or None."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        @cache
        def spec_in(folder: str) -> "GitIgnoreSpec | None":
            data = read(posixpath.join(folder, ".gitignore"))
            return ignore_spec(data.decode("utf-8-sig", "replace").splitlines()) if data else None

        self._spec_in = spec_in

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        folder = path
        while folder:
            folder = posixpath.dirname(folder)
            if spec := self._spec_in(folder):
                below = path[len(folder) :].lstrip("/") + "/" * is_folder
                if (verdict := spec.check_file(below).include) is not None:
                    return verdict
        return False


def walk(root: Path, limit: int) -> tuple[set[str], list[Problem]]:
    """The files and symlinks below `root`, and the folders that could not be entered."""

    def read(path: str) -> bytes | None:
        file = os.path.join(root, path)
        return read_bytes(file, MAX_SETTINGS_BYTES) if os.path.isfile(file) else None

    rules = IgnoreRules(read)
    files: set[str] = set()
    problems = []
    folders = [""]
    while folders:
        folder = folders.pop()
        if folder.count("/") >= MAX_NESTING:
            message = f"Folders are nested more than {MAX_NESTING} deep. Flatten or exclude it."
            problems.append(Problem(folder, message))
            continue
        try:
            entries = list(os.scandir(os.path.join(root, folder)))
        except OSError as error:
            problems.append(Problem(folder or ".", f"{error.strerror}. Check its permissions."))
            continue
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name in _NEVER_LISTED or rules.ignores(path, is_folder):
                continue
            (folders.append if is_folder else files.add)(path)
        if len(files) > limit:
            cause = f"Holds more than {limit:,} files"
            raise SkillmergeError(cause, path=root, remedy="Name the folder that has the skills.")
    return files, problems
