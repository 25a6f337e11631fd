"""Does a registry that passes `check` still pass after a merge, with its baseline untouched?

python benchmarks/check_after_apply.py CORPUS
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from skillmerge import api
from skillmerge.merge.planner import build, propose
from skillmerge.merge.proposal import MergeSpec, Outcome

TRIES = 3  # of each single merge, in each registry


def outcomes(registry: api.Registry) -> Iterator[tuple[str, Outcome]]:
    yield "`apply --all`", api.diff(registry)
    rng = random.Random(0)
    groups = [c.members for c in api.collisions(registry).clusters if c.verdict.mergeable]
    specs = []
    for members in rng.sample(groups, min(TRIES, len(groups))):
        specs.append(("Two members of a proposal", MergeSpec(members=members[:2])))
        specs.append(("`keep:` one of a proposal", MergeSpec(members=members, keep=members[0])))
    for _ in range(TRIES):
        members = tuple(rng.sample(sorted(registry.by_id), 2))
        specs.append(("Two skills at random", MergeSpec(members=members)))
    for kind, spec in specs:
        yield kind, build(registry, propose(registry, [spec]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    tried: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for source in sorted([*corpus.glob("registries/*"), *corpus.glob("merges/*")]):
        with tempfile.TemporaryDirectory() as scratch:
            root = shutil.copytree(source, Path(scratch, "registry"), symlinks=True)
            api.write_baseline(root)
            registry = api.load(root)
            off = ["unreadable"] if registry.problems else []
            assert api.check(registry, disable=off).passed, source
            for kind, outcome in outcomes(registry):
                if outcome.changes:
                    errors = api.check(api.after(registry, outcome), disable=off).errors
                    tried[kind] += 1
                    passed[kind] += not errors
                    for error in errors:
                        where = f"{source.name}, {kind}, {error.place.path}:{error.place.line}"
                        print(f"{where}: {error.message}", file=sys.stderr)
    print("| Merge | Applied | Still pass |\n|---|---:|---:|")
    for kind, count in tried.items():
        print(f"| {kind} | {count} | {passed[kind]} |")


if __name__ == "__main__":
    main()
