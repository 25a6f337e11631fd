"""`skillmerge check` beside amagi-skill-lint, as whole processes, on a pull request's edit.

pip install amagi-skill-lint; python benchmarks/check_speed.py CORPUS
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from timing import SCRIPTS, SKILLMERGE, commit_all, timed

REGISTRIES = ("registries/awesome-copilot", "merges")
CHECK = [SKILLMERGE, "check"]
LINT = [SCRIPTS / "amagi-skill-lint"]
COMMANDS = {"check": CHECK, "check --base HEAD": [*CHECK, "--base", "HEAD"], "lint": LINT}


def seconds(command: list[str | Path], root: Path) -> float:
    return timed(command, folder=root, exit_codes=(0, 1)).seconds


def row(source: Path, runs: int, scratch: Path) -> str:
    root = shutil.copytree(source, scratch / source.name, symlinks=True)
    seconds([*CHECK, "--update-baseline"], root)
    commit_all(root)
    skills = sorted(root.rglob("SKILL.md"))
    edited = next(file for file in skills if b"\ndescription: Use " in file.read_bytes())
    original = edited.read_bytes()
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for run in range(runs):
        for number, (name, command) in enumerate(COMMANDS.items()):
            # A description that the cache has never seen, so that the model has to load.
            fresh = b"\ndescription: Edit %d of run %d. Use " % (number, run)
            edited.write_bytes(original.replace(b"\ndescription: Use ", fresh, 1))
            times[name].append(seconds(command, root))
    edited.write_bytes(original)
    unedited = statistics.median(seconds(CHECK, root) for _ in range(runs))
    check, based, lint = map(statistics.median, times.values())
    seconds([SKILLMERGE, "apply", "--all"], root)
    seconds(CHECK, root)
    merged = statistics.median(seconds(CHECK, root) for _ in range(runs))
    cells = [f"{ours:.2f} s ({lint / ours:.1f}x)" for ours in (unedited, check, based, merged)]
    return f"| {len(skills):,} | {lint:.2f} s | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    ours = "`check` | One description edited | That, with `--base` | After `apply --all`"
    print(f"| Skills | amagi-skill-lint | {ours} |\n{'|---:' * 6}|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SKILLMERGE_CACHE"] = os.path.join(scratch, "cache")
        for name in REGISTRIES:
            print(row(options.corpus / name, options.runs, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
