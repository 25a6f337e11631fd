"""Spelling a path from another folder, so that a split gives back the text from before."""

import posixpath
import re

from skillmerge.paths import is_within, shared_length


def join(base: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(base, path))
    return "" if joined == "." else joined


def respelled(path: str, base: str, new_base: str, target: str, new: str) -> str:
    """`new` from `new_base`, in the style in which `target` was written from `base`.

    `path` is empty where a variable stands alone for `base`.
    """
    if join(new_base, path.lstrip("/")) == new:
        return path
    opening = re.match(r"/?(\./)?", path)[0]  # type: ignore[index]
    core = path[len(opening) :].rstrip("/")
    spelled = _relative(new, new_base)
    if core and core != _relative(target, base):  # it climbs higher than it must: keep that turn
        climb = re.match(r"(\.\./)*", core)[0]  # type: ignore[index]
        turn = join(base, climb)
        if is_within(new, turn) and is_within(new_base, turn) and new_base != turn:
            spelled = f"{_relative(turn, new_base)}/{_relative(new, turn)}"
    ending = "/" * path.endswith("/")
    if spelled == "." and (opening or not path):
        return opening if ending else opening.rstrip("/")
    return (opening or "/" * (not path)) + spelled + ending


def _relative(path: str, base: str) -> str:
    parts, start = ([part for part in p.split("/") if part] for p in (path, base))
    shared = shared_length(parts, start)
    return "/".join([".."] * (len(start) - shared) + parts[shared:]) or "."
