"""How much of a listing the common clients keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillmerge.model import Entry, Tool

TOOL_SEARCH_ADVISED_ABOVE = 10_000


@dataclass(frozen=True, slots=True)
class ClientLimit:
    client: str
    tokens: int  # for the whole listing
    past_it: str  # what happens then
    description_characters: int
    cut: tuple[str, ...]  # the ids of entries whose description is longer


def client_limits(entries: Sequence[Entry], context_window: int) -> tuple[ClientLimit, ...]:
    listed = [entry for entry in entries if entry.listed]
    if any(isinstance(entry, Tool) for entry in entries):
        cut = tuple(entry.id for entry in listed if len(entry.description) > 2048)
        advice = "tool search is advised"
        return (ClientLimit("Claude", TOOL_SEARCH_ADVISED_ABOVE, advice, 2048, cut),)
    return (
        ClientLimit(
            "Claude Code",
            context_window // 100,
            "the least used skills lose their descriptions",
            1536,
            tuple(entry.id for entry in listed if len(entry.listing) > 1536),
        ),
        ClientLimit(
            "Codex",
            context_window // 50,
            "descriptions are shortened, then skills left out",
            1024,
            tuple(entry.id for entry in listed if len(entry.description) > 1024),
        ),
    )
