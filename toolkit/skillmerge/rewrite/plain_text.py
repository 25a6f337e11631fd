"""Paths in text of any kind: prose, shell, ignore rules, and the strings of other formats."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cache

from skillmerge.paths import is_within
from skillmerge.rewrite.anchors import CASE_ANCHOR
from skillmerge.rewrite.paths import CLIMBS_OUT, Followed, Written, follow
from skillmerge.rewrite.scan import touches_slash, whole_names
from skillmerge.rewrite.source import Source, Span

URL = "in a URL"

_OWN_PATH_MARKS = ("../", "..\\", "/SKILL.md", "/GUIDE.md")
_SKILL_DIR = re.compile(r"\$(?:\{CLAUDE_SKILL_DIR\}|CLAUDE_SKILL_DIR\b)")
_LONGEST_PATH = 290  # within the reach of `Source.around`
_SEPARATORS = ("\\/", "/", "\\\\", "\\")
_VARIABLE = re.compile(r"""(?:\$?\{+[^{}]*\}+|<[^<>]*>|\$\w+|%\w+%|\)|(?<=/)\*)\\?["']?$""")
_IN_URL = re.compile(r"(?:://|\bwww\.|\b\w\.(?:com|org|io|dev|net|ai|sh)[/:])[^\s\"'`()<>\]]*$")
_URL_START = re.compile(r"[\w.-]+\.(?:com|org|io|dev|net|ai)/")
_TAKES_A_SKILL = re.compile(r"\b(?:cp|ln|rsync|zip|validate|skills? (?:add|install))\s[^;&|`]*$")
_ANY_PROJECT_HAS = re.compile(
    r"(?i)readme|licen[cs]e|changelog|agents\.md|claude\.md|package|requirements|pyproject"
    r"|makefile|dockerfile|\.|skill\.md"
)


@dataclass(frozen=True)
class Token:
    start: int
    end: int
    separator: str
    written: Written

    def spell(self, path: str) -> str:
        return path.replace("/", self.separator)


def rewrite_paths(source: Source) -> None:
    """Settle every path that names a skill that moves, or that a moved file holds."""
    for start, end in _path_marks(source):
        if not source.is_open(start):
            continue
        token = token_at(source, start, end)
        if token and all(map(source.is_open, range(token.start, token.end))):
            _rewrite(source, token)


def own_path_marks(text: str) -> list[Span]:
    """Where a moved file may hold a path that depends on its place."""
    marks = [found.span() for found in _SKILL_DIR.finditer(text)]
    for mark in _OWN_PATH_MARKS:
        start = text.find(mark)
        while start >= 0:
            first = start + mark.startswith("/")
            marks.append((first, first + len(mark) - 1))
            start = text.find(mark, start + 1)
    return marks


def _path_marks(source: Source) -> list[Span]:
    marks = [(hit.start, hit.end) for hit in source.open_hits()]
    if home := source.home:
        marks += own_path_marks(source.text)
        if source.leaves_its_files:
            below = len(source.folder) + 1
            files = source.moves.tree.under(source.folder)
            names = {path[below:].split("/")[0] for path in files}
            for name in names if source.moves.restoring else names - {home.old_file[below:]}:
                marks += [(at, at + len(name)) for at in whole_names(source.text, name)]
    return sorted(marks)


@cache
def _run_of(separator: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{re.escape(separator)}|[A-Za-z0-9_\u00c0-\u024f.~-])*")


