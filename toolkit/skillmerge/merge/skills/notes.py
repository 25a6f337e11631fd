"""What a reviewer should know about a merge that may go ahead."""

from collections.abc import Iterator

from skillmerge.merge.skills.blockers import MAX_INLINE_TOKENS
from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import key_notes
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
    yield from around.plugins.notes(draft.sites[0].renames)
    for site in draft.sites[1:]:
        yield f"The mirror gets the same merge, in {site.folder}."


def _keep_notes(around: Surroundings, draft: Draft) -> Iterator[str]:
    spec, members = draft.spec, draft.members
    retired = ", ".join(member.name for member in members[1:])
    yield f"The text and files of {retired} are dropped in favour of {spec.name}."
    yield from key_notes(members, keep=True)
    tree = around.registry.tree
    for rename in draft.sites[0].renames[1:]:
        private = filter(tree.is_private, tree.under(rename.old_folder))
        if left := [*private, *unlisted(tree, rename.old_folder)]:
            yield f"What git does not track stays where it is: {', '.join(left)}."
