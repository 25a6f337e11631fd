"""Timing a whole process, with its peak memory. Needs a Unix."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(sys.executable).parent
SKILLMERGE = SCRIPTS / "skillmerge"
RSS_PER_MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)


class Run(NamedTuple):
    seconds: float
    megabytes: float


def timed(command, cache=None, output=os.devnull, folder=None, exit_codes=(0,)):
    """`cache` is the folder for vectors. Models must be on disk, so that no download is timed."""
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    environment |= {"SKILLMERGE_CACHE": str(cache)} if cache else {}
    with open(output, "wb") as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=stdout, stderr=stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stderr.seek(0)
        if b"Traceback" in (said := stderr.read()) or process.returncode not in exit_codes:
            sys.exit(f"{command[0]} failed: {said.decode()[-500:]}")
    return Run(seconds, usage.ru_maxrss / RSS_PER_MEGABYTE)


def commit_all(folder):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(
            ["git", "-c", "gc.auto=0", *step], cwd=folder, check=True, capture_output=True
        )
