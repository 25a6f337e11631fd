"""Bringing the baseline up to date, and dismissing pairs."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from skillmerge.changes import Change
from skillmerge.check.baseline_text import edited, save
from skillmerge.check.collisions import find_clashes, stale_entries
from skillmerge.check.findings import Place
from skillmerge.errors import SkillmergeError
from skillmerge.model import Blob, Entry, Progress
from skillmerge.registry import Registry
from skillmerge.registry.baseline import Baseline, Dismissal, Listed, load_baseline
from skillmerge.text import one_line, plural


@dataclass(frozen=True)
class BaselineEdit:
    file: Path
    added: tuple[Listed, ...]
    removed: tuple[Listed, ...]


def accept_collisions(registry: Registry, progress: Progress | None) -> BaselineEdit:
    baseline = load_baseline(registry)
    colliding, _ = find_clashes(registry, progress)
    new = colliding.keys() - baseline.pairs("accepted", "dismissed")
    added = [_listed(baseline, "accepted", pair) for pair in new]
    return _write(baseline, stale_entries(baseline, colliding).keys(), added)


def baseline_change(
    before: Registry, retired: Registry | None, dismissals: Sequence[Dismissal]
) -> tuple[Change | None, list[str]]:
    """The baseline's part in a change set, and a note on each reason for it.

    `retired` is the registry after merges with `keep`. Their text goes, so their neighbours
    regroup, and pairs that nobody touched can start to collide.
    """
    baseline = load_baseline(before)
    path = before.tree_path(Place.of_file(before, baseline.file).path)
    old = before.tree.blob(path) if path in before.tree.files else None
    remove, dismissed = _dismissing(baseline, dismissals)
    accepted = _newly_colliding(before, retired) if retired and old and not old.is_link else []
    accepted = [new for new in accepted if new.keys not in {d.keys for d in dismissed}]
    if not (dismissed or accepted):
        return None, []
    if (old.is_link if old else baseline.text) or path.startswith("../"):
        cause = "The baseline is a symlink, is ignored by git, or is outside the repo"
        raise SkillmergeError(cause, path=baseline.file, remedy="Make it a file of the repo.")
    data = edited(baseline, remove, [*dismissed, *accepted]).encode()
    notes = [f"{path} dismisses {plural(len(dismissed), 'pair')}."] if dismissed else []
    if accepted:
        notes.append(f"Retiring skills regroups their neighbours, so {path} accepts new pairs.")
    return Change(
        path if old else None, path, old, replace(old, data=data) if old else Blob(data)
    ), notes


def dismiss_groups(
    registry: Registry, groups: Iterable[Sequence[str]], reason: str
) -> BaselineEdit:
    """Dismiss every pair within each group, in place of any entry that it had."""
    if not reason.strip():
        remedy = 'Add --reason "how they differ".'
        raise SkillmergeError("A pair is dismissed only with a reason", remedy=remedy)
    baseline = load_baseline(registry)
    dismissals = [Dismissal(group, one_line(reason)) for group in groups]
    return _write(baseline, *_dismissing(baseline, dismissals))


def _newly_colliding(before: Registry, after: Registry) -> list[Listed]:
    baseline = load_baseline(after)
    collided = [_listed(baseline, "accepted", pair) for pair in find_clashes(before, None)[0]]
    known = baseline.pairs("accepted", "dismissed") | {*map(baseline.pair, collided)}
    return [_listed(baseline, "accepted", p) for p in find_clashes(after, None)[0].keys() - known]


def _dismissing(
    baseline: Baseline, dismissals: Iterable[Dismissal]
) -> tuple[set[Listed], list[Listed]]:
    """The entries to remove and to add. A pair that is dismissed for that reason already stays."""
    registry = baseline.registry
    reasons: dict[frozenset[str], str] = {}
    for dismissal in dismissals:
        members = dismissal.members
        if len(ids := {_entry(registry, member).id for member in members if members[1:]}) < 2:
            cause = f"'{','.join(dismissal.members)}' does not name two different {registry.kind}s"
            raise SkillmergeError(
                cause,
                remedy="Write them as A,B, or give a cluster's id as `detect` shows it today.",
            )
        reasons |= dict.fromkeys(map(frozenset, combinations(ids, 2)), dismissal.reason)
    for listed in baseline.listed:
        if listed.section == "dismissed" and reasons.get(baseline.pair(listed)) == listed.reason:
            del reasons[baseline.pair(listed)]
    replaced = {listed for listed in baseline.listed if baseline.pair(listed) in reasons}
    return replaced, [_listed(baseline, "dismissed", *item) for item in reasons.items()]


def _entry(registry: Registry, member: str) -> Entry:
    """A member that has been merged since stands for what it went into."""
    gone = member not in registry.by_name and member not in registry.by_id
    merged = registry.by_former_name.get(posixpath.basename(member)) if gone else None
    return merged or registry.find(member)


def _listed(baseline: Baseline, section: str, pair: Iterable[str], reason: str = "") -> Listed:
    one, other = sorted(map(baseline.key, pair))
    return Listed(section, 0, (one, other), reason)


def _write(baseline: Baseline, remove: Collection[Listed], add: list[Listed]) -> BaselineEdit:
    if remove or add or not baseline.text:
        save(baseline, edited(baseline, remove, add))
    added, removed = (tuple(sorted(entries, key=lambda e: e.keys)) for entries in (add, remove))
    return BaselineEdit(baseline.file, added, removed)
