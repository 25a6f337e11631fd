"""Following one written path: what it points at now, and how to spell that afterwards."""

import os
import posixpath
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace

from skillmerge.paths import ancestors, is_within, shared_length
from skillmerge.registry.discover import is_skill_file
from skillmerge.rewrite.anchors import anchors_of
from skillmerge.rewrite.moves import is_inline
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.source import SAME_NAME, Source
from skillmerge.rewrite.spelling import join, respelled

CLIMBS_OUT = "a path that climbs out of a folder that moves"
WHICH_CASE = "names the merged skill, and no one case of it"

_TEMPLATE = re.compile(r"(?i)template|/assets/|/examples?/")
_SKILL_FOLDER = re.compile(r"(?i)skill[ _-]?(dir|root|path|folder|home)|base_?dir|this[ _-]skill")


@dataclass(frozen=True)
class Written:
    path: str  # with forward slashes; after a variable it starts with one
    variable: str = ""  # what stands before it, such as `${ROOT}`
    exact: bool = False  # surely a path from the file's own folder, as a link is
    as_skill: bool = False  # stands for a whole skill, not for its files
    is_symlink: bool = False  # so it starts from the file's folder, even if it leads nowhere
    anchor: str = ""  # without its `#`; it can tell which inline case is meant


@dataclass(frozen=True)
class Followed:
    """The new spellings, several where a split expands a list's entry, or why there is none."""

    paths: tuple[str, ...] = ()
    rename: Rename | None = None  # of the skill that it points into
    reason: str = ""
    to_section: bool = False  # it points at an inline case


def follow(source: Source, written: Written) -> Followed | None:
    """None when the text is no path that this change concerns."""
    path, home = written.path, source.home
    if written.variable:
        if home and _is_skill_folder(source, written):
            old_root = source.moves.old_root(home)
            target = join(old_root, path.lstrip("/"))
            if "CLAUDE_SKILL_DIR" in written.variable or source.moves.existed(target):
                return _from_base(source, written, old_root, home.new_root, target)
        return _by_name(source, written)
    if written.is_symlink:
        return _from_symlink(source, written)
    for base in _bases(source, written):
        target = join(base, path.lstrip("/"))
        if _is_found(source, written, base, target):
            return _from_base(source, written, base, _new_base(source, base), target)
    if followed := _by_name(source, written):
        return followed
    target = join(source.folder, path)
    if home and not path.startswith("/") and not is_within(target, home.old_folder):
        # A link to nothing keeps its aim, unless it is written for the user's own project.
        is_template = _TEMPLATE.search(source.path, len(home.old_folder))
        meant = (written.exact or is_skill_file(path)) and not is_template
        outside = source.moves.root_above(target) is None
        if outside and (meant or os.path.lexists(source.moves.tree.root / target)):
            return _from_base(source, written, source.folder, source.new_folder, target)
        if outside and join(source.new_folder, path) != target:
            return Followed(reason=CLIMBS_OUT)
    return None


def _from_symlink(source: Source, written: Written) -> Followed | None:
    if not written.path.startswith("/"):
        target = join(source.folder, written.path)
        return _from_base(source, written, source.folder, source.new_folder, target)
    root = source.moves.tree.root.as_posix()
    if not is_within(written.path, root):
        return None
    inside = replace(written, path=written.path[len(root) :])
    followed = _from_base(source, inside, "", "", join("", inside.path[1:]))
    return replace(followed, paths=tuple(root + path for path in followed.paths))


def _is_skill_folder(source: Source, written: Written) -> bool:
    if "CLAUDE_SKILL_DIR" in written.variable:
        return not source.is_code or written.path.count("..") == 0
    assigned = written.variable.strip("${}<>\"'") + "=" in source.text
    return source.leaves_its_files and not assigned and bool(_SKILL_FOLDER.search(written.variable))


def _bases(source: Source, written: Written) -> Iterator[str]:
    """The folders that the path may start from, nearest first."""
    climbs = written.path.removeprefix("./").startswith("..")
    skill = source.home.old_folder if source.home else source.moves.skill_above(source.folder)
    yield source.folder
    for folder in list(ancestors(source.folder))[1:]:
        if not climbs or (skill is not None and is_within(folder, skill)):
            yield folder


def _is_found(source: Source, written: Written, base: str, target: str) -> bool:
    moves = source.moves
    parts = written.path.strip("/").split("/")
    starts_with_name = parts[0] in moves.roots_by_name
    if starts_with_name and len(parts) == 1 and not (written.exact or written.as_skill):
        return False
    root = moves.root_above(target)
    if root is None:
        is_mirror = parts[-1] in moves.roots_by_name and stat.S_ISLNK(moves.tree.mode(target))
        return moves.tree.exists(target) and not is_mirror
    is_sure = written.exact or ".." in parts
    if moves.restoring and is_sure and moves.holder(target) not in (None, source.home):
        return True
    # A file that is made at run time moves with the folder that the path spells out.
    spells_root = posixpath.basename(root) in parts and (written.exact or not starts_with_name)
    enters_root = not is_within(base, root) or f"../{posixpath.basename(root)}/" in written.path
    return moves.existed(target) or (spells_root and enters_root)


