"""A merge of skills with every choice made: its name, its cases, its layout and its folders."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from skillmerge.merge.description import Member, case_condition, merged_description
from skillmerge.merge.naming import case_names, numbered, tokens
from skillmerge.merge.proposal import Layout, MergeSpec
from skillmerge.merge.skills.mirrors import Mirrors, find_mirrors
from skillmerge.merge.skills.placeholders import expanded_placeholder
from skillmerge.merge.skills.placing import choose_folder, choose_name
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.model import Case, Skill
from skillmerge.registry.merged import GUIDE, former_id
from skillmerge.rewrite.renames import Rename
from skillmerge.text import one_line, words

_FOREIGN_WORDS_OF_AN_EDIT = 3


@dataclass(frozen=True)
class Site:
    """One place that gets the merged skill: the registry's own, or a mirror of it."""

    folder: str
    skill_file: str
    renames: tuple[Rename, ...]  # one a member, in the members' order


@dataclass(frozen=True)
class Draft:
    spec: MergeSpec
    members: tuple[Skill, ...]  # the kept one or those merged before come first
    cases: tuple[Case, ...]
    sites: tuple[Site, ...]  # the registry's own first
    mirrors: Mirrors
    layout: Layout  # the spec's, or the one chosen where it has none
    core: tuple[str, ...] = ()  # the cases that are in the core tier; known once it is built

    @property
    def inline(self) -> bool:
        return self.layout is Layout.INLINE

    @property
    def former_names(self) -> list[str]:
        """Those that the skill answers for, spelled so that a list with commas can hold them."""
        names = [name for member in self.members for name in (*member.former_names, member.name)]
        if all(case.former_name != self.spec.name for case in self.cases):
            names = [name for name in names if name != self.spec.name]
        return list(dict.fromkeys(name.replace(",", "") for name in names))

    def case_of(self, member: Skill) -> Case | None:
        """The case that a member becomes; None if it has cases already, or with `keep`."""
        return next((case for case in self.cases if case.member is member), None)


def make_draft(around: Surroundings, spec: MergeSpec, taken: Collection[str]) -> Draft:
    """`taken` holds the names that other merges of the same run have claimed."""
    registry = around.registry
    chosen = [skill for id in spec.members if isinstance(skill := registry.by_id[id], Skill)]
    chosen = [around.outside.with_mirrors(skill) for skill in chosen]
    members = sorted(chosen, key=lambda m: (m.id != spec.keep, not m.cases, m.name != spec.name))
    name = spec.name or choose_name(around, members, spec, taken)
    folders = [registry.tree_path(member.id) for member in members]
    folder = choose_folder(members, folders, name, spec)
    cases = () if spec.keep else _cases(around, members, spec, folder)
    spec = replace(
        spec,
        name=name,
        cases={c.member.id: c.name for c in cases if c.member and c.member.id in spec.members},
        description=one_line(spec.description)
        or (members[0].description if spec.keep else _description(members, cases)),
    )
    layout = spec.layout or _layout(members)
    mirrors = find_mirrors(registry, members, folder)
    places = [(folder, folders), *mirrors.copies]
    return Draft(
        spec=spec,
        members=tuple(members),
        cases=cases,
        sites=tuple(_site(spec, layout, members, *place) for place in places),
        mirrors=mirrors,
        layout=layout,
    )


def _layout(members: Sequence[Skill]) -> Layout:
    if members[0].cases:
        return Layout.INLINE if members[0].inline else Layout.GUIDES
    return Layout.INLINE if any(map(expanded_placeholder, members)) else Layout.GUIDES


def _cases(
    around: Surroundings, members: Sequence[Skill], spec: MergeSpec, folder: str
) -> tuple[Case, ...]:
    def relative(path: str) -> str:
        return posixpath.relpath(f"/{around.registry.tree_path(path)}", f"/{folder}/..")

    old = [
        replace(case, former_folder=relative(former_id(member.id, case)))
        for member in members
        for case in member.cases
    ]
    joining = [member for member in members if not member.cases]
    names = [case.former_name for case in old] + [member.name for member in joining]
    if len(set(names)) < len(names):
        names = [case.former_folder for case in old] + [member.id for member in joining]
    used = {case.name for case in old} | set(spec.cases.values())
    new = []
    for member, name in zip(joining, case_names(names)[len(old) :], strict=True):
        if around.ignores(f"{folder}/{name}/{GUIDE}"):  # as it may `build` or `env`
            name = "-".join(tokens(member.name)) or name
        name = spec.cases.get(member.id) or numbered(name, lambda name: name not in used)
        used.add(name)
        new.append(
            Case(
                name=name,
                former_name=member.name,
                former_folder=relative(member.id),
                former_file=posixpath.basename(member.path),
                member=member,
            )
        )
    fellows = [_described(case) for case in (*old, *new)]
    return (*old, *(replace(c, when=case_condition(_described(c), fellows)) for c in new))


def _described(case: Case) -> Member:
    return Member(case.name, case.former_name, case.member.listing if case.member else case.when)


def _description(members: Sequence[Skill], cases: Sequence[Case]) -> str:
    """Built from the cases, except that a merged member's own rewording is kept."""
    described = [_described(case) for case in cases]
    known = set(words(" ".join(f"{d.case} {d.name} {d.description}" for d in described)))
    for member in members:
        if member.cases and len(set(words(member.listing)) - known) >= _FOREIGN_WORDS_OF_AN_EDIT:
            own = {case.name for case in member.cases}
            described = [
                Member(member.name, member.name, member.listing),
                *(d for d in described if d.case not in own),
            ]
    return merged_description(described)


def _site(
    spec: MergeSpec, layout: Layout, members: Sequence[Skill], folder: str, folders: Sequence[str]
) -> Site:
    renames = []
    stays = [m for m, old in zip(members, folders, strict=True) if old == folder]
    whole = stays and (spec.keep or stays[0].cases)
    skill_file = f"{folder}/{posixpath.basename(stays[0].path) if whole else 'SKILL.md'}"
    for member, old_folder in zip(members, folders, strict=True):
        case = spec.cases.get(member.id, "")
        has_guide = case and layout is Layout.GUIDES
        renames.append(
            Rename(
                old_names=tuple(dict.fromkeys((member.name, posixpath.basename(old_folder)))),
                old_folder=old_folder,
                old_file=posixpath.join(old_folder, posixpath.basename(member.path)),
                new_name=spec.name,
                new_root=folder,
                new_folder=f"{folder}/{case}" if case else folder,
                new_file=f"{folder}/{case}/{GUIDE}" if has_guide else skill_file,
                case=case,
            )
        )
    return Site(folder, skill_file, tuple(renames))
