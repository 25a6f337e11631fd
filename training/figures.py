"""Scores what a user is shown, against the labels and the maintainers' merges."""

from collections import Counter

from corpus import pairs_of
from skillmerge.model import Verdict

# A merge is found if one of its pairs is ranked before this many other pairs, for each skill.
FALSE_LEADS = 0.25
SHARES = {
    "Precision, proposed": ("proposed right", "proposed judged"),
    "Recall, proposed": ("proposed right", "one job"),
    "Precision, offered": ("offered right", "offered judged"),
    "Recall, offered": ("offered right", "one job"),
    "Proposed pairs with no label": ("proposed unlabelled", "proposed pairs"),
    "Real merges proposed": ("proposed merges", "merges"),
    "Real merges offered": ("offered merges", "merges"),
    "Real merges found": ("found", "merges"),
    "Real merges matched by half": ("matched", "merges"),
    "Proposals for each skill": ("proposals", "skills"),
    "Likely clusters for each skill": (Verdict.LIKELY, "skills"),
    "Related clusters for each skill": (Verdict.RELATED, "skills"),
}
CONFIDENCE_STEPS = 5


def tally_pairs(registry, groups, level):
    pairs = {pair for group in groups for pair in pairs_of(group)}
    judged = [registry.sure[pair] for pair in pairs if pair in registry.sure]
    counts = {
        "pairs": len(pairs),
        "judged": len(judged),
        "right": sum(judged),
        "unlabelled": len(pairs - registry.chances.keys()),
        "merges": sum(not pairs.isdisjoint(pairs_of(merge)) for merge in registry.merges),
    }
    return Counter({f"{level} {name}": count for name, count in counts.items()})


def tally_detection(registry, detection):
    shown = [cluster for cluster in detection.clusters if not cluster.settled]
    proposed = [cluster.members for cluster in shown if cluster.verdict.mergeable]
    offered = [cluster.members for cluster in shown if cluster.verdict != Verdict.RELATED]
    tally = tally_pairs(registry, proposed, "proposed") + tally_pairs(registry, offered, "offered")
    tally.update(cluster.verdict for cluster in shown)
    tally.update(proposals=len(proposed), skills=len(registry.entries))
    tally.update({"one job": sum(registry.sure.values()), "merges": len(registry.merges)})
    read = _read_first(registry, detection.pairs)
    clusters = [set(cluster.members) for cluster in shown]
    for merge in registry.merges:
        tally["found"] += not read.isdisjoint(pairs_of(merge))
        tally["matched"] += any(len(merge & c) >= max(2, len(merge | c) / 2) for c in clusters)
    for cluster in shown:
        if len(cluster.members) == 2 and (pair := frozenset(cluster.members)) in registry.chances:
            step = min(int(cluster.confidence * CONFIDENCE_STEPS), CONFIDENCE_STEPS - 1)
            tally.update({(step, "all"): 1, (step, "right"): registry.chances[pair] > 0.5})
    return tally


def _read_first(registry, ranked):
    read, false_leads = set(), 0
    for pair in (frozenset((each.a, each.b)) for each in ranked):
        false_leads += pair not in registry.merged
        if false_leads > FALSE_LEADS * len(registry.entries):
            break
        read.add(pair)
    return read


def table(tallies):
    """Markdown, with a column for each named tally."""
    shares = SHARES | {
        f"One job, of pairs at confidence {step / CONFIDENCE_STEPS:.1f} to "
        f"{(step + 1) / CONFIDENCE_STEPS:.1f}": ((step, "right"), (step, "all"))
        for step in range(CONFIDENCE_STEPS)
    }
    rows = [["Figure", *tallies], ["---", *["--:"] * len(tallies)]]
    for name, (part, whole) in shares.items():
        rows.append([name, *(f"{t[part] / max(t[whole], 1):.3f}" for t in tallies.values())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
