"""Time every command and the library's main calls, with peak memory, as the registry grows.

python benchmarks/commands.py [--sizes 50 400 4000 40000]

The registries are generated, in git, with a CODEOWNERS rule for each skill, an index that links
to each, and a reference to another skill in each tenth body. Needs a Unix.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from generate import generate
from timing import SKILLMERGE, commit_all, timed

REQUESTS = 200
LIBRARY = """
import json, sys, time
from skillmerge import api

def timed(name, call):
    start = time.perf_counter()
    result = call()
    seconds[name] = time.perf_counter() - start
    return result

seconds = {}
registry = timed("api.load", lambda: api.load(sys.argv[1]))
timed("api.detect", lambda: api.detect(registry))
timed("api.diff", lambda: api.diff(registry).patch)
timed("api.check", lambda: api.check(registry))
timed("api.tokens", lambda: api.tokens(registry))
timed("api.evaluate", lambda: api.evaluate(registry, requests=sys.argv[2]))
print(json.dumps(seconds))
"""


def furnish(registry, scratch):
    """Give a generated registry what a real one has. Returns its requests and its usage log."""
    chance = random.Random(0)
    names = sorted(folder.name for folder in (registry / "skills").iterdir())
    owners = (f"/skills/{name}/ @acme/team-{chance.randrange(40)}\n" for name in names)
    (registry / "CODEOWNERS").write_text("* @acme/all\n" + "".join(owners))
    (registry / "README.md").write_text("".join(f"- [{n}](skills/{n}/SKILL.md)\n" for n in names))
    for name in names[::10]:
        with open(registry / "skills" / name / "SKILL.md", "a") as file:
            file.write(f"\nAfterwards, use the `{chance.choice(names)}` skill.\n")
    asked = chance.choices(names, k=REQUESTS)
    requests = [{"request": f"Please {n.replace('-', ' ')}", "expected": [n]} for n in asked]
    calls = [
        {"conversation": number // 5, "turn": number % 5 + 1, "tool": chance.choice(names)}
        for number in range(5 * len(names))
    ]
    for name, records in (("requests", requests), ("usage", calls)):
        (scratch / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    commit_all(registry)
    return scratch / "requests.jsonl", scratch / "usage.jsonl"


def measure(size, scratch):
    registry, output = scratch / "registry", scratch / "output"
    generate(size, registry)
    requests, usage = furnish(registry, scratch)
    cells = {}

    def run(command, *options, label=None):
        took = timed([SKILLMERGE, command, registry, *options], scratch / "cache", output)
        cells[label or f"`{command}`"] = f"{took.seconds:.2f} s, {took.megabytes:,.0f} MB"
        print(size, command, took, file=sys.stderr)

    run("detect", label="`detect`, empty cache")
    run("detect")
    run("graph", "-o", scratch / "report.html")
    run("plan", "-o", scratch / "plan.yaml")
    run("diff")
    run("check", "--update-baseline", label="`check --update-baseline`")
    run("check")
    run("tokens")
    run("eval", "--requests", requests, label="`eval`, first run")
    run("eval", "--requests", requests)
    run("resident", "--request", "export the invoices", label="`resident --request`, first run")
    run("resident", "--request", "export the invoices", label="`resident --request`")
    run("tier", "--usage", usage)
    timed([sys.executable, "-c", LIBRARY, registry, requests], scratch / "cache", output)
    library = {f"`{name}`": f"{s:.2f} s" for name, s in json.loads(output.read_text()).items()}
    run("apply", "--all", "--format", "json")
    run("split", json.loads(output.read_text())["merges"][0]["name"])
    run("undo")
    run("undo")
    return cells | library


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 400, 4_000, 40_000])
    columns = {}
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns[f"{size:,}"] = measure(size, Path(scratch))
    print(f"| Skills | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(cells[row] for cells in columns.values())} |")


if __name__ == "__main__":
    main()
