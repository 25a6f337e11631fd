"""What a reviewer should know about a merge that may go ahead."""

from collections.abc import Iterator

from skillmerge.merge.skills.blockers import MAX_INLINE_TOKENS
from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import ALLOWED_TOOLS, allowed_tools, key_notes, tool_rules
from skillmerge.merge.skills.moves import unlisted
from skillmerge.merge.skills.placeholders import placeholder_notes
from skillmerge.merge.skills.surroundings import Surroundings
from skillmerge.text import estimate_tokens

_DESCRIPTION_BYTES = 1024


def merge_notes(around: Surroundings, draft: Draft, preview: str) -> Iterator[str]:
    spec, members = draft.spec, draft.members
    if spec.keep:
        yield from _keep_notes(around, draft)
    else:
        yield from key_notes(members)
        for member in members:
            yield from placeholder_notes(member, draft.inline)
    if draft.inline and (size := estimate_tokens(preview)) >= MAX_INLINE_TOKENS:
        yield f"SKILL.md is {size:,} tokens; a client may keep only {MAX_INLINE_TOKENS:,}."
    if (size := len(spec.description.encode())) > _DESCRIPTION_BYTES:
        yield f"The description is {size:,} bytes, which a linter that counts bytes rejects."
    for plugin in sorted(around.plugins.shipping(draft.sites[0].renames[0].old_folder)):
        if manifest := around.plugins.pinned.get(plugin):
            yield f"Raise the version in {manifest}, or users of {plugin} will not get the merge."
    for rename in draft.sites[0].renames:
        if home := around.plugins.left_behind(rename.old_folder, rename.new_root):
            yield f"{rename.old_names[0]} leaves {home}, and a plugin installs only its own folder."
    for site in draft.sites[1:]:
        yield f"The mirror gets the same merge, in {site.folder}."


def _keep_notes(around: Surroundings, draft: Draft) -> Iterator[str]:
    spec, members = draft.spec, draft.members
    retired = ", ".join(member.name for member in members[1:])
    yield f"The text and files of {retired} are dropped in favour of {spec.name}."
    shared = allowed_tools(members)
    granted = tool_rules(members[0].frontmatter.get(ALLOWED_TOOLS))
    if more := [rule for rule in granted if rule not in shared]:
        yield f"{spec.name} may use {' '.join(more)} unasked, which {retired} could not."
    tree = around.registry.tree
    for rename in draft.sites[0].renames[1:]:
        private = filter(tree.is_private, tree.under(rename.old_folder))
        if left := [*private, *unlisted(tree, rename.old_folder)]:
            yield f"What git does not track stays where it is: {', '.join(left)}."
