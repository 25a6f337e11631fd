"""A forked process is failed or killed at each of its writes in turn."""

import errno
import itertools
import os
import resource
import shutil
import signal
import sys
import time
import traceback
from dataclasses import replace

import pytest

from helpers import commit, git, snapshot, write
from skillmerge import changes
from skillmerge.changes import Change, ChangeSet, store
from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.model import Blob

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

WRITES = {"os.rename", "os.mkdir", "os.rmdir", "os.remove", "os.chmod", "os.symlink"}
DONE, UNTOUCHED, FAILED, REFUSED, CRASHED = range(5)


def start(action, on_write=lambda number, arguments: False):
    """Fork and run `action`. `on_write` sees each write before it happens, and may raise."""
    import filelock  # noqa: F401 (importing it in the child would be counted as writing)

    if pid := os.fork():
        return pid
    numbers, struck = itertools.count(), []

    def audit(event, arguments):
        if event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            struck.append(True)
            struck[-1] = on_write(next(numbers), arguments) is not False

    code = CRASHED
    try:
        os.fsync = lambda descriptor: None  # a killed process loses nothing that it wrote
        sys.addaudithook(audit)
        action()
        code = DONE if any(struck) else UNTOUCHED
    except (SkillmergeError, KeyboardInterrupt) as error:
        code = REFUSED if isinstance(error, RefusedError) else FAILED
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def finish(pid):
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code != CRASHED
    return code


def killed(at):
    return lambda number, _: number == at and os.kill(os.getpid(), signal.SIGKILL)


def throw(error):
    raise error


def full_once(at):
    return lambda number, _: number == at and throw(OSError(errno.ENOSPC, "No space left"))


def full_for_good(at):
    return lambda number, _: number >= at and throw(OSError(errno.ENOSPC, "No space left"))


def interrupted(at):
    return lambda number, _: number == at and throw(KeyboardInterrupt())


def killed_at(path):
    """Kill the process as it is about to rename `path`, or something onto it."""
    return lambda number, arguments: str(path) in map(str, arguments) and killed(number)(number, 0)


@pytest.fixture
def states(new_repo):
    repo = new_repo()
    before = snapshot(repo.root)
    repo.commit()
    return before, snapshot(repo.root)


def assert_whole(repo, states):
    """Recover; the tree is then on one side, and can still go to the other."""
    before, after = states
    repo.recover()
    found = snapshot(repo.root)
    assert found in states
    assert repo.recover() is None
    if found == before:
        repo.commit()
        assert snapshot(repo.root) == after
    repo.undo()
    assert snapshot(repo.root) == before
    with pytest.raises(SkillmergeError, match="Nothing to undo"):
        repo.undo()
    return states.index(found)


@pytest.mark.parametrize("fault", [killed, full_once, full_for_good, interrupted])
@pytest.mark.parametrize("action", ["commit", "undo"])
def test_a_fault_at_any_write_leaves_a_whole_state(new_repo, states, action, fault):
    origin = 0 if action == "commit" else 1
    reached = set()
    for at in itertools.count():
        repo = new_repo()
        if action == "undo":
            repo.commit()
        code = finish(start(getattr(repo, action), fault(at)))
        if code in (DONE, UNTOUCHED):
            assert snapshot(repo.root) == states[1 - origin]
        elif fault is full_once:  # taken back at once, with no need of a next command
            assert snapshot(repo.root) == states[origin]
        reached.add(assert_whole(repo, states))
        if code == UNTOUCHED:
            break
    assert at > 25
    assert reached == {0, 1}


@pytest.mark.parametrize("fault", [killed, full_for_good])
@pytest.mark.parametrize("crash_at, side", [("y/.env", 0), ("x/two/.env", 1)])
def test_a_fault_at_any_write_of_recovery_is_recovered(new_repo, states, fault, crash_at, side):
    for at in itertools.count():
        repo = new_repo()
        assert finish(start(repo.commit, killed_at(repo.root / crash_at))) == -signal.SIGKILL
        assert snapshot(repo.root) not in states
        code = finish(start(repo.recover, fault(at)))
        assert assert_whole(repo, states) == side
        if code == UNTOUCHED:
            break
    assert at > 8


def test_a_file_that_cannot_be_written_whole_changes_nothing(repo, states):
    def commit_within_a_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        repo.commit()

    assert finish(start(commit_within_a_quota)) == FAILED
    assert snapshot(repo.root) == states[0]


