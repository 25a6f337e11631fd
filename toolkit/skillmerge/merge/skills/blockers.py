"""Why a merge of skills would do harm."""

import posixpath
import stat
from collections.abc import Collection, Iterator

from skillmerge.limits import MAX_DATA_BYTES, MEGABYTE
from skillmerge.merge.proposal import Blocker
from skillmerge.merge.skills.codex import codex_blockers
from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import key_blockers
from skillmerge.merge.skills.moves import clashes, site_moves
from skillmerge.merge.skills.placeholders import (
    expanded_placeholder,
    link_label_blockers,
    shell_injection_blockers,
)
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.model import Skill
from skillmerge.registry.discover import is_skill_file
from skillmerge.registry.packaging import signature_in
from skillmerge.registry.skill_file import metadata_of
from skillmerge.text import estimate_tokens

# After compaction Claude Code keeps only this much of a skill, so later sections would be cut.
MAX_INLINE_TOKENS = 5_000


def structure_blockers(
    around: Surroundings, draft: Draft, taken: Collection[str]
) -> Iterator[Blocker]:
    """Those under which the merge cannot even be written out."""
    tree, name = around.registry.tree, draft.spec.name
    for site in draft.sites:
        holder = around.holder_of(name, site.folder, draft.members)
        if holder or name in taken:
            cause = f"The name {name} is taken by {holder or 'another merge'}."
            yield Blocker("name-taken", cause, "Choose another with --into, or in the plan.")
        for member, rename in zip(draft.members, site.renames, strict=True):
            files = tree.under(rename.old_folder)
            if member.external or any(stat.S_ISDIR(tree.mode(path)) for path in files):
                cause = f"{member.id} is behind a symlink, or is or holds another git repo."
                yield Blocker("external", cause, "Merge it where its files really are.")
            elif unread := next((path for path in files if not tree.can_read(path)), None):
                cause = f"{unread} cannot be read, or is over {MAX_DATA_BYTES // MEGABYTE} MB."
                yield Blocker("unreadable", cause, "Mend it, or have git ignore it.")
            elif site.folder != rename.old_folder or not draft.spec.keep:
                nested = [f for f in files if is_skill_file(f) and f != rename.old_file]
                if nested or member.id == ".":
                    child = posixpath.dirname(nested[0]) if nested else "the other members"
                    cause = f"{member.name} is the parent of another skill, {child}."
                    yield Blocker("parent", cause, "Move that skill out, or leave this one out.")
        if path := next(clashes(tree, site_moves(tree, draft, site).items()), None):
            cause = f"Two files would have the path {path}."
            yield Blocker("file-clash", cause, "Rename the member's file, or the case.")
    for member in draft.members:
        yield from _merged_member_blockers(draft, member)


def harm_blockers(around: Surroundings, draft: Draft, preview: str) -> Iterator[Blocker]:
    """Those under which the merged skill would behave, or reach people, differently."""
    registry = around.registry
    yield from key_blockers(draft.members, registry.settings.descriptive_keys)
    yield from codex_blockers(registry.tree, draft.sites[0].renames)
    if not draft.spec.keep:
        for member in draft.members:
            yield from shell_injection_blockers(member)
        yield from _placeholder_blockers(around, draft, preview)
        yield from _plugin_root_blockers(around, draft)
        yield from link_label_blockers(draft.members if draft.inline else ())
    for member in draft.members:
        yield from _provenance_blockers(around, member)
    yield from _audience_blockers(around, draft)
    yield from _rule_blockers(around, draft)
    for place, names in draft.mirrors.partial.items():
        yield Blocker(
            "mirror",
            f"{place} mirrors only {', '.join(names)}. A copy would go stale, and a link would "
            "gain the other cases.",
            "Mirror every member there, or none.",
        )


def _merged_member_blockers(draft: Draft, member: Skill) -> Iterator[Blocker]:
    split = f"Run `skillmerge split` on {member.name}, then merge all its members again."
    if member.cases and draft.spec.keep:
        yield Blocker("layout", f"{member.name} has cases, so it is no plain duplicate.", split)
    elif member.cases and member.inline != draft.inline:
        yield Blocker("layout", f"{member.name} was merged in another layout.", split)
    for case in member.cases:
        if case.member is None:
            cause = f"The case {case.name} of {member.name} is missing or cannot be read."
            yield Blocker("missing-guide", cause, "Restore it from version control.")


