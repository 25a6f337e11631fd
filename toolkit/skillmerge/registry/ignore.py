"""What git would ignore, worked out from the rules, for paths that may not exist yet."""

import posixpath
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# With no repo there may be no rules, and these are still nobody's skills.
IGNORED_OUTSIDE_GIT = frozenset(
    {".git", ".skillmerge", "node_modules", "site-packages", "__pycache__"}
)


@lru_cache(maxsize=256)
def ignore_spec(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in text.splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        except ValueError:
            continue  # git passes over a pattern that it cannot read
    return GitIgnoreSpec(patterns, backend="simple")


class IgnoreRules:
    def __init__(
        self,
        read: Callable[[str], bytes],
        outer: bytes = b"",
        always: frozenset[str] = frozenset(),
    ) -> None:
        """`read` gives a `.gitignore`, or nothing; `outer` has the rules from outside the tree."""

        @cache
        def spec_in(folder: str) -> "GitIgnoreSpec | None":
            data = read(posixpath.join(folder, ".gitignore")).removeprefix(b"\xef\xbb\xbf")
            lines = (data if folder else outer + b"\n" + data).decode(errors="replace").splitlines()
            rules = [line for line in lines if line.strip() and not line.startswith("#")]
            return ignore_spec("\n".join(rules)) if rules else None

        self._spec_in = spec_in
        self._always = always
        self._hides_folder = cache(lambda folder: self.hides(folder, is_folder=True))

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        """Whether a rule names `path` itself. The nearest `.gitignore` decides."""
        folder, name = posixpath.split(path)
        if name in self._always:
            return True
        while True:
            if spec := self._spec_in(folder):
                below = path[len(folder) :].lstrip("/") + "/" * is_folder
                if (verdict := spec.check_file(below).include) is not None:
                    return verdict
            if not folder:
                return False
            folder = posixpath.dirname(folder)

    def hides(self, path: str, is_folder: bool = False) -> bool:
        """Whether `path` or a folder above it is ignored."""
        above = posixpath.dirname(path)
        return bool(above and self._hides_folder(above)) or self.ignores(path, is_folder)
