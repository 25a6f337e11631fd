"""On generated trees: the patch and the commit agree, and undo restores everything."""

import os
import random
import shutil
import stat

import pytest

from helpers import git, snapshot
from skillmerge.changes import Change, ChangeSet, commit, render_patch, undo
from skillmerge.model import Blob

NAMES = ["a", "b", "c", "sp ace", "end ", "é☃", 'q"\\', "t\tn\n", "-x", os.fsdecode(b"\xff")]
LINES = [b"one\n", b"two\r\n", b"\n", b"-- a\n", b"\\ x\n", b"\xef\xbb\xbf", b"cr\r", b"\xe9\n"]


def some_blob(rng, like=None):
    if rng.random() < 0.15:
        return Blob(rng.choice([b"z", b"../z", b"no where"]), stat.S_IFLNK | 0o777)
    lines = like.data.splitlines(keepends=True) if like else []
    for _ in range(rng.choice([0, 1, 3, 30])):
        at = rng.randint(0, len(lines))
        line = rng.choice([*LINES, b"%d\n" % rng.randrange(99)])
        lines[at : at + rng.randrange(2)] = [line] * rng.randrange(3)
    binary = b"\0" + rng.randbytes(rng.randrange(200)) if rng.random() < 0.1 else b""
    return Blob(b"".join(lines) + binary, stat.S_IFREG | rng.choice([0o644, 0o755, 0o600]))


def free_path(rng, names, taken):
    while True:
        path = "/".join(rng.choices(names, k=rng.randint(1, 3)))
        if not any(f"{path}/".startswith(f"{t}/") or t.startswith(f"{path}/") for t in taken):
            return path
        names = [*names, f"n{rng.randrange(99)}"]


def some_change_set(rng):
    """Few names, so that paths are often refilled and turn from files into folders and back."""
    names = rng.sample(NAMES, 3)
    files = {}
    for _ in range(8):
        files[free_path(rng, names, files)] = some_blob(rng)
    fates = {path: rng.choice(["stay", "edit", "move", "move", "remove"]) for path in files}
    taken = {path for path, fate in fates.items() if fate in ("stay", "edit")}
    changes = []
    for path, fate in [*fates.items(), (None, "move"), (None, "move")]:
        blob = files.get(path)
        if fate == "edit":
            changes.append(Change(path, path, blob, some_blob(rng, blob)))
        elif fate == "remove":
            changes.append(Change(path, None, blob, None))
        elif fate == "move":
            taken.add(target := free_path(rng, names, taken))
            after = blob if blob and rng.random() < 0.5 else some_blob(rng, blob)
            changes.append(Change(path, target, blob, after))
    return files, ChangeSet(tuple(changes))


def git_tree(root):
    git(root, "add", "-A")
    return git(root, "write-tree")


@pytest.mark.parametrize("seed", range(50))
def test_git_apply_equals_commit_and_undo_restores(tmp_path, seed):
    files, changes = some_change_set(random.Random(seed))
    ours = tmp_path / "ours"
    for path, blob in files.items():
        (ours / path).parent.mkdir(parents=True, exist_ok=True)
        if blob.is_link:
            os.symlink(blob.data, ours / path)
        else:
            (ours / path).write_bytes(blob.data)
            (ours / path).chmod(blob.mode)
    git(ours, "init", "-q", "--template=")
    theirs = shutil.copytree(ours, tmp_path / "theirs", symlinks=True)
    before = snapshot(ours)

    patch = render_patch(changes)
    git(theirs, "apply", stdin=b"A summary.\n\n" + patch)
    commit(ours, ours / ".git", changes, "generated")

    assert git_tree(ours) == git_tree(theirs)
    assert patch == render_patch(ChangeSet(changes.changes[::-1]))
    modes = {path: mode for path, (mode, _) in snapshot(ours).items()}
    assert all(modes[path] == blob.mode for path, blob in changes.after.items() if blob)
    undo(ours, ours / ".git")
    assert snapshot(ours) == before
