"""Markdown: its frontmatter, its links, and the paths and names in its prose."""

import re
from urllib.parse import quote

from skillmerge.errors import SkillmergeError
from skillmerge.registry.frontmatter import parse_frontmatter, split_document
from skillmerge.rewrite.anchors import CASE_ANCHOR
from skillmerge.rewrite.cues import Setting
from skillmerge.rewrite.markup import Link, Markup
from skillmerge.rewrite.paths import Written, follow
from skillmerge.rewrite.plain_text import list_unfollowed, name_of, rewrite_paths, section_anchor
from skillmerge.rewrite.prose import rename_in_prose, rewrite_names
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.source import Source, Span
from skillmerge.rewrite.values import rewrite_values
from skillmerge.rewrite.yaml_file import read_frontmatter_entry

MAX_DESCRIPTION = 1024

_TOP_KEY = re.compile(r"""(?<=[\r\n])["']?(\w[\w .-]*)["']?:""")
_BRANCH_HEAD = re.compile(r"^- \[?\*{0,2}[a-z0-9-]+\*{0,2}(?:\]\([^)\n]*\))? \(was .*?\):", re.M)
_CASE_MARK = re.compile(r"^(?:<!-- (?:end )?case: |## Case: ).*", re.MULTILINE)
_FREE_TEXT = ("description", "when_to_use")


def rewrite_markdown(source: Source, has_frontmatter: bool = True) -> None:
    document = split_document(source.text) if has_frontmatter else None
    head = len(document.head) if document else 0
    entries = _entries(source.text, head, document.yaml) if document else []
    if document and "merged-cases" in document.yaml:
        for mark in (*_BRANCH_HEAD.finditer(source.text), *_CASE_MARK.finditer(source.text)):
            source.settle(*mark.span())
    for key, (start, end) in entries:
        if key == "name":
            source.settle(start, end)
        elif key not in _FREE_TEXT and source.open_hits(start, end):
            for node in read_frontmatter_entry(source.text[start:end], start) or ():
                rewrite_values(source, node)
    markup = Markup(source.text)
    for link in markup.links():
        rename = _rewrite_link(source, markup, link)
        if rename and not source.moves.restoring:
            _rewrite_link_text(source, link, rename)
    rewrite_paths(source)
    for key, span in entries:
        rewrite_names(source, Setting(is_description=key in _FREE_TEXT), *span)
    rewrite_names(source, Setting(markup))
    if document and any(edit[0] < head for edit in source.edits):
        _check_frontmatter(source, document.yaml, head, entries)


def keep_links_working(source: Source) -> None:
    """For a record, such as a changelog: its words stay, and a link that works follows its file."""
    markup = Markup(source.text)
    for link in markup.links():
        if source.moves.existed(link.target(source.folder)) and not markup.in_code(link.start):
            _rewrite_link(source, markup, link)


def _entries(text: str, head: int, yaml: str) -> list[tuple[str, Span]]:
    """Each top-level key with its lines. They are read apart, so one bad line spoils no other."""
    start = text.rfind(yaml, 0, head)
    keys = list(_TOP_KEY.finditer(text, start, start + len(yaml)))
    ends = [*(key.start() for key in keys[1:]), start + len(yaml)]
    return [(key[1].lower(), (key.start(), end)) for key, end in zip(keys, ends, strict=False)]


def _check_frontmatter(
    source: Source, yaml: str, head: int, entries: list[tuple[str, Span]]
) -> None:
    edited = split_document(source.result(0, head))
    before, after = _read(yaml), _read(edited.yaml) if edited else None
    if before and (not after or after[1] > before[1] or after[0].keys() != before[0].keys()):
        source.withdraw(0, head - 1, "the frontmatter would no longer be valid")
    elif after and not (source.is_main or source.moves.restoring):  # no client lists a guide
        for key, (start, end) in entries:
            if key == "description" and len(str(after[0].get(key)).strip()) > MAX_DESCRIPTION:
                reason = f"the description would pass {MAX_DESCRIPTION:,} characters"
                source.withdraw(start, end - 1, reason)


def _read(yaml: str) -> tuple[dict[str, object], bool] | None:
    try:
        return parse_frontmatter(yaml)
    except (SkillmergeError, UnicodeError):
        return None


def _rewrite_link(source: Source, markup: Markup, link: Link) -> Rename | None:
    """Returns the rename of the skill that the link points into."""
    is_named = bool(source.open_hits(link.start, link.end))
    has_variable = re.search(r"[${<]", link.path)  # it is then read as any other path
    if has_variable or not (source.is_open(link.start) and (source.home or is_named)):
        return None
    followed = follow(source, Written(link.path, exact=True, anchor=link.suffix[1:]))
    if followed is None:
        source.leave(link.start, link.end, "part of another path or name")
        return None
    if not followed.paths:
        list_unfollowed(source, link.start, link.end, followed.reason)
    elif followed.paths[0] == link.path and not followed.to_section:
        source.settle(link.start, link.end)
    elif is_named or not markup.in_code(link.start):
        new = followed.paths[0]
        is_encoded = source.text[link.start : link.end] != link.path
        if is_encoded or (" " in new and source.text[link.start - 1] != "<"):
            new = quote(new)
        anchor = "" if link.suffix else section_anchor(source, followed)
        loses_anchor = source.moves.restoring and bool(CASE_ANCHOR.fullmatch(link.suffix))
        end = link.end + len(link.suffix) * (followed.to_section and loses_anchor)
        source.edit(link.start, end, new + anchor, name_of(source, followed))
    return followed.rename


def _rewrite_link_text(source: Source, link: Link, rename: Rename) -> None:
    before = source.around(link.start, link.start)[0]
    if text := re.search(r"\[[`*]*/?([^][`*]+)[`*]*\]\(<?$", before):
        start = link.start - len(before) + text.start(1)
        for hit in source.open_hits(start, start + 1):
            if hit.end == start + len(text[1]) and hit.name in rename.old_names:
                rename_in_prose(source, hit, rename)
