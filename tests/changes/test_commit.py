import hashlib
import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import helpers
from helpers import git, snapshot, write
from skillmerge.changes import Change, ChangeSet, commit, recover, undo
from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.model import Blob


def creating(path):
    return ChangeSet((Change(None, path, None, Blob(b"new\n")),))


def refused(root, action, match):
    before = snapshot(root)
    with pytest.raises(RefusedError, match=match):
        action()
    assert snapshot(root) == before


def test_a_member_moves_whole_with_its_modes_and_its_folder_goes(repo):
    repo.commit()
    assert not (repo.root / "y").exists()
    assert (repo.root / "x/one/GUIDE.md").read_text() == "x\n"
    assert (repo.root / "link/SKILL.md").read_text() == "merged\n"
    assert (repo.root / "x/two/cache/blob").read_text() == "cached"
    assert stat.S_IMODE((repo.root / "x/two/bin").stat().st_mode) == 0o700
    assert stat.S_IMODE((repo.root / "x/two/bin/run").stat().st_mode) == 0o755


def test_what_is_carried_is_renamed_and_never_stored(repo):
    inode = (repo.root / "y/.env").stat().st_ino
    repo.commit()
    files = [path for path in repo.root.rglob("*") if path.is_file()]
    assert [path.stat().st_ino for path in files if b"secret" in path.read_bytes()] == [inode]


def test_a_folder_that_still_holds_a_file_stays(repo):
    write(repo.root, {"y/notes.txt": "mine"})
    repo.commit()
    assert (repo.root / "y/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "meddle, match",
    [
        (lambda root: write(root, {"y/SKILL.md": "edited"}), "y/SKILL.md: Changed"),
        (lambda root: (root / "README.md").chmod(0o600), "README.md: Changed"),
        (lambda root: (root / "y/bin/run").unlink(), "y/bin/run: Removed"),
        (lambda root: write(root, {"x/two/.env": "other"}), "x/two/.env: Already exists"),
        (lambda root: write(root, {"x/one": "a file"}), "x/one: Is in the way"),
    ],
)
def test_commit_refuses_a_tree_that_is_not_as_planned(repo, meddle, match):
    meddle(repo.root)
    refused(repo.root, repo.commit, match)
    assert not (repo.root / ".skillmerge").exists()


@pytest.mark.parametrize("path", ["../out", "a//b", ".git/config", ".GIT/x", "door/file"])
def test_nothing_is_written_outside_the_tree(repo, tmp_path, path):
    os.symlink(tmp_path, repo.root / "door")
    refused(repo.root, lambda: repo.commit(creating(path)), "inside the repo|in the way")
    refused(repo.root, lambda: repo.commit(creating(f"{tmp_path}/file")), "inside the repo")
    assert not os.listdir(tmp_path)


def test_nothing_is_written_through_a_link_that_the_same_commit_makes(repo, tmp_path):
    link = Change(None, "door", None, Blob(os.fsencode(tmp_path), stat.S_IFLNK))
    both = ChangeSet((link, *creating("door/file").changes))
    refused(repo.root, lambda: repo.commit(both), "in the way")
    assert not os.listdir(tmp_path)


def test_a_file_behind_a_symlink_is_not_edited(repo):
    edit = Change("link/SKILL.md", "link/SKILL.md", Blob(b"see x\n"), Blob(b""))
    refused(repo.root, lambda: repo.commit(ChangeSet((edit,))), "behind the symlink link")


def test_undo_walks_back_through_every_commit_and_leaves_no_trace(repo):
    first = snapshot(repo.root)
    repo.commit()
    second = snapshot(repo.root)
    repo.commit(creating("x/three/GUIDE.md"), "add three")

    undone = repo.undo()
    assert (undone.label, undone.paths) == ("add three", ("x/three/GUIDE.md",))
    assert snapshot(repo.root) == second
    assert repo.undo().label == "merge x"
    assert snapshot(repo.root) == first
    assert not (repo.root / ".skillmerge").exists()
    with pytest.raises(SkillmergeError, match="Nothing to undo"):
        repo.undo()


@pytest.mark.parametrize(
    "path, match",
    [
        ("x/two/GUIDE.md", "x/two/GUIDE.md: Changed since the apply"),
        ("x/two/bin/new.py", "x/two/bin/new.py: Added since the apply"),
        ("y/SKILL.md", "y/SKILL.md: Already exists"),
    ],
)
def test_undo_refuses_to_overwrite_or_strand_later_work(repo, path, match):
    repo.commit()
    write(repo.root, {path: "later"})
    refused(repo.root, repo.undo, match)