def test_recovery_says_what_it_did(repo):
    finish(start(repo.commit, killed_at(repo.root / "y/.env")))
    assert "now as before 'merge x'" in repo.recover()


@pytest.mark.parametrize("crash_at, ours", [("y/.env", "x, y\n"), ("x/two/.env", "x\n")])
def test_recovery_keeps_both_versions_of_a_file_written_since(repo, crash_at, ours):
    finish(start(repo.commit, killed_at(repo.root / crash_at)))
    write(repo.root, {"README.md": "mine\n"})

    told = repo.recover()

    assert (repo.root / "README.md").read_text() == "mine\n"
    (kept,) = repo.root.glob("**/kept-*/*")
    assert kept.read_text() == ours
    assert "README.md" in told and str(kept) in told


def test_recovery_accepts_a_file_that_was_already_restored(repo, states):
    finish(start(repo.commit, killed_at(repo.root / "y/.env")))
    write(repo.root, {"README.md": "x, y\n"})
    assert "README.md" not in repo.recover()
    assert snapshot(repo.root) == states[0]


def test_two_commits_at_once_do_not_interleave(repo, states):
    rival = ChangeSet((Change("README.md", "README.md", Blob(b"x, y\n"), Blob(b"rival\n")),))
    rival_wins = {**states[0], "README.md": (states[0]["README.md"][0], b"rival\n")}

    def slowly(number, arguments):
        time.sleep(0.002)

    pids = [start(repo.commit, slowly), start(lambda: repo.commit(rival), slowly)]
    outcome = [finish(pid) for pid in pids], snapshot(repo.root)
    assert outcome in [([DONE, REFUSED], states[1]), ([REFUSED, DONE], rival_wins)]


def test_a_running_commit_is_left_alone(repo, states, monkeypatch):
    def pause(number, arguments):
        if str(repo.root / "x/two/.env") in map(str, arguments):
            os.kill(os.getpid(), signal.SIGSTOP)

    pid = start(repo.commit, pause)
    os.waitpid(pid, os.WUNTRACED)
    try:
        midway = snapshot(repo.root)
        with monkeypatch.context() as patch:
            patch.setattr(store, "LOCK_SECONDS", 0.05)
            for action in (repo.recover, repo.commit, repo.undo):
                with pytest.raises(SkillmergeError, match="Another skillmerge is changing"):
                    action()
        assert snapshot(repo.root) == midway
    finally:
        os.kill(pid, signal.SIGCONT)
    assert repo.recover() is None
    assert snapshot(repo.root) == states[1]
    assert finish(pid) == DONE


@pytest.mark.parametrize("new_repo", ["in git"], indirect=True)
@pytest.mark.parametrize("action", ["commit", "undo"])
def test_recovery_after_git_has_restored_the_files_leaves_one_state(new_repo, tmp_path, action):
    first = new_repo()
    template = write(first.root, {".gitignore": ".env\ncache\n"})
    shutil.rmtree(template / "y/empty")
    (template / "y/bin").chmod(0o755)
    commit(template)
    if action == "undo":
        replace(first, git_dir=template / ".git").commit()
        commit(template)
    whole = snapshot(template)
    for at in itertools.count(0, 2):
        root = shutil.copytree(template, tmp_path / str(at), symlinks=True)
        repo = replace(first, root=root, git_dir=root / ".git")
        code = finish(start(getattr(repo, action), killed(at)))
        if code != -signal.SIGKILL:
            break
        if not (root / ".git/skillmerge/pending").exists():
            continue
        git(root, "checkout", "-q", ".")
        git(root, "clean", "-fdq")
        repo.recover()
        assert snapshot(root) == whole
    assert at > 20


def test_recovery_goes_back_when_git_clean_has_taken_a_new_file(tmp_path):
    commit(write(tmp_path, {"old/a": "a"}))
    moved = Blob(b"a", (tmp_path / "old/a").stat().st_mode)
    made = ChangeSet((Change("old/a", "new/a", moved, moved), Change(None, "b", None, Blob(b"b"))))
    changes.commit(tmp_path, tmp_path / ".git", made, "move")
    (tmp_path / ".git/skillmerge/0001").rename(tmp_path / ".git/skillmerge/pending")  # not closed
    git(tmp_path, "clean", "-fdq")
    told = changes.recover(tmp_path, tmp_path / ".git")
    assert "as before" in told and "left out: old/a" in told
