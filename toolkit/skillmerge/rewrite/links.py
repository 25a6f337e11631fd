"""Relative Markdown links that lead nowhere."""

import os
import posixpath
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from skillmerge.limits import MAX_NESTING
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.markup import MARKDOWN_SUFFIXES, Markup
from skillmerge.rewrite.moves import ancestors
from skillmerge.rewrite.scan import as_text


@dataclass(frozen=True, order=True)
class BrokenLink:
    path: str
    line: int
    destination: str  # as written, without its anchor
    target: str  # the path in the tree that is not there


def broken_links(tree: Tree, paths: Iterable[str]) -> tuple[BrokenLink, ...]:
    """The links in the Markdown files among `paths` that lead to nothing in the tree."""
    broken = []
    for path in sorted(set(paths)):
        is_markdown = path.lower().endswith(MARKDOWN_SUFFIXES) and path in tree.files
        if not (is_markdown and stat.S_ISREG(tree.mode(path))):
            continue
        markup = Markup(as_text(tree.read(path)))
        line, counted = 1, 0
        for link in markup.links():
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link.path))
            target = target.lstrip("/")
            if not (_leads_somewhere(tree, target) or markup.in_code(link.start)):
                line, counted = line + markup.text.count("\n", counted, link.start), link.start
                broken.append(BrokenLink(path, line, link.path, target))
    return tuple(broken)


def newly_broken_links(
    before: Tree, after: Tree, places: Mapping[str, str]
) -> tuple[BrokenLink, ...]:
    """The links that a change breaks. `places` maps each file to check to where its text goes.

    A file that is new, or made of several, is checked against all that maps to it.
    """
    found = broken_links(after, places.values())
    suspect = {link.path for link in found}
    known: dict[str, Counter[str]] = defaultdict(Counter)
    for link in broken_links(before, (old for old, new in places.items() if new in suspect)):
        known[places[link.path]][_last_part(link)] += 1
    new = []
    for link in found:
        known[link.path][_last_part(link)] -= 1
        if known[link.path][_last_part(link)] < 0:
            new.append(link)
    return tuple(new)


def _last_part(link: BrokenLink) -> str:
    """What stays of a broken link when the folders on its way are renamed."""
    return posixpath.basename(link.destination.rstrip("/")).replace("GUIDE.md", "SKILL.md")


def _leads_somewhere(tree: Tree, target: str) -> bool:
    for _ in range(MAX_NESTING):
        file = next((path for path in ancestors(target) if path in tree.files), None)
        if file is None:
            return target == "." or tree.exists(target)
        mode = tree.mode(file)
        if not stat.S_ISLNK(mode):
            return file == target or stat.S_ISDIR(mode)  # a submodule's files are not listed
        behind = posixpath.join(posixpath.dirname(file), os.fsdecode(tree.blob(file).data))
        target = posixpath.normpath(behind + target[len(file) :])
        if target.startswith(("/", "../")):
            return (tree.root / target).exists()
    return False
