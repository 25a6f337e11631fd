"""Each way to narrow a catalogue, on the corpus's requests.

python benchmarks/routing_strategies.py CORPUS
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from routing_merges import registry_of
from skillmerge import api

PAIRS = 200


def joined_requests(file):
    """Seeded pairs of requests for different entries, each joined into one."""
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    draw = random.Random(0)
    for first, second in (draw.sample(rows, 2) for _ in range(PAIRS)):
        if first["expected"] != second["expected"]:
            request = f"{first['request'].rstrip('.?')} and then {second['request']}"
            yield json.dumps(
                {"request": request, "expected": first["expected"] + second["expected"]}
            )


def main(corpus):
    print(
        "| Set | Entries | Requests | Flat | Resident | Retrieve | Recall at 15 | Ranked first "
        "| Both of two at 15 | Resident | Router | Right domain | Resident |"
    )
    print("|---|" + "--:|" * 12)
    for file in sorted((corpus / "requests").glob("*.jsonl")):
        registry = api.load(registry_of(corpus, file.stem))
        run = api.evaluate(registry, requests=file, strategies=["flat", "retrieve", "router"])
        flat, retrieve, router = run.strategies.values()
        first = api.evaluate(registry, requests=file, strategies="retrieve", k=1)
        with tempfile.TemporaryDirectory() as folder:
            pairs = Path(folder, "pairs.jsonl")
            pairs.write_text("\n".join(joined_requests(file)))
            both = api.evaluate(registry, requests=pairs, strategies="retrieve")
        figures = [
            *(run.entries, run.requests, flat.accuracy, flat.resident_tokens),
            *(retrieve.accuracy, retrieve.recall, first.strategies["retrieve"].recall),
            *(both.strategies["retrieve"].several_recall, retrieve.resident_tokens),
            *(router.accuracy, router.recall, router.resident_tokens),
        ]
        cells = [f"{f:,}" if isinstance(f, int) else f"{f.value:.1%}" for f in figures]
        print(f"| {file.stem} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