def _placeholder_blockers(around: Surroundings, draft: Draft, preview: str) -> Iterator[Blocker]:
    users = [(m, found) for m in draft.members if (found := expanded_placeholder(m))]
    if not users or (draft.inline and draft.spec.layout):
        return
    owners = around.registry.codeowners
    if not draft.inline:
        obstacle = "the layout is guides"
    elif len({frozenset(owners.of(r.old_file)) for r in draft.sites[0].renames}) > 1:
        obstacle = "members with different code owners cannot share that file"
    elif (size := estimate_tokens(preview)) >= MAX_INLINE_TOKENS:
        obstacle = f"all cases in it would be {size:,} tokens, past {MAX_INLINE_TOKENS:,}"
    else:
        return
    member, found = users[0]
    yield Blocker(
        "placeholder",
        f"{member.name} uses {found}, which expands only in SKILL.md, and {obstacle}.",
        "Replace the placeholder with words or a relative path, or leave that member out.",
    )


def _plugin_root_blockers(around: Surroundings, draft: Draft) -> Iterator[Blocker]:
    for member, rename in zip(draft.members, draft.sites[0].renames, strict=True):
        plugin = around.plugins.left_behind(rename.old_folder, rename.new_root)
        if plugin and "${CLAUDE_PLUGIN_" in member.content:
            yield Blocker(
                "placeholder",
                f"{member.name} uses its plugin's files through ${{CLAUDE_PLUGIN_ROOT}} or the "
                f"like, and would leave {plugin}.",
                "Move those files into the skill first, or leave that member out.",
            )


def _provenance_blockers(around: Surroundings, member: Skill) -> Iterator[Blocker]:
    registry = around.registry
    # A parent skill's signature covers the member's files too.
    for folder in around.with_parent_skills(registry.tree_path(member.id)):
        if signature := signature_in(registry.tree, folder):
            cause = f"{member.name} is signed ({signature}), and moving it breaks the signature."
            yield Blocker("signed", cause, "Merge it where it is signed, or sign the result again.")
    if generator := metadata_of(member.frontmatter).get("generator"):
        cause = f"{member.name} is generated by {generator}, which would write it again."
        yield Blocker("generated", cause, "Merge at the generator's source.")


def _audience_blockers(around: Surroundings, draft: Draft) -> Iterator[Blocker]:
    members = draft.members
    shipped = [around.plugins.shipping(r.old_folder) for r in draft.sites[0].renames]
    if len(set(shipped)) > 1:
        held = {
            plugin: [m.name for m, its in zip(members, shipped, strict=True) if plugin in its]
            for plugin in sorted(frozenset.union(*shipped) - frozenset.intersection(*shipped))
        }
        sides = "; ".join(f"{plugin} has only {', '.join(names)}" for plugin, names in held.items())
        cause = f"Members ship in different plugins: {sides}."
        yield Blocker("plugins", cause, "Ship them together first.")
    tags = [tag for member in members for tag in member.tags]
    for surface in around.surfaces.values():
        shown = surface.shows(tags)
        if changed := [m.name for m in members if surface.shows(m.tags) != shown]:
            verb = "gain" if shown else "lose"
            cause = f"The surface {surface.name} would {verb} {', '.join(changed)}."
            yield Blocker("surface", cause, "Tag the members so that each surface has all or none.")


def _rule_blockers(around: Surroundings, draft: Draft) -> Iterator[Blocker]:
    names = {draft.spec.name, *(n for r in draft.sites[0].renames for n in r.old_names)}
    for rule in around.skill_rules:
        if len({rule.covers(name) for name in names}) > 1:
            yield Blocker(
                "permission-rule",
                f"{rule.path} has {rule.shown}, which would cover every case or none.",
                "Decide what the rule should say for the merged skill, and edit it.",
            )
