"""What only a real process shows: a terminal, a closed pipe, Ctrl-C, and what gets imported."""

import os
import pty
import signal
import subprocess
import sys

from helpers import snapshot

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
            while chunk := terminal.read(65536):
                screen += chunk
                if screen.endswith(b"]: "):
                    if (answer := next(answers)) is None:
                        process.send_signal(signal.SIGINT)
                    else:
                        os.write(ours, f"{answer}\n".encode())
        except OSError:
            pass  # Linux reports the end of a terminal as an error
    return process.wait(), screen.decode()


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
