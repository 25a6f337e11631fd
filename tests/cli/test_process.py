"""What only a real process shows: a terminal, a closed pipe, Ctrl-C, and what gets imported."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from select import select

import pytest

from helpers import commit, snapshot

SKILLMERGE = [sys.executable, "-m", "skillmerge"]


def at_a_terminal(arguments, answers):
    """Give each answer at its prompt. None presses Ctrl-C. Returns the exit code and the screen."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*SKILLMERGE, *arguments], stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    screen, answers = b"", iter(answers)
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while select([terminal], [], [], 120)[0] and (chunk := terminal.read(65536)):
                screen += chunk
                if screen.endswith(b"]: "):
                    if (answer := next(answers)) is None:
                        process.send_signal(signal.SIGINT)
                    # Enter follows a signal too: one that lands just before the read is only
                    # handled once the read returns.
                    os.write(ours, f"{answer or ''}\n".encode())
        except OSError:
            pass  # Linux reports the end of a terminal as an error
    return process.wait(timeout=10), screen.decode()


def test_apply_asks_merge_by_merge(sample):
    code, screen = at_a_terminal(["apply", sample], ["n", "d", "r", "chosen", "y", "q"])
    assert code == 0 and "rename to" in screen
    assert {guide.parts[-3] for guide in sample.rglob("GUIDE.md")} == {"chosen"}


def test_ctrl_c_at_a_question_changes_nothing(sample):
    before = snapshot(sample)
    code, screen = at_a_terminal(["apply", sample], ["y", None])
    assert code == 130 and "Traceback" not in screen
    assert snapshot(sample) == before


def test_a_closed_pipe_ends_quietly(sample):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*SKILLMERGE, "diff", sample], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skillmerge", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "detect" in done.stdout
    assert not imported & {"numpy", "yaml", "rich", "libcst", "mcp", "onnxruntime", "jinja2"}


def without_privilege(*arguments):
    """Root may read and write anything, unless it gives that up."""
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("needs setpriv when run as root")
    drop = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    return subprocess.run([*drop, *SKILLMERGE, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("in_git", [True, False])
def test_a_folder_that_cannot_be_entered_is_reported(sample, in_git):
    if in_git:
        commit(sample)
    (sample / "skills/load-test").chmod(0)
    done = without_privilege("detect", sample / "skills")
    (sample / "skills/load-test").chmod(0o755)
    assert "   load-test: Permission denied" in done.stdout


def test_a_read_only_registry_is_read_and_never_half_changed(sample):
    before = snapshot(sample)
    subprocess.run(["chmod", "-R", "a-w", sample], check=True)
    read, written = without_privilege("diff", sample), without_privilege("apply", sample, "--all")
    subprocess.run(["chmod", "-R", "u+w", sample], check=True)
    assert read.returncode == 0 and "diff --git" in read.stdout
    assert written.returncode == 2 and "Nothing was changed" in written.stderr
    assert snapshot(sample).keys() == before.keys()
