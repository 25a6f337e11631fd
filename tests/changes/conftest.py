import os
import stat
from dataclasses import dataclass
from pathlib import Path

import pytest

from helpers import write
from skillmerge import changes
from skillmerge.changes import Change, ChangeSet
from skillmerge.model import Blob

SCRIPT = Blob(b"#!/bin/sh\n", stat.S_IFREG | 0o755)
MERGE = ChangeSet(
    (
        Change("x/SKILL.md", "x/one/GUIDE.md", Blob(b"x\n"), Blob(b"x\n")),
        Change("y/SKILL.md", "x/two/GUIDE.md", Blob(b"see x\n"), Blob(b"see x (one)\n")),
        Change("y/bin/run", "x/two/bin/run", SCRIPT, SCRIPT),
        Change(None, "x/SKILL.md", None, Blob(b"merged\n")),
        Change("README.md", "README.md", Blob(b"x, y\n"), Blob(b"x\n")),
        Change("link", "link", Blob(b"y", stat.S_IFLNK), Blob(b"x", stat.S_IFLNK)),
    ),
    carried=(("y/.env", "x/two/.env"), ("y/cache", "x/two/cache")),
)


@dataclass
class Repo:
    """Two skills, and the change set that merges `y` into `x`."""

    root: Path
    git_dir: Path | None

    def commit(self, change_set=MERGE, label="merge x"):
        changes.commit(self.root, self.git_dir, change_set, label)

    def undo(self):
        return changes.undo(self.root, self.git_dir)

    def recover(self):
        return changes.recover(self.root, self.git_dir)


@pytest.fixture(params=["in git", "outside git"])
def new_repo(request, tmp_path_factory):
    def build():
        root = tmp_path_factory.mktemp("repo")
        for path, blob in MERGE.before.items():
            if blob and not blob.is_link:
                write(root, {path: blob.data})
                (root / path).chmod(blob.mode)
        write(root, {"y/.env": "KEY=secret\n", "y/cache/blob": "cached"})
        os.symlink("y", root / "link")
        (root / "y/empty/deeper").mkdir(parents=True)
        (root / "y/bin").chmod(0o700)
        if request.param == "outside git":
            return Repo(root, None)
        (root / ".git").mkdir()
        return Repo(root, root / ".git")

    return build


@pytest.fixture
def repo(new_repo):
    return new_repo()
