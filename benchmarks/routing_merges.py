"""What merging fixed groups of near neighbours does to selection accuracy.

python benchmarks/routing_merges.py CORPUS request-groups.json
"""

import json
import sys
from pathlib import Path

from skillmerge import api


def registry_of(corpus, name):
    folder = corpus / "registries" / name
    return folder if folder.is_dir() else corpus / "tools" / f"{name}.json"


def counts(effect):
    inside, others = effect.inside, effect.others
    return [
        inside.before.total,
        *(s.hits for s in (inside.before, inside.forgiving, inside.skill, inside.skill_and_case)),
        others.before.total,
        others.before.hits,
        others.skill.hits,
    ]


def row(name, inside, before, forgiving, skill, case, others, others_before, others_after):
    points = [f"{100 * (hits - before) / inside:+.1f}" for hits in (forgiving, skill, case)]
    change = f"{100 * (others_after - others_before) / others:+.1f}"
    cells = [name, inside, f"{before / inside:.1%}", *points, others, change]
    return f"| {' | '.join(map(str, cells))} |"


def main(corpus, groups_file):
    print("| Set | Inside | Before | Forgiving | Skill | Skill and case | Others | Change |")
    print("|---|" + "--:|" * 7)
    every = []
    for name, groups in json.loads(groups_file.read_text()).items():
        evaluation = api.evaluate(
            registry_of(corpus, name),
            api.Selection(merge=groups, ignore_blockers=True),
            requests=corpus / "requests" / f"{name}.jsonl",
        )
        every.append(counts(evaluation.merge))
        print(row(name, *every[-1]))
    print(row("Pooled", *map(sum, zip(*every, strict=True))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
