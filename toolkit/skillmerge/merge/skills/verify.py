"""Checking a change set against the tree that it would leave, before anything is written."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from skillmerge.changes import ChangeSet
from skillmerge.errors import SkillmergeError
from skillmerge.merge.proposal import Blocker
from skillmerge.merge.skills.draft import Draft, Site
from skillmerge.merge.skills.ignored import ignore_blockers
from skillmerge.merge.skills.keys import ALLOWED_TOOLS, BEHAVIOUR, allowed_tools, canonical, meaning
from skillmerge.merge.skills.moves import site_carried, site_moves
from skillmerge.merge.skills.owners import differing_sections, owners_wanted
from skillmerge.model import Skill
from skillmerge.paths import ancestors
from skillmerge.registry import Registry
from skillmerge.registry.codeowners import CodeOwners, read_codeowners
from skillmerge.registry.ignore import IgnoreRules
from skillmerge.registry.merged import with_cases
from skillmerge.registry.skill_file import parse_skill
from skillmerge.registry.tree import Tree
from skillmerge.rewrite import newly_broken_links
from skillmerge.rewrite.renames import Rewritten

_REPORT = "Nothing was written. Leave this merge out, and report the fault."


class Verifier:
    def __init__(
        self, registry: Registry, drafts: Sequence[Draft], changes: ChangeSet, rewritten: Rewritten
    ) -> None:
        self._registry = registry
        self._before = registry.tree
        self._drafts = drafts
        self._changes = changes
        self._rewritten = rewritten

    @cached_property
    def _after(self) -> Tree:
        return self._before.overlaid(self._changes.after)

    @cached_property
    def _owners(self) -> CodeOwners:
        return read_codeowners(self._after, self._registry.prefix)

    @cached_property
    def _ignore_rules(self) -> IgnoreRules:
        return self._after.ignore_rules()

    def faults(self, draft: Draft) -> Iterator[Blocker]:
        for site in draft.sites:
            moves = site_moves(self._before, draft, site)
            carried = site_carried(self._before, draft, site)
            yield from ignore_blockers(self._before, self._ignore_rules, moves, carried)
            yield from self._lost_files(site, moves)
            yield from self._misread(draft, site)
            sources = {new: [old] for old, new in moves.items() if new}
            sources[site.skill_file] = [rename.old_file for rename in site.renames]
            yield from owner_faults(self._registry.codeowners, self._owners, sources)
            yield from self._link_faults(site)

    def _lost_files(self, site: Site, moves: Mapping[str, str | None]) -> Iterator[Blocker]:
        texts = {rename.old_file for rename in site.renames}
        for old, new in moves.items():
            if new and old not in texts and new != old:
                meant = self._rewritten.edited.get(old) or self._changes.before[old]
                if self._changes.after.get(new) != meant:
                    yield Blocker("verification", f"{old} would not arrive at {new}.", _REPORT)

    def _misread(self, draft: Draft, site: Site) -> Iterator[Blocker]:
        try:
            merged = with_cases(_read(self._after, site.skill_file), self._after, site.folder)
            fault = next(self._differences(draft, site, merged), "")
        except SkillmergeError as error:
            fault = error.cause
        if fault:
            yield Blocker("verification", f"{site.skill_file} would be misread: {fault}.", _REPORT)

    def _differences(self, draft: Draft, site: Site, merged: Skill) -> Iterator[str]:
        if merged.name != draft.spec.name:
            yield "its name differs"
        if merged.description != draft.spec.description and not draft.spec.keep:
            yield "its description differs"
        cases = {case.name: case.member for case in merged.cases}
        if list(cases) != [case.name for case in draft.cases] or not all(cases.values()):
            yield "a case is missing"
        for member, rename in zip(draft.members, site.renames, strict=True):
            if rename.case:
                edit = self._rewritten.edited.get(rename.old_file)
                data = (
                    edit.data if edit and not edit.is_link else self._before.read(rename.old_file)
                )
                meant, found = parse_skill(data, member.path, member.name)[0], cases[rename.case]
                if not found or (found.body, found.frontmatter) != (meant.body, meant.frontmatter):
                    yield f"the text of {member.name} is not whole in its case"
            for key in (key for key in member.frontmatter if canonical(key) in BEHAVIOUR):
                if meaning(merged.frontmatter, key) != meaning(member.frontmatter, key):
                    yield f"{key} differs"
        granted = meaning(merged.frontmatter, ALLOWED_TOOLS)
        if granted != sorted(allowed_tools(draft.members)) and not draft.spec.keep:
            yield f"{ALLOWED_TOOLS} differs"

    def _link_faults(self, site: Site) -> Iterator[Blocker]:
        for folder in dict.fromkeys((site.folder, *(r.old_folder for r in site.renames))):
            for path, link in self._newly_broken.get(folder, ())[:1]:
                cause = f"The link to {link} in {path} would lead nowhere."
                yield Blocker("broken-link", cause, "Change or remove that link first.")

    @cached_property
    def _newly_broken(self) -> dict[str, list[tuple[str, str]]]:
        """Each link that the change breaks, under every folder above its file or its target."""
        places = {mention.path: mention.path for mention in self._rewritten.mentions}
        places |= {
            c.old_path: c.new_path for c in self._changes.changes if c.old_path and c.new_path
        }
        for draft in self._drafts:
            for rename in (rename for site in draft.sites for rename in site.renames):
                places[rename.old_file] = rename.new_file
        by_folder = defaultdict(list)
        for link in newly_broken_links(self._before, self._after, places):
            for folder in {*ancestors(link.path), *ancestors(link.target)}:
                by_folder[folder].append((link.path, link.destination))
        return dict(by_folder)


def owner_faults(
    before: CodeOwners, after: CodeOwners, sources: Mapping[str, Sequence[str]]
) -> Iterator[Blocker]:
    """`sources` gives, for each new file, the old files whose owners it must have."""
    for new, olds in sources.items():
        if differing_sections(after.by_section(new), owners_wanted(before, olds)):
            cause = f"No rule that can be added to {before.path} gives {new} its former owners."
            yield Blocker("owners", cause, "Narrow the exclusion that covers it.")
            return


def _read(tree: Tree, path: str) -> Skill:
    return parse_skill(tree.read(path), path, posixpath.basename(posixpath.dirname(path)))[0]
