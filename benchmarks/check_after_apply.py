"""Does a registry that passes `check` still pass after a merge, with no edit by a person?

python benchmarks/check_after_apply.py CORPUS
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from skillmerge import api
from skillmerge.errors import RefusedError

TRIES = 4  # of each kind of single merge, in each registry


def selections(root: Path) -> Iterator[tuple[str, api.Selection]]:
    yield "`apply --all`", api.Selection(all=True)
    rng, registry = random.Random(0), api.load(root)
    groups = [c.members for c in api.collisions(registry).clusters if c.verdict.mergeable]
    for members in rng.sample(groups, min(TRIES, len(groups))):
        yield "Two members of a proposal", api.Selection(merge=[members[:2]])
        plan, merge = root.with_name("plan.yaml"), {"members": members, "keep": members[-1]}
        plan.write_text(f"skillmerge-plan: 1\nmerges: [{json.dumps(merge)}]\n")
        yield "`keep:` one of a proposal", api.Selection(plan=plan)
    for _ in range(TRIES):
        yield "Two skills at random", api.Selection(merge=[rng.sample(sorted(registry.by_id), 2)])


def trials(root: Path) -> Iterator[tuple[str, Counter[str]]]:
    baseline = api.write_baseline(root).file
    written = baseline.read_bytes()
    assert api.check(root).passed, root
    for kind, selection in selections(root):
        try:
            if not api.apply(root, selection).changes:
                continue
        except RefusedError:
            continue
        errors = api.check(root).errors
        for error in errors:
            print(f"{root.name}, {kind}, {error.place.path}: {error.message}", file=sys.stderr)
        yield kind, Counter(applied=1, passed=not errors, edited=baseline.read_bytes() != written)
        api.undo(root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for source in [
        *sorted(corpus.glob("registries/*")),
        *sorted(corpus.glob("merges/*")),
        corpus / "merges",
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            root = shutil.copytree(source, Path(scratch, source.name), symlinks=True)
            for kind, counts in trials(root):
                totals[kind] += counts
    print("| Merge | Applied | Still pass | Baseline edited by the apply |\n|---|---:|---:|---:|")
    for kind, counts in totals.items():
        print(f"| {kind} | {counts['applied']} | {counts['passed']} | {counts['edited']} |")


if __name__ == "__main__":
    main()
