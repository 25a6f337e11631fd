"""Bringing the baseline up to date, and dismissing pairs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from skillmerge.changes import Change
from skillmerge.check.baseline_text import edited, save
from skillmerge.check.collisions import find_clashes, stale_entries
from skillmerge.check.findings import Place
from skillmerge.errors import SkillmergeError
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.registry.baseline import Baseline, Listed, load_baseline
from skillmerge.text import one_line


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


def accept_tipped(before: Registry, after: Registry) -> Change | None:
    """The baseline's part in a change set that retires skills with `keep`.

    Their text goes, so their neighbours regroup, and pairs that nobody touched can tip over.
    """
    baseline = load_baseline(after)
    path = after.tree_path(Place.of_file(after, baseline.file).path)
    if path not in before.tree.files or (old := before.tree.blob(path)).is_link:
        return None
    collided = [_listed(baseline, "accepted", pair) for pair in find_clashes(before, None)[0]]
    known = baseline.pairs("accepted", "dismissed") | {*map(baseline.pair, collided)}
    tipped = [_listed(baseline, "accepted", p) for p in find_clashes(after, None)[0].keys() - known]
    if not tipped:
        return None
    return Change(path, path, old, replace(old, data=edited(baseline, (), tipped).encode()))


def dismiss_groups(
    registry: Registry, groups: Iterable[Sequence[str]], reason: str
) -> BaselineEdit:
    """Dismiss every pair within each group, in place of any entry that it had."""
    if not reason.strip():
        remedy = 'Add --reason "how they differ".'
        raise SkillmergeError("A pair is dismissed only with a reason", remedy=remedy)
    pairs: set[frozenset[str]] = set()
    for group in groups:
        if len(ids := {registry.find(member).id for member in group}) < 2:
            cause = f"'{','.join(group)}' does not name two different {registry.kind}s"
            raise SkillmergeError(cause, remedy="Write them as A,B.")
        pairs.update(map(frozenset, combinations(ids, 2)))
    baseline = load_baseline(registry)
    replaced = {listed for listed in baseline.listed if baseline.pair(listed) in pairs}
    added = [_listed(baseline, "dismissed", pair, one_line(reason)) for pair in pairs]
    return _write(baseline, replaced, added)


def _listed(baseline: Baseline, section: str, pair: Iterable[str], reason: str = "") -> Listed:
    one, other = sorted(map(baseline.key, pair))
    return Listed(section, 0, (one, other), reason)


def _write(baseline: Baseline, remove: Collection[Listed], add: list[Listed]) -> BaselineEdit:
    if remove or add or not baseline.text:
        save(baseline, edited(baseline, remove, add))
    added, removed = (tuple(sorted(entries, key=lambda e: e.keys)) for entries in (add, remove))
    return BaselineEdit(baseline.file, added, removed)
