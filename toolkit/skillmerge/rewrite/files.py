"""Rewriting one file, by its format."""

import posixpath
import re

from skillmerge.rewrite.cues import Setting
from skillmerge.rewrite.json_file import read_json, read_toml
from skillmerge.rewrite.markdown_file import rewrite_markdown
from skillmerge.rewrite.markup import MARKDOWN_SUFFIXES
from skillmerge.rewrite.nodes import Node
from skillmerge.rewrite.paths import CLIMBS_OUT, Written, follow
from skillmerge.rewrite.plain_text import name_of, rewrite_paths
from skillmerge.rewrite.prose import rewrite_names
from skillmerge.rewrite.source import Source
from skillmerge.rewrite.syntax import Syntax
from skillmerge.rewrite.values import rewrite_values
from skillmerge.rewrite.yaml_file import read_yaml

PLACE_IN_CODE = re.compile(r"__file__|__dirname|import\.meta|SKILL\.md")

_PERMISSION_RULE = re.compile(r"Skill\([^()\n]*\)")
_PROSE_SUFFIXES = (".txt", ".rst", ".adoc", ".html")
_STRING_EDGE = re.compile(r"""["'/,]""")
_STEP_UP = re.compile(r"""\.parent\b|dirname\(|["']\.\.["']|\.parents\[(\d+)\]""")


def rewrite_file(source: Source, syntax: Syntax | None, is_section: bool = False) -> None:
    """`syntax` is None for a file that is read as text."""
    path = source.path.lower()
    for rule in _PERMISSION_RULE.finditer(source.text):
        source.leave(*rule.span(), "a permission rule, which would apply to every case")
    if path.endswith(MARKDOWN_SUFFIXES):
        rewrite_markdown(source, has_frontmatter=not is_section)
        return
    is_data = syntax in ("json", "yaml") or path.endswith(".toml")
    is_prose = path.endswith(_PROSE_SUFFIXES)
    source.is_code = not (is_data or is_prose)
    if source.open_hits():
        for node in _read_values(source, syntax):
            rewrite_values(source, node)
    rewrite_paths(source)
    if syntax or is_data or is_prose:
        rewrite_names(source, Setting())
    if source.is_code:
        _list_own_place(source)
        _list_joined_skill_files(source)
    source.leave(0, len(source.text), "in code")


def _read_values(source: Source, syntax: Syntax | None) -> list[Node]:
    if syntax == "python" and any(_STRING_EDGE.match(source.text, h.end) for h in source.hits):
        from skillmerge.rewrite.python_file import read_python

        return read_python(source)
    if syntax == "yaml":
        text = source.text.removeprefix("\ufeff")
        return read_yaml(text, len(source.text) - len(text))
    if syntax == "json":
        return read_json(source.text)
    return read_toml(source.text) if source.path.lower().endswith(".toml") else []


def _list_own_place(source: Source) -> None:
    """List the lines where a member's code finds other files by counting folders from its own."""
    home = source.home
    if home is None:
        return
    depth = source.path.count("/", len(home.old_folder))
    for found in PLACE_IN_CODE.finditer(source.text):
        before, after = source.around(*found.span())
        if found[0] == "SKILL.md":
            if re.search(r"""["']$""", before) and re.match(r"""["']""", after):
                source.note(
                    found.start(), home.old_names[0], "may read its own SKILL.md, which moves"
                )
            continue
        steps = sum(int(step[1] or 0) + 1 for step in _STEP_UP.finditer(before + after))
        if steps + (found[0] == "__dirname") > depth:
            source.note(found.start(), home.old_names[0], CLIMBS_OUT)


def _list_joined_skill_files(source: Source) -> None:
    """Code that now has a case's folder in hand will not find a SKILL.md in it."""
    moves = source.moves
    for _, _, new, name in source.edits:
        last = re.split(r"""[/"']""", new.rstrip("/"))[-1]
        if any(rename.case == last for rename in moves.meant(name, source.path) or ()):
            for found in re.finditer(r"SKILL\.md", source.text):
                if source.is_open(found.start()):
                    source.note(found.start(), name, "may look for SKILL.md in a case's folder")
            return


def rewrite_symlink(source: Source) -> None:
    """A link named like its target mirrors a skill; any other wants the files."""
    target = source.text
    is_mirror = posixpath.basename(source.path) == posixpath.basename(target.rstrip("/"))
    followed = follow(source, Written(target, exact=True, as_skill=is_mirror, is_symlink=True))
    if followed and len(followed.paths) == 1:
        source.edit(0, len(target), followed.paths[0], name_of(source, followed))
    source.leave(0, len(target), (followed and followed.reason) or "a symlink's target")
