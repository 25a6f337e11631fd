"""What a reviewer should know about a merge that may go ahead."""

from collections.abc import Iterator

from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import key_notes
from skillmerge.merge.skills.surroundings import Surroundings

_DESCRIPTION_BYTES = 1024


def merge_notes(around: Surroundings, draft: Draft, preview: str) -> Iterator[str]:
    yield from key_notes(draft.members, keep=bool(draft.spec.keep))
    if (size := len(draft.spec.description.encode())) > _DESCRIPTION_BYTES:
        yield f"The description is {size:,} bytes, which a linter that counts bytes rejects."
    yield from around.plugins.notes(draft.sites[0].renames)
