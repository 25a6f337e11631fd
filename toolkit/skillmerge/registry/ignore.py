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
        def rules_over(folder: str) -> "list[tuple[str, GitIgnoreSpec]]":
            """Each `.gitignore` that reaches into `folder`, with its own folder, nearest first."""
            data = read(posixpath.join(folder, ".gitignore")).removeprefix(b"\xef\xbb\xbf")
            lines = (data if folder else outer + b"\n" + data).decode(errors="replace").splitlines()
            rules = [line for line in lines if line.strip() and not line.startswith("#")]
            own = [(folder, ignore_spec("\n".join(rules)))] if rules else []
            return own + rules_over(folder.rpartition("/")[0]) if folder else own

        self._rules_over = rules_over
        self._always = always
        self._hides_folder = cache(lambda folder: self.hides(folder, is_folder=True))

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        """Whether a rule names `path` itself. The nearest `.gitignore` decides."""
        parent, _, name = path.rpartition("/")
        for folder, spec in self._rules_over(parent):
            below = path[len(folder) :].lstrip("/") + "/" * is_folder
            if (verdict := spec.check_file(below).include) is not None:
                return verdict or name in self._always
        return name in self._always

    def hides(self, path: str, is_folder: bool = False) -> bool:
        """Whether `path` or a folder above it is ignored."""
        above = posixpath.dirname(path)
        return bool(above and self._hides_folder(above)) or self.ignores(path, is_folder)
