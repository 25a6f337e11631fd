"""Moves that would expose a file that git ignores, or hide one that it lists."""

import os
from collections.abc import Iterator, Mapping

from skillmerge.merge.proposal import Blocker
from skillmerge.registry.ignore import IgnoreRules
from skillmerge.registry.tree import Tree


def ignore_blockers(
    tree: Tree, after: IgnoreRules, moves: Mapping[str, str | None], carried: Mapping[str, str]
) -> Iterator[Blocker]:
    """`after` holds the rules as the change would leave them. Only paths are ever named."""
    for old, new in carried.items():
        if exposed := next(_exposed(tree, after, old, new), None):
            yield Blocker(
                "ignored-file",
                f"Git ignores {exposed}, and its rule would no longer cover the file.",
                "Ignore it in the skill's own .gitignore or by its name alone, or move it away.",
            )
    hidden = [new for old, new in moves.items() if new and new != old and after.hides(new)]
    if hidden:
        yield Blocker(
            "ignored-file",
            f"Git would ignore {hidden[0]}, so a commit would lose it.",
            "Choose another name for the skill or the case, or narrow the rule in .gitignore.",
        )


def rules_after(tree: Tree, moves: Mapping[str, str | None]) -> IgnoreRules:
    """The ignore rules once the `.gitignore` files among `moves` have moved."""
    own = {old: new for old, new in moves.items() if old.endswith("/.gitignore")}
    moved = {new: tree.blob(old) for old, new in own.items() if new}
    return tree.ignore_rules({**dict.fromkeys(own), **moved})


def _exposed(tree: Tree, after: IgnoreRules, old: str, new: str) -> Iterator[str]:
    path = tree.root / old
    is_folder = path.is_dir() and not path.is_symlink()
    if after.hides(new, is_folder):
        return
    if not is_folder:
        yield old
        return
    for name in sorted(os.listdir(path)):
        yield from _exposed(tree, after, f"{old}/{name}", f"{new}/{name}")
