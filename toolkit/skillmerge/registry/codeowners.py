"""Reading CODEOWNERS, as GitHub and GitLab do, and resolving a file's owners."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.paths import ancestors
from skillmerge.registry.tree import Tree
from skillmerge.text import decode

_LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\s*\^?\[([^\]]+)\](?:\[\d+\])?(?:\s+(.*))?")
_RULE = re.compile(r"\s*(?!#)((?:\\.|\S)+)(.*)")
_LITERAL = re.compile(r"\\.|\[")  # CODEOWNERS has no ranges

_Glob = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Rule:
    line: int  # an index into `CodeOwners.lines`
    section: str  # GitLab's, in lower case; "" before any
    pattern: str
    owners: tuple[str, ...]
    excludes: bool  # GitLab's `!pattern`


@dataclass(frozen=True)
class CodeOwners:
    path: str = ""  # in the tree; "" when there is no such file
    base: str = ""  # the folder that its patterns start from, with a final slash
    text: str = ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.splitlines(keepends=True)

    @cached_property
    def headers(self) -> dict[int, re.Match[str]]:
        """GitLab's section headers by line, each with its name and its default owners."""
        matches = enumerate(_SECTION.fullmatch(line.strip()) for line in self.lines)
        return {number: header for number, header in matches if header}

    @property
    def is_gitlab(self) -> bool:
        return bool(self.headers) or self.path.endswith(".gitlab/CODEOWNERS")

    @cached_property
    def rules(self) -> list[Rule]:
        rules = []
        section, gitlab = "", self.is_gitlab
        defaults: tuple[str, ...] = ()
        for number, line in enumerate(self.lines):
            if header := self.headers.get(number):
                section, defaults = header[1].lower(), _handles(header[2] or "", gitlab)
            elif (rule := _RULE.match(line)) and (gitlab or not rule[1].startswith("!")):
                owners = _handles(rule[2], gitlab) or defaults
                pattern = rule[1].removeprefix("!")
                if gitlab and not pattern.startswith("/"):
                    pattern = f"**/{pattern}"
                rules.append(Rule(number, section, pattern, owners, rule[1].startswith("!")))
        return rules

    @cached_property
    def _index(self) -> dict[str, list[tuple[_Glob | None, Rule]]]:
        """Rules by the fixed folders that they start with, so that a look-up tries few."""
        index: dict[str, list[tuple[_Glob | None, Rule]]] = defaultdict(list)
        for rule in self.rules:
            anchored = "/" in rule.pattern.rstrip("/")
            literal = re.sub(r"\\(.)", r"\1", rule.pattern.strip("/"))
            if anchored and not re.search(r"[*?]", literal):
                index[literal].append((None, rule))
            else:
                fixed = posixpath.dirname(re.split(r"[*?]", literal)[0]) if anchored else ""
                index[fixed].append((_glob(rule.pattern, anchored), rule))
        return dict(index)

    def deciding(self, path: str) -> dict[str, Rule]:
        """The rule that decides a file's owners, in each section that has one."""
        if not path.startswith(self.base):
            return {}
        path = path[len(self.base) :]
        parts = path.split("/")
        matching = [
            rule
            for folder in ancestors(path)
            for matches, rule in self._index.get(folder, ())
            if matches is None or matches(parts)
        ]
        matching.sort(key=lambda rule: (rule.excludes, rule.line))
        return {rule.section: rule for rule in matching}

    def by_section(self, path: str) -> dict[str, tuple[str, ...]]:
        return {
            section: rule.owners
            for section, rule in self.deciding(path).items()
            if rule.owners and not rule.excludes
        }

    def of(self, path: str) -> tuple[str, ...]:
        """Everyone who owns a file of the tree."""
        return tuple(dict.fromkeys(o for owners in self.by_section(path).values() for o in owners))


def read_codeowners(tree: Tree, prefix: str = "") -> CodeOwners:
    """The repo's CODEOWNERS or, if it has none, one in the registry's own folder."""
    for base in dict.fromkeys(("", f"{prefix}/".lstrip("/"))):
        for path in (base + location for location in _LOCATIONS):
            if path in tree.files:
                return CodeOwners(path, base, decode(tree.read(path, MAX_SETTINGS_BYTES), path))
    return CodeOwners()


def _handles(text: str, gitlab: bool) -> tuple[str, ...]:
    # GitLab has no inline comments: it reads the handles in one as owners.
    named = text if gitlab else text.partition("#")[0]
    return tuple(word for word in named.split() if "@" in word)


def _glob(pattern: str, anchored: bool) -> _Glob:
    """Matched folder by folder, since one regular expression could backtrack without end."""
    segments = [
        _LITERAL.sub(lambda found: glob.escape(found[0][-1]), segment)
        for segment in (*(() if anchored else ["**"]), *filter(None, pattern.split("/")))
    ]

    def matches(parts: Sequence[str]) -> bool:
        ends = [0]  # how many parts the segments so far can cover
        for segment in segments:
            if segment == "**":
                ends = list(range(ends[0], len(parts) + 1))
            elif not (ends := [n + 1 for n in ends if _fits(parts, n, segment)]):
                return False
        if pattern.endswith(("/", "/**")):
            return ends[0] < len(parts)
        return not pattern.endswith("/*") or ends[-1] == len(parts)  # `docs/*` does not recurse

    return matches


def _fits(parts: Sequence[str], index: int, segment: str) -> bool:
    return index < len(parts) and fnmatchcase(parts[index], segment)
