"""One pass over a repo, for all renames at once."""

import posixpath
import re
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.model import Blob
from skillmerge.registry.merged import find_section
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.exempt import LOG, REQUESTS, is_not_read, record_reason, sealed_reason
from skillmerge.rewrite.files import PLACE_IN_CODE, rewrite_file, rewrite_symlink
from skillmerge.rewrite.globs import Globs
from skillmerge.rewrite.markdown_file import keep_links_working
from skillmerge.rewrite.markup import MARKDOWN_SUFFIXES
from skillmerge.rewrite.moves import Moves, is_inline
from skillmerge.rewrite.plain_text import own_path_marks
from skillmerge.rewrite.renames import Mention, Reference, Rename, Renames, Rewritten, Unparsable
from skillmerge.rewrite.scan import Hit, NameScanner, as_bytes, as_text, searchable
from skillmerge.rewrite.source import Source
from skillmerge.rewrite.syntax import names_at_risk, syntax_error, syntax_of

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|evals?|evaluations?|benchmarks?)/")


def rewrite_references(
    tree: Tree, renames: Renames, only: Collection[str] | None = None
) -> Rewritten:
    """Every edit that the renames call for, in the whole tree or `only` in some of its files.

    Members' files are edited for their new place.
    """
    return _Pass(Moves(tree, renames)).run(only).rewritten()


def restore_references(tree: Tree, renames: Renames) -> Rewritten:
    """The inverse, for a split: each rename takes a case's folder back to a skill's own.

    For an inline case `old_file` is the merged SKILL.md, whose sections are edited in place.
    """
    return _Pass(Moves(tree, renames, restoring=True)).run().rewritten()


def find_references(tree: Tree, renames: Renames) -> tuple[Reference, ...]:
    """The places that still need an edit, for merges that the tree already shows."""
    return tuple(sorted(_Pass(Moves(tree, renames), lists_mentions=False).run().references))


