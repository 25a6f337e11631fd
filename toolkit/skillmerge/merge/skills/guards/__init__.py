"""What a path stood for still holds after a merge or a split, or the change is refused."""

from collections.abc import Sequence

from skillmerge.changes import ChangeSet
from skillmerge.merge.proposal import Blocker
from skillmerge.merge.skills import owners
from skillmerge.merge.skills.edits import Edits
from skillmerge.merge.skills.guards.relocation import Relocation
from skillmerge.merge.skills.ignored import ignore_blockers
from skillmerge.registry import Registry

__all__ = ["Guards", "Relocation"]


class Guards:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def blockers(self, relocation: Relocation) -> list[Blocker]:
        return []

    def carry_over(self, relocations: Sequence[Relocation], edits: Edits) -> None:
        joined = owners.Relocation()
        for r in relocations:
            joined.paths.update({**r.folders, **r.renamed})
            joined.folders.update({new: [old] for old, new in r.folders.items() if new})
            joined.folders.update({new: list(old) for new, old in r.roots.items()})
            joined.files.update({new: [old] for old, new in r.moves.items() if new})
            joined.files.update({new: list(old) for new, old in r.created.items()})
        edits.keep_owners(self._registry.codeowners, joined)

    def faults(self, relocations: Sequence[Relocation], changes: ChangeSet) -> list[list[Blocker]]:
        tree = self._registry.tree
        rules = tree.overlaid(changes.after).ignore_rules()
        return [list(ignore_blockers(tree, rules, r.moves, r.carried)) for r in relocations]