def _new_base(source: Source, base: str) -> str:
    if base == source.folder:
        return source.new_folder
    home = source.home
    return source.moves.moved(base, home) if home and is_within(base, home.old_folder) else base


def _destinations(
    source: Source, written: Written, target: str
) -> list[tuple[str, Rename | None]] | str:
    """Where `target` will be, or the reason why that cannot be said."""
    moves = source.moves
    root = moves.root_above(target)
    if root is None:
        return [(target, None)]
    renames = moves.by_root[root]
    is_file = target == moves.skill_files.get(root, renames[0].old_file)
    if moves.restoring and (target == root or is_file):
        named = [r for r in renames if written.anchor and written.anchor in anchors_of(moves, r)]
        own = [r for r in renames if r == source.home]
        chosen = (named if len(named) == 1 else own) or (renames if written.as_skill else [])
        return [(r.new_file if is_file else r.new_root, r) for r in chosen] or WHICH_CASE
    rename = moves.holder(target)
    if rename is None:
        home = source.home  # each member gets a copy of what lies beside the cases
        if home and home in renames and moves.tree.exists(target):
            return [(home.new_folder + target[len(root) :], home)]
        return WHICH_CASE
    new = moves.moved(target, rename)
    if rename in moves.done and moves.tree.exists(root):
        is_stale = moves.tree.exists(new) and not moves.tree.exists(target)
        return [(new, rename)] if is_stale else [(target, None)]
    if moves.is_retired(rename) and not moves.tree.exists(new):
        return "the skill that is kept has no such file"
    is_fellow = source.is_fellow(rename) and rename != source.home
    if written.as_skill and (target == root or is_file) and not is_fellow:
        new = f"{rename.new_root}/SKILL.md" if is_file else rename.new_root
    return [(new, rename)]


def _followed(written: Written, paths: list[str], new: str, rename: Rename | None) -> Followed:
    to_file = bool(rename and is_inline(rename) and new == rename.new_file)
    return Followed(tuple(paths), rename, to_section=to_file and not written.as_skill)


def _from_base(source: Source, written: Written, base: str, new_base: str, target: str) -> Followed:
    destinations = _destinations(source, written, target)
    if isinstance(destinations, str):
        return Followed(reason=destinations)
    paths = [respelled(written.path, base, new_base, target, new) for new, _ in destinations]
    return _followed(written, paths, *destinations[0])


def _by_name(source: Source, written: Written) -> Followed | None:
    """Follow a path whose start is unknown, such as `~/.claude/skills/NAME/run.sh`."""
    moves = source.moves
    parts = written.path.split("/")
    for index, name in enumerate(parts):
        if name not in moves.roots_by_name:
            continue
        before, rest = parts[:index], "/".join(parts[index + 1 :])
        renames = moves.meant(name, source.path, before)
        if renames is None and "skills" in before:
            return Followed(reason=SAME_NAME)
        root = moves.old_root(renames[0]) if renames else ""
        target = join(root, rest)
        if posixpath.basename(root) != name or not is_within(target, root):
            continue
        shared = shared_length(reversed(before), root.split("/")[-2::-1])
        file_exists = target != root and moves.existed(target)
        if not (before or is_within(source.path, moves.registry)):
            continue
        if source.is_test and not (written.variable and moves.existed(target)):
            continue
        if not _leads_to_skills(written, before, shared, file_exists):
            continue
        destinations = _destinations(source, written, target)
        if isinstance(destinations, str):
            return Followed(reason=destinations)
        paths = []
        for new, rename in destinations:
            new_root = (rename.new_root if rename else root).split("/")
            kept = min(shared, len(new_root) - 1)
            tail = new.split("/")[len(new_root) - 1 - kept :]
            paths.append("/".join(before[: index - kept] + tail) + "/" * (parts[-1] == ""))
        return _followed(written, paths, *destinations[0])
    return None


def _leads_to_skills(written: Written, before: list[str], shared: int, file_exists: bool) -> bool:
    """Whether the folders before a skill's name can be where skills are kept or installed."""
    if shared or before[-1:] == ["skills"]:
        unknown = before[: -max(shared, 1)]
        is_install = any(not part or part[0] in ".~" for part in unknown)
        return file_exists or is_install or not unknown
    if before == [""] and written.variable:
        return file_exists or "skills" in written.variable.lower()
    return file_exists and (not before or before[-2:] == ["path", "to"])