def test_undo_passes_over_other_edits_and_takes_ignored_files_as_they_now_are(repo):
    repo.commit()
    write(repo.root, {"x/two/.env": "KEY=rotated\n", "z/SKILL.md": "new"})
    shutil.rmtree(repo.root / "x/two/cache")
    repo.undo()
    assert (repo.root / "y/.env").read_text() == "KEY=rotated\n"
    assert (repo.root / "z/SKILL.md").exists()


def test_git_sees_neither_the_journal_nor_a_changed_index(tmp_path):
    helpers.commit(write(tmp_path, {"a": "a"}))
    index = (tmp_path / ".git/index").read_bytes()
    commit(tmp_path, tmp_path / ".git", creating("b"), "in git")
    commit(tmp_path, None, creating("c"), "outside git")
    assert (tmp_path / ".git/index").read_bytes() == index
    assert git(tmp_path, "status", "--porcelain") == "?? b\n?? c\n"


def test_a_git_directory_on_another_file_system_works(repo):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == repo.root.stat().st_dev:
        pytest.skip("needs a second file system")
    before = snapshot(repo.root)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        repo.git_dir = Path(elsewhere)
        repo.commit()
        assert (repo.root / "x/two/.env").exists()
        repo.undo()
    assert snapshot(repo.root) == before


def test_recovery_with_nothing_pending_creates_and_imports_nothing(tmp_path):
    script = (
        "import pathlib, sys; from skillmerge.changes import recover;"
        "print(recover(pathlib.Path(), None), 'filelock' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert output.split() == [b"None", b"False"]
    assert not os.listdir(tmp_path)


def arrived_with(root, path, version=1):
    journal = {
        "format": version,
        "label": "arrived",
        "items": [{"before": path, "fingerprint": None}],
        "folders": {"before": {}, "after": {}},
    }
    files = {"journal.json": json.dumps(journal), "before": "", "0": "planted"}
    write(root / ".skillmerge/pending", files)
    return root


@pytest.mark.parametrize("path", ["../planted", ".git/hooks/planted", "sub/.git/planted", 7])
def test_a_journal_that_names_a_path_outside_the_tree_is_refused(tmp_path, path):
    with pytest.raises(SkillmergeError, match="journal is damaged"):
        recover(arrived_with(tmp_path / "registry", path), None)
    assert not list(tmp_path.rglob("planted"))


def test_a_journal_does_not_write_through_a_symlink(tmp_path):
    root = arrived_with(tmp_path / "registry", "door/planted")
    os.symlink(tmp_path, root / "door")
    recover(root, None)
    assert not (tmp_path / "planted").exists()


def test_a_journal_that_came_with_a_clone_is_not_read(tmp_path):
    helpers.commit(arrived_with(tmp_path, "planted"))
    assert recover(tmp_path, tmp_path / ".git") is None
    with pytest.raises(SkillmergeError, match="Nothing to undo"):
        undo(tmp_path, tmp_path / ".git")


def test_a_newer_journal_is_refused(tmp_path):
    with pytest.raises(SkillmergeError, match=r"format 2.*Upgrade"):
        recover(arrived_with(tmp_path, "file", version=2), None)


def test_a_symlink_in_place_of_the_journal_folder_is_refused(tmp_path):
    root, elsewhere = write(tmp_path / "registry", {"a": "a"}), tmp_path / "elsewhere"
    elsewhere.mkdir()
    os.symlink(elsewhere, root / ".skillmerge")
    with pytest.raises(SkillmergeError, match="symlink"):
        commit(root, None, creating("b"), "label")
    assert not os.listdir(elsewhere)


def test_a_journal_of_the_first_release_is_undone(tmp_path):
    def known(text):
        return f"644:{hashlib.sha256(text.encode()).hexdigest()}"

    journal = {
        "format": 1,
        "label": "merge into b",
        "items": [
            {"before": "a/SKILL.md", "after": "b/a/GUIDE.md", "fingerprint": known("a")},
            {"before": "README.md", "fingerprint": known("old")},
            {"after": "README.md", "fingerprint": known("new")},
            {"before": "a/.env", "after": "b/a/.env", "fingerprint": None},
        ],
        "folders": {"before": {"a": 493}, "after": {"b": None, "b/a": 493}},
    }
    entry = {"journal.json": json.dumps(journal), "after": "", "1": "old"}
    write(tmp_path / ".skillmerge/0001", entry)
    write(tmp_path, {"b/a/GUIDE.md": "a", "b/a/.env": "key", "README.md": "new"})
    assert undo(tmp_path, None).label == "merge into b"
    files = {path: content for path, (_, content) in snapshot(tmp_path).items() if content}
    assert files == {"a/SKILL.md": b"a", "a/.env": b"key", "README.md": b"old"}
