"""Git's own word on a change set: the same is ignored, and every file has the same attributes."""

import operator
import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from skillmerge.changes import ChangeSet
from skillmerge.merge.blockers import Blocker, BlockerCode
from skillmerge.merge.skills.guards.relocation import Relocation
from skillmerge.paths import ancestors
from skillmerge.registry.git import join_paths, run_git, split_paths
from skillmerge.registry.tree import Tree, read_rules


def git_faults(
    tree: Tree, relocations: Sequence[Relocation], changes: ChangeSet
) -> list[list[Blocker]]:
    """Git is asked in a scratch folder that holds the rule files as they would be."""
    if not tree.git_dir:
        return [[] for _ in relocations]
    moved = [{o: n for o, n in r.moves.items() if n} for r in relocations]
    hidden = [
        dict(p for move in r.carried.items() for p in _ignored(tree, *move)) for r in relocations
    ]
    new = {path for moves in (*moved, *hidden) for path in moves.values()}
    new |= {path for relocation in relocations for path in relocation.written}
    had = _attributes(tree.root, (), {old for moves in moved for old in moves})
    with TemporaryDirectory() as name:
        scratch, place = Path(name), (f"--git-dir={tree.git_dir}", f"--work-tree={name}")
        _write_rule_files(tree, changes, new, scratch)
        for folder in (n for moves in hidden for o, n in moves.items() if _is_folder(tree, o)):
            (scratch / folder).mkdir(parents=True, exist_ok=True)
        asked = join_paths(f"./{path}" for path in new)  # or one may be read as pathspec magic
        output = run_git(
            scratch, *place, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked
        )
        ignored = {path[2:] for path in split_paths(output)}
        has = _attributes(scratch, place, new)

    def faults(
        relocation: Relocation, moves: dict[str, str], kept: dict[str, str]
    ) -> list[Blocker]:
        lost = sorted(relocation.written & ignored - tree.index.modes.keys())
        exposed = [old for old, new in kept.items() if new not in ignored]
        # After a split, a member may gain what any skill has.
        holds = operator.le if relocation.is_split else operator.eq
        changed = [
            old for old, new in moves.items() if not holds(had[old].items(), has[new].items())
        ]
        found = [
            *(
                (BlockerCode.IGNORED_FILE, f"Git would ignore {p}, so a commit would lose it.")
                for p in lost
            ),
            *(
                (BlockerCode.IGNORED_FILE, f"Git ignores {p}, and would not at its new path.")
                for p in exposed
            ),
            *((BlockerCode.ATTRIBUTES, f"Git would give {p} other attributes.") for p in changed),
        ]
        remedy = relocation.remedy("Write its rule so that it covers both paths.")
        return [Blocker(code, cause, remedy) for code, cause in found[:1]]

    return list(map(faults, relocations, moved, hidden))


def _ignored(tree: Tree, old: str, new: str) -> Iterator[tuple[str, str]]:
    """What is ignored at or below a path that git does not list. It may be an empty folder."""
    if not _is_folder(tree, old) or tree.ignores(old, is_folder=True):
        yield old, new
    else:
        for name in sorted(os.listdir(tree.root / old)):
            yield from _ignored(tree, f"{old}/{name}", f"{new}/{name}")


def _is_folder(tree: Tree, path: str) -> bool:
    return (tree.root / path).is_dir() and not (tree.root / path).is_symlink()


def _write_rule_files(tree: Tree, changes: ChangeSet, paths: Collection[str], into: Path) -> None:
    came_from = {new: old for old, new in changes.carried}
    for folder in {up for path in paths for up in ancestors(posixpath.dirname(path))}:
        (into / folder).mkdir(parents=True, exist_ok=True)
        for file in (posixpath.join(folder, name) for name in (".gitignore", ".gitattributes")):
            if file in changes.after:
                blob = changes.after[file]
                data = blob.data if blob else b""
            else:
                up = next((up for up in ancestors(file) if up in came_from), "")
                data = read_rules(tree.root / (came_from[up] + file[len(up) :] if up else file))
            if data or file in tree.index.modes:  # git would fall back on the one in its index
                (into / file).write_bytes(data)


def _attributes(
    folder: Path, place: Sequence[str], paths: Collection[str]
) -> dict[str, dict[str, str]]:
    asked = join_paths(paths)
    words = split_paths(run_git(folder, *place, "check-attr", "-az", "--stdin", stdin=asked))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path, name, value in zip(words[::3], words[1::3], words[2::3], strict=True):
        found[path][name] = value
    return found
