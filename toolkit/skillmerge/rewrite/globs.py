"""Patterns such as `skills/*/scripts`, which name no skill and yet miss a case's files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from skillmerge.rewrite.moves import Moves
from skillmerge.rewrite.renames import Mention

_GLOB = re.compile(rb"(?<![\w.-])([\w.-]+)/\*/([\w.*-]+)")


class Globs:
    def __init__(self, moves: Moves) -> None:
        # By the name of their parent folder: what members hold at their top, with one who does.
        self._held: dict[str, dict[str, str]] = defaultdict(dict)
        for folder, rename in moves.by_folder.items():
            parent = posixpath.basename(posixpath.dirname(folder))
            for path in moves.tree.under(folder) if rename.case else ():
                if path != rename.old_file:
                    top = path[len(folder) + 1 :].partition("/")[0]
                    self._held[parent].setdefault(top, rename.old_names[0])

    def missing(self, path: str, data: bytes) -> Iterator[Mention]:
        """The patterns in a file that reach a member's files now, and will not a level deeper."""
        for found in _GLOB.finditer(data) if b"/*/" in data else ():
            parent, pattern = found[1].decode(), found[2].decode().rstrip(".")
            held = self._held.get(parent, {}) if pattern.strip("*") else {}
            if name := next((held[top] for top in held if fnmatchcase(top, pattern)), ""):
                line = data.count(b"\n", 0, found.start()) + 1
                yield Mention(
                    path, line, name, "a pattern that will miss its files, a level deeper"
                )
