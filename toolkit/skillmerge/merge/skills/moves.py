"""Where each file of a moving folder goes."""

import os
import posixpath
from collections.abc import Iterable, Iterator

from skillmerge.merge.skills.draft import Draft, Site
from skillmerge.registry.merged import INLINE_HEAD
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.renames import Rename


def folder_moves(tree: Tree, rename: Rename) -> dict[str, str]:
    """The new path of each file that git lists in the folder."""
    moves = {path: relocated(path, rename) for path in tree.under(rename.old_folder)}
    return moves | {rename.old_file: rename.new_file}


def relocated(path: str, rename: Rename) -> str:
    return posixpath.join(rename.new_folder, path[len(rename.old_folder) :].lstrip("/"))


def site_moves(tree: Tree, draft: Draft, site: Site) -> dict[str, str | None]:
    """The new path of every member's file; None for one that goes, or joins another's text."""
    moves: dict[str, str | None] = {}
    for index, rename in enumerate(site.renames):
        own: dict[str, str | None] = dict(folder_moves(tree, rename))
        if draft.spec.keep and index:
            own = {path: None for path in own if not tree.is_private(path)}
        elif rename.case and draft.inline:
            own[rename.old_file] = f"{rename.new_folder}/{INLINE_HEAD}"
        elif not rename.case and index:
            own[rename.old_file] = None
        moves |= own
    return moves


def site_carried(tree: Tree, draft: Draft, site: Site) -> dict[str, str]:
    """The new path of what git does not list. With `keep` it stays where it is."""
    return {
        path: path if draft.spec.keep else relocated(path, rename)
        for rename in site.renames
        for path in unlisted(tree, rename.old_folder)
    }


def unlisted(tree: Tree, folder: str) -> Iterator[str]:
    """The ignored files and folders below `folder`, and its empty folders."""
    with os.scandir(tree.root / folder) as entries:
        paths = sorted(posixpath.join(folder, entry.name) for entry in entries)
    for path in paths:
        if path not in tree.files:
            yield from unlisted(tree, path) if tree.under(path) else [path]


def clashes(tree: Tree, moves: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """The new paths that two files want, or that a file which stays already has."""
    pairs = list(moves)
    vacated = {old for old, _ in pairs}
    wanted: dict[str, str] = {}  # some file systems ignore letter case
    for old, new in pairs:
        if new is None:
            continue
        other = wanted.setdefault(new.casefold(), old)
        is_a_folder = tree.under(new) and not vacated.issuperset(tree.under(new))
        already_alike = other.casefold() == old.casefold()
        if not already_alike or is_a_folder or (new in tree.files and new not in vacated):
            yield new
