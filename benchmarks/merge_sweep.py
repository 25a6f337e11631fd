"""Merge, check, undo and split every real group and every proposal, each on a fresh copy.

python benchmarks/merge_sweep.py CORPUS [--allow signed ...] [--skip-timing]

Each refusal and each fault is printed to stderr. Exits 1 if there is a fault.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from merge_checks import Member, merge_faults, run_cost, snapshot, split_faults
from skillmerge import api
from timing import SKILLMERGE, timed

TIMINGS = 3


@dataclass
class Tally:
    tried: int = 0
    merged: int = 0
    layouts: Counter = field(default_factory=Counter)
    refusals: Counter = field(default_factory=Counter)  # by the first blocker's code
    faults: int = 0
    run_costs: list = field(default_factory=list)
    listed_before: int = 0  # characters of names and descriptions
    listed_after: int = 0

    def row(self, label):
        refusals = ", ".join(f"{code} {count}" for code, count in self.refusals.most_common())
        cells = [label, self.tried, f"{self.merged} ({self.merged / max(self.tried, 1):.0%})"]
        layouts = ", ".join(f"{layout} {count}" for layout, count in self.layouts.most_common())
        cells += [layouts or "-", refusals or "none", self.faults]
        if self.merged:
            shrink = 1 - self.listed_after / self.listed_before
            cells += [f"{median(self.run_costs):.2f}x", f"{shrink:.0%}"]
        return "| " + " | ".join(map(str, cells + ["-"] * (8 - len(cells)))) + " |"


def try_merge(source, ids, allow, tally):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(source, Path(scratch, "registry"), symlinks=True))
        plan = Path(scratch, "plan.yaml")
        merges = [{"members": list(ids), "allow": allow}]
        plan.write_text(json.dumps({"skillmerge-plan": 1, "merges": merges}))
        label = f"{source.name}: {', '.join(Path(id).name for id in ids)}"
        tally.tried += 1
        try:
            faults = round_trip(root, api.Selection(plan=plan), tally)
        except api.BlockedError as error:
            blockers = error.refused[0].blockers
            tally.refusals[blockers[0].code] += 1
            causes = "".join(f"\n    {b.code}: {b.cause}" for b in blockers)
            print(f"refused {label}{causes}", file=sys.stderr)
            return
        except Exception as error:
            faults = [repr(error)]
        tally.merged += not faults
        if faults:
            tally.faults += 1
            print(f"FAULT {label}: {'; '.join(faults[:5])}", file=sys.stderr)


def round_trip(root, selection, tally):
    """Apply, check, undo, apply again and split. Returns the faults."""
    registry = api.load(root)
    before = snapshot(root)
    (proposal,) = api.apply(registry, selection).merged
    after = snapshot(root)
    skills = [registry.by_id[id] for id in proposal.spec.members]
    members = []
    for skill in skills:
        nested = f"{proposal.target}/{proposal.spec.cases[skill.id]}"
        case = nested if nested in after else skill.id
        members.append(Member(skill.name, skill.id, skill.path, proposal.target, case))
    faults = merge_faults(before, after, members)
    tally.layouts[proposal.layout] += 1
    tally.run_costs += [run_cost(before, after, member) for member in members]
    tally.listed_before += sum(len(skill.name + skill.listing) for skill in skills)
    tally.listed_after += len(proposal.name + proposal.spec.description)
    api.undo(root)
    if snapshot(root) != before:
        return [*faults, "undo does not restore the tree"]
    api.apply(root, selection)
    api.split(root, proposal.target)
    return faults + split_faults(before, snapshot(root), members)


def real_groups(corpus):
    for repo in json.loads((corpus / "merges.json").read_text()):
        for group in repo["groups"]:
            if group["kind"] in ("duplicate", "variant"):
                yield corpus / "merges" / repo["name"], group["skills"]


def proposals(source):
    with tempfile.TemporaryDirectory() as scratch:
        survey = api.detect(shutil.copytree(source, Path(scratch, "registry"), symlinks=True))
    return [(source, proposal.spec.members) for proposal in survey.proposals.values()]


def seconds(*arguments):
    return timed([SKILLMERGE, *arguments]).seconds


def print_timing(source):
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(source, Path(scratch, "registry"), symlinks=True)
        outcome = api.diff(root)  # also warms the cache
        runs = [(seconds("detect", root), seconds("diff", root, "--all")) for _ in range(TIMINGS)]
    detect, diff = map(median, zip(*runs, strict=True))
    print("\n| All snapshots as one registry | Merges | Warm `detect` | `diff --all` | Allowed |")
    print("|---|--:|--:|--:|--:|")
    times = f"{detect:.2f} s | {diff:.2f} s | {2 * detect + 1:.2f} s"
    print(f"| median of {TIMINGS} | {len(outcome.merged)} | {times} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--allow", nargs="+", default=[], help="blockers to lift in every merge")
    parser.add_argument("--skip-timing", action="store_true")
    options = parser.parse_args()
    sets = {"Maintainers' groups": list(real_groups(options.corpus))}
    sets |= {path.name: proposals(path) for path in sorted(options.corpus.glob("registries/*"))}
    print("| Merges | Tried | Merged | Layouts | Refused | Faults | Run tokens | Listing shrinks |")
    print("|---|--:|--:|---|---|--:|--:|--:|")
    faults = 0
    for label, groups in sets.items():
        tally = Tally()
        for source, ids in groups:
            try_merge(source, ids, options.allow, tally)
        print(tally.row(label), flush=True)
        faults += tally.faults
    if not options.skip_timing:
        print_timing(options.corpus / "merges")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
