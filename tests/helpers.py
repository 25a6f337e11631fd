"""Building registries on disk, and running the real command line on them."""

import json
import os
import stat
import subprocess
from pathlib import Path

from click.testing import CliRunner

from skillmerge.cli import main

PROJECT = Path(__file__).parent.parent
SAMPLE = PROJECT / "sample_registry"


def skill_text(name, description=None, body=None, extra=""):
    description = description or f"Does the {name} job."
    body = f"# {name}\n\nSteps for the job.\n" if body is None else body
    return f"---\nname: {name}\ndescription: {json.dumps(description)}\n{extra}---\n{body}"


def write(root, files):
    """Write {path: text or bytes} under `root`, exactly as given."""
    for path, content in files.items():
        file = Path(root, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def snapshot(root):
    """Every file, link and folder under `root`, with content and mode, less bookkeeping."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", ".skillmerge")]
        for path in (Path(folder, name) for name in folders + files):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            target = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[path.relative_to(root).as_posix()] = (mode, content or target)
    return found


def git(root, *arguments, stdin=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *arguments]
    done = subprocess.run(command, cwd=root, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def commit(root):
    """Commit everything, in a new repo if there is none. Returns the git tree's hash."""
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Snapshot")
    return git(root, "rev-parse", "HEAD^{tree}")


def run(*arguments, code=0, stdin=None):
    """Run skillmerge and hold it to an exit code. The result has `stdout` and `stderr`."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], input=stdin)
    assert result.exit_code == code, result.output
    assert "Error: Unexpected" not in result.stderr, result.stderr
    return result


def run_json(*arguments, code=0):
    return json.loads(run(*arguments, "--format", "json", code=code).stdout)


def server_with_twins():
    """The sample's server, with two tools that `check` fails on, since merging them pays."""
    job = "Track a pallet by its number, and return its carrier, its last scan and its due date. "
    twins = "".join(
        f'@mcp.tool()\ndef {name}(number: str) -> str:\n    """{job * 3}"""\n    return ""\n\n\n'
        for name in ("trace_pallet", "track_pallet")
    )
    source = (SAMPLE / "mcp/server.py").read_text()
    return source.replace("if __name__", f"{twins}if __name__")