@dataclass
class _Pass:
    moves: Moves
    lists_mentions: bool = True
    edited: dict[str, Blob] = field(default_factory=dict)
    mentions: set[Mention] = field(default_factory=set)
    references: set[Reference] = field(default_factory=set)
    unparsable: list[Unparsable] = field(default_factory=list)
    core: set[str] = field(default_factory=set)

    def run(self, only: Collection[str] | None = None) -> "_Pass":
        moves = self.moves
        if not moves.by_folder:
            return self
        self.scanner = NameScanner(
            moves.roots_by_name, () if self.lists_mentions else moves.taken()
        )
        self.globs = Globs(moves)
        homes = {
            path: rename
            for folder, rename in sorted(moves.by_folder.items())
            if rename not in moves.done
            for path in moves.tree.under(folder)
        }
        merged = {moves.skill_files.get(root): root for root in moves.by_root if moves.restoring}
        paths = moves.tree.paths if only is None else sorted(only)
        for path in paths:
            home = homes.get(path)
            if path in merged:
                self._restore_sections(path, moves.by_root[merged[path]])
            elif not (home and moves.is_retired(home)):
                self._visit(path, home)
        if self.lists_mentions:
            self._list_test_folders(path for path in paths if path not in homes)
        return self

    def rewritten(self) -> Rewritten:
        return Rewritten(
            edited=self.edited,
            mentions=tuple(sorted(self.mentions, key=attrgetter("path", "line", "name", "reason"))),
            referrers=tuple({mention.path for mention in self.mentions}),
            unparsable=tuple(self.unparsable),
            core=frozenset(self.core),
        )

    def _visit(self, path: str, home: Rename | None) -> None:
        try:
            blob = self.moves.tree.blob(path)
        except SkillmergeError as error:
            if not stat.S_ISDIR(self.moves.tree.mode(path)):  # a submodule is another repo's
                self.mentions.add(Mention(path, 1, "", f"not searched: {error.cause}"))
            return
        data = searchable(path, blob.data)
        hits = self.scanner.hits(data)
        if self.lists_mentions and not is_not_read(path, data):
            self.mentions.update(self.globs.missing(path, data))
        if not (hits or home) or is_not_read(path, data):
            return
        source = Source(self.moves, path, as_text(data), hits, home)
        if blob.is_link:
            rewrite_symlink(source)
        elif self.moves.tree.is_private(path):
            source.leave(0, len(source.text), "in an untracked file that may hold secrets")
        elif hits or source.is_main or _may_depend_on_place(source):
            self._rewrite(source, blob.data)
        self._collect(source)
        if source.edits:
            self.edited[path] = replace(blob, data=as_bytes(source.result()))

    def _rewrite(self, source: Source, data: bytes) -> None:
        path, whole = source.path, (0, len(source.text))
        tree, syntax = self.moves.tree, syntax_of(path)
        sealed = "" if source.home else sealed_reason(tree, path)
        if reason := sealed or record_reason(tree, path, data, self.moves.registry):
            if not sealed and path.lower().endswith(MARKDOWN_SUFFIXES):
                keep_links_working(source)
            source.leave(*whole, reason)
            if reason in (REQUESTS, LOG):
                source.summarise()
            return
        error = syntax_error(syntax, data) if syntax else ""
        if error and (names := names_at_risk(path, source.text, self._members(source))):
            self.unparsable.append(Unparsable(path, names, error))
        elif len(data) > MAX_REFERRER_BYTES or searchable(path, data) != data:
            source.leave(*whole, "in a file that is too large, or not UTF-8")
        else:
            rewrite_file(source, None if error else syntax)
        if source.edits and syntax and not error:
            self._parse_again(source)

    def _members(self, source: Source) -> list[Hit]:
        return [hit for hit in source.hits if self.moves.meant(hit.name, source.path) != []]

    def _parse_again(self, source: Source) -> None:
        syntax = syntax_of(source.path)
        if syntax and (error := syntax_error(syntax, as_bytes(source.result()))):
            names = tuple(sorted({edit[3] for edit in source.edits}))
            self.unparsable.append(Unparsable(source.path, names, f"Once rewritten: {error}"))
            source.edits.clear()

    def _collect(self, source: Source, lines_before: int = 0) -> None:
        if self.lists_mentions:
            self.mentions |= source.mentions(lines_before)
        self.references |= source.references()
        self.core |= source.core

    def _restore_sections(self, path: str, renames: list[Rename]) -> None:
        blob = self.moves.tree.blob(path)
        text = original = as_text(blob.data)
        for rename in filter(is_inline, renames):
            if span := find_section(text, posixpath.basename(rename.old_folder)):
                section = text[slice(*span)]
                hits = self.scanner.hits(as_bytes(section))
                source = Source(self.moves, path, section, hits, rename)
                rewrite_file(source, None, is_section=True)
                self._collect(source, text.count("\n", 0, span[0]))
                text = text[: span[0]] + source.result() + text[span[1] :]
        if text != original:
            self.edited[path] = replace(blob, data=as_bytes(text))

    def _list_test_folders(self, paths: Iterable[str]) -> None:
        """Evals that are kept apart from their skill, and tied to it by their folder's name."""
        listed = set()
        for path in paths:
            if found := _TEST_FOLDER.search(path):
                parts = path[found.end() :].split("/")[:-1]
                for name in filter(self.moves.roots_by_name.__contains__, parts):
                    folder = path.partition(f"/{name}/")[0], name
                    if folder not in listed and self.moves.meant(name, path, parts[:-1]) != []:
                        listed.add(folder)
                        reason = "its folder is named after the skill, and stays"
                        self.mentions.add(Mention(path, 1, name, reason))


def _may_depend_on_place(source: Source) -> bool:
    return bool(own_path_marks(source.text) or PLACE_IN_CODE.search(source.text))