def token_at(source: Source, start: int, end: int) -> Token | None:
    """The whole path around a stretch of text."""
    text = source.text
    if skill_dir := _SKILL_DIR.match(text, start):
        start = end = skill_dir.end()
    elif not (source.leaves_its_files or touches_slash(text, start, end)):
        return None
    before, after = source.around(start, end)
    beside = [s for s in _SEPARATORS if before.endswith(s)] + [
        s for s in _SEPARATORS if after.startswith(s) and not after.startswith(("\\n", '\\"'))
    ]
    separator = beside[0] if beside else "/"
    head = "" if skill_dir else _matched(_run_of(separator[::-1]), before[::-1])[::-1]
    outside = before[: len(before) - len(head)]
    if outside.endswith("$"):
        head = re.sub(r"^\w*", "", head)
    elif outside.endswith("\\") and head.startswith(("n", "t")):
        head = head[1:]  # the letter of an escape
    head = head.lstrip("-")
    tail = _matched(_run_of(separator), after)
    tail = re.sub(r"\.{3,}.*|(?<![./\\])\.{1,2}$|(?<=[/\\])\.$", "", tail)
    path = (head + text[start:end] + tail).replace(separator, "/")
    if len(path) > _LONGEST_PATH:
        return None
    variable = _VARIABLE.search(before[: len(before) - len(head)][-80:])
    leading = variable[0] if variable and path[:1] in "/" else ""
    if not ("/" in path or leading or source.leaves_its_files):
        return None
    written = Written(path, leading, as_skill=bool(_TAKES_A_SKILL.search(before)))
    return Token(start - len(head), end + len(tail), separator, written)


def _matched(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def _rewrite(source: Source, token: Token) -> None:
    before, after = source.around(token.start, token.end)
    written, end = token.written, token.end
    if _IN_URL.search(before + written.path[:2]) or _URL_START.match(written.path):
        source.leave(token.start, token.end, URL)
        return
    if source.path.endswith((".gitignore", ".gitattributes")):
        written = replace(written, exact=not before.strip("!\ufeff"))
    if source.moves.restoring and (anchor := re.match(r"#([\w-]+)", after)):
        written = replace(written, anchor=anchor[1])
        end += anchor.end() if CASE_ANCHOR.match(after) else 0
    if _may_be_the_users(source, written):
        return
    if source.is_code and _climbs_out(source, written):
        list_unfollowed(source, token.start, token.end, CLIMBS_OUT)
    elif written.variable or written.path.strip("./"):
        followed = follow(source, written)
        # A path that fills a code span can carry the case, as a link does.
        anchored = before.endswith("`") and after.startswith("`")
        if followed and followed.paths:
            new = token.spell(followed.paths[0]) + anchored * section_anchor(source, followed)
            source.edit(token.start, end, new, name_of(source, followed))
        elif followed:
            list_unfollowed(source, token.start, token.end, followed.reason)


def _may_be_the_users(source: Source, written: Written) -> bool:
    """Whether a bare word in an inline case may be something other than its bundled file."""
    path, home = written.path, source.home
    if written.variable or not (home and source.leaves_its_files):
        return False
    if source.moves.restoring:
        return "/" not in path.rstrip("/") and not written.anchor.startswith("case-")
    return "/" not in path and ("." not in path or bool(_ANY_PROJECT_HAS.match(path)))


def _climbs_out(source: Source, written: Written) -> bool:
    """Whether a path in a member's script leaves its folder, or did before an earlier merge."""
    if ".." not in written.path.split("/"):
        return False
    home = source.home
    if home is None:
        return source.moves.skill_above(source.path) in source.moves.by_new_root
    target = posixpath.normpath(posixpath.join(source.folder, written.path.lstrip("/")))
    return not is_within(target, home.old_folder)


def section_anchor(source: Source, followed: Followed) -> str:
    rename = followed.rename
    if rename and followed.to_section and not source.moves.restoring and rename != source.home:
        return f"#case-{rename.case}"
    return ""


def name_of(source: Source, followed: Followed) -> str:
    rename = followed.rename or source.home
    return rename.old_names[0] if rename else ""


def list_unfollowed(source: Source, start: int, end: int, reason: str) -> None:
    if source.home and not source.open_hits(start, end):
        source.note(start, source.home.old_names[0], reason)
    source.leave(start, end, reason)
