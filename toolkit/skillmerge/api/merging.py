"""Reviewing, applying and taking back merges."""

import os
from collections.abc import Sequence
from dataclasses import replace

from skillmerge.api.registry import RegistryLike, load
from skillmerge.api.selection import Selection, select
from skillmerge.changes import Undone, commit
from skillmerge.changes import undo as undo_last
from skillmerge.errors import RefusedError, SkillmergeError
from skillmerge.merge.planner import build, for_review
from skillmerge.merge.proposal import BlockedError, Outcome
from skillmerge.model import Progress
from skillmerge.registry import Registry, read_registry
from skillmerge.registry.baseline import Dismissal
from skillmerge.registry.load import registry_folder
from skillmerge.registry.tree import locate
from skillmerge.text import some

__all__ = [
    "BlockedError",
    "Outcome",
    "RefusedError",
    "SkillmergeError",
    "Undone",
    "after",
    "apply",
    "diff",
    "split",
    "undo",
]


def diff(
    registry: RegistryLike = ".",
    selection: Selection | None = None,
    *,
    run: Sequence[str] = (),
    progress: Progress | None = None,
) -> Outcome:
    """The verified change set for `selection`, by default all. Nothing is written.

    Under `all`, blocked merges are left out and listed in `refused`. One that was asked for
    in any other way raises `BlockedError`. Each shell command of `run` runs in a scratch copy of
    the merged tree: what it changes joins the patch, and its failure raises `RefusedError`.
    """
    registry, selection = load(registry), selection or Selection(all=True)
    selected = select(registry, selection, progress)
    outcome = build(registry, selected.proposals, simulated=selection.ignore_blockers)
    if outcome.refused and not selection.all:
        raise BlockedError(outcome.refused)
    if not selection.ignore_blockers:
        outcome = _with_baseline(registry, outcome, selected.dismissals)
    if run and outcome.changes:
        from skillmerge.merge.run import run_commands

        commands = [run] if isinstance(run, str) else run
        outcome = for_review(registry, run_commands(registry, outcome, commands))
    return replace(outcome, notes=(*selected.notes, *outcome.notes))


def after(registry: RegistryLike, outcome: Outcome) -> Registry:
    """The registry as `outcome` would leave it, without writing anything."""
    registry = load(registry)
    return read_registry(replace(registry, tree=registry.tree.overlaid(outcome.changes.after)))


def apply(
    registry: RegistryLike,
    selection: Selection,
    *,
    expect: str | None = None,
    run: Sequence[str] = (),
    progress: Progress | None = None,
) -> Outcome:
    """Carry out exactly what `diff` gives, whole or not at all. `expect` is its hash."""
    if selection.ignore_blockers:
        remedy = "Lift a blocker with --allow."
        raise SkillmergeError("Blockers can be ignored only in a simulation", remedy=remedy)
    registry = load(registry)
    outcome = diff(registry, selection, run=run, progress=progress)
    applied_before = outcome.notes and not outcome.changes
    if expect is not None and expect.strip().lower() != outcome.hash and not applied_before:
        raise RefusedError(
            f"The patch is now {outcome.hash}, not {expect}, so nothing was changed",
            path=registry.source,
            remedy="Review it again with `skillmerge diff`.",
        )
    names = [proposal.name for proposal in outcome.merged]
    _commit(registry, outcome, f"merge into {some(names)}" if names else "change to the baseline")
    return outcome


def split(registry: RegistryLike, name: str, *, dry_run: bool = False) -> Outcome:
    """Turn a merged skill back into its members, with the edits made since."""
    from skillmerge.merge.skills.split import build_split

    registry = load(registry)
    outcome = for_review(registry, build_split(registry, registry.find(name)))
    if not dry_run:
        _commit(registry, outcome, f"split of {name}")
    return outcome


def undo(registry: RegistryLike = ".") -> Undone:
    """Take back the last apply or split, byte for byte, unless its files have changed since."""
    folder = (
        registry.folder if isinstance(registry, Registry) else registry_folder(os.fspath(registry))
    )
    return undo_last(*locate(folder))


def _with_baseline(
    registry: Registry, outcome: Outcome, dismissals: Sequence[Dismissal]
) -> Outcome:
    retires = any(proposal.spec.keep for proposal in outcome.merged)
    if not (retires or dismissals):
        return outcome
    from skillmerge.check.accepting import baseline_change

    change, notes = baseline_change(
        registry, after(registry, outcome) if retires else None, dismissals
    )
    if not change:
        return outcome
    changes = replace(outcome.changes, changes=(*outcome.changes.changes, change))
    return for_review(registry, replace(outcome, changes=changes, notes=(*outcome.notes, *notes)))


def _commit(registry: Registry, outcome: Outcome, label: str) -> None:
    commit(registry.tree.root, registry.tree.git_dir, outcome.changes, label)
