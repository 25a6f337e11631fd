"""Relative Markdown links that lead nowhere."""

import os
import posixpath
import stat
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from skillmerge.limits import MAX_NESTING
from skillmerge.paths import ancestors
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.markup import MARKDOWN_SUFFIXES, Markup
from skillmerge.rewrite.scan import as_text


@dataclass(frozen=True, order=True)
class BrokenLink:
    path: str
    line: int
    destination: str  # as written, without its anchor
    target: str  # the path in the tree that is not there


def newly_broken_links(
    before: Tree, after: Tree, places: Mapping[str, str]
) -> tuple[BrokenLink, ...]:
    """The links that a change breaks. `places` maps each file to check to where its text goes."""
    sources = defaultdict(list)
    for old, new in places.items():
        sources[new].append(old)
    return tuple(
        link
        for new, olds in sorted(sources.items())
        if _added(before, olds, after, new, in_code_too=True)  # telling code apart is the slow part
        for link in _added(before, olds, after, new, in_code_too=False)
    )


def _added(
    before: Tree, olds: list[str], after: Tree, new: str, in_code_too: bool
) -> list[BrokenLink]:
    found = _dead_ends(after, new, in_code_too)
    earlier = [link for old in olds if found for link in _dead_ends(before, old, in_code_too)]
    known = Counter(map(_last_part, earlier))
    # Of links that end alike, those with an unchanged target are the ones that were broken.
    old_targets = {link.target for link in earlier}
    added = []
    for link in sorted(found, key=lambda link: link.target not in old_targets):
        known[_last_part(link)] -= 1
        if known[_last_part(link)] < 0:
            added.append(link)
    return added


def _dead_ends(tree: Tree, path: str, in_code_too: bool = False) -> list[BrokenLink]:
    is_markdown = path.lower().endswith(MARKDOWN_SUFFIXES) and path in tree.files
    if not (is_markdown and stat.S_ISREG(tree.mode(path))):
        return []
    markup = Markup(as_text(tree.read(path)))
    broken = []
    line, counted = 1, 0
    for link in markup.links():
        target = link.target(posixpath.dirname(path))
        if not _leads_somewhere(tree, target) and (in_code_too or not markup.in_code(link.start)):
            line, counted = line + markup.text.count("\n", counted, link.start), link.start
            broken.append(BrokenLink(path, line, link.path, target))
    return broken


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
