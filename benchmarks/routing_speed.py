"""How long measuring and retrieval take: python benchmarks/routing_speed.py [SKILLS ...]"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from generate import generate
from skillmerge import api
from timing import SKILLMERGE, timed

REQUESTS = 500


def measure(size, folder):
    os.environ["SKILLMERGE_CACHE"] = str(folder / "cache")
    skills, file = folder / "skills", folder / "requests.jsonl"
    generate(size, skills)
    registry = api.load(skills)
    wanted = random.Random(0).choices(registry.entries, k=REQUESTS)
    texts = [f"Please {' '.join(entry.description.split()[:20])}" for entry in wanted]
    rows = ({"request": text, "expected": e.id} for text, e in zip(texts, wanted, strict=True))
    file.write_text("\n".join(map(json.dumps, rows)))
    evaluate = ("eval", skills, "--requests", file)
    commands = [("tokens", skills), evaluate, evaluate, (*evaluate, "--strategy", "all")]
    commands.append(("resident", skills, "--request", texts[0]))
    cells = [f"{timed([SKILLMERGE, *command]).seconds:.1f} s" for command in commands]
    api.resident(registry, request="Build the index")
    times = []
    for text in texts:
        start = time.perf_counter()
        api.resident(registry, request=text)
        times.append(1000 * (time.perf_counter() - start))
    twentieths = statistics.quantiles(times, n=20)
    return [f"{size:,}", *cells, f"{twentieths[9]:.1f} ms", f"{twentieths[18]:.1f} ms"]


if __name__ == "__main__":
    print(
        "| Skills | `tokens` | `eval`, cold | `eval`, warm | Then all strategies "
        "| `resident --request` | A request once loaded, median | 95th percentile |"
    )
    print("|" + "--:|" * 8)
    for size in map(int, sys.argv[1:] or (400, 4000)):
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {' | '.join(measure(size, Path(folder)))} |", flush=True)
