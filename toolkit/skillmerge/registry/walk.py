"""Listing a folder that git does not list, by the same ignore rules."""

import os
from pathlib import Path

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_NESTING, MAX_SETTINGS_BYTES
from skillmerge.model import Problem
from skillmerge.registry.ignore import IGNORED_OUTSIDE_GIT, IgnoreRules
from skillmerge.text import read_bytes


def read_rules(file: str | Path) -> bytes:
    return read_bytes(file, MAX_SETTINGS_BYTES) if os.path.isfile(file) else b""


def walk(root: Path, limit: int) -> tuple[set[str], list[Problem]]:
    """The files and symlinks below `root`, and the folders that could not be entered."""
    rules = IgnoreRules(lambda path: read_rules(f"{root}/{path}"), always=IGNORED_OUTSIDE_GIT)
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
            if rules.ignores(path, is_folder):
                continue
            (folders.append if is_folder else files.add)(path)
        if len(files) > limit:
            cause = f"Holds more than {limit:,} files"
            raise SkillmergeError(cause, path=root, remedy="Name the folder that has the skills.")
    return files, problems
