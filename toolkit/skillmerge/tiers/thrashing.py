"""Conversations that swing between tools that collide."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

from skillmerge.model import Entry, Tool
from skillmerge.tiers.usage import Call, Usage

WINDOW = 4  # calls; a return after more than these is a new need, not a second thought


@dataclass(frozen=True)
class Swing:
    a: str
    b: str
    swings: int
    conversations: tuple[str, ...]


@dataclass(frozen=True)
class Thrashing:
    conversations: tuple[str, ...]
    pairs: tuple[Swing, ...]  # worst first


def find_thrashing(
    usage: Usage, close: Mapping[str, Set[str]], entries: Mapping[str, Entry]
) -> Thrashing:
    """A swing is a call to A, then to a close B, then to A again."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for conversation, calls in usage.conversations.items():
        for one, other in _returns(calls):
            # To read, write and read again is to check one's work.
            if other in close.get(one, ()) and _reads(entries[one]) == _reads(entries[other]):
                counts[min(one, other), max(one, other)][conversation] += 1
    pairs = [Swing(*pair, where.total(), tuple(sorted(where))) for pair, where in counts.items()]
    pairs.sort(key=lambda pair: (-len(pair.conversations), -pair.swings, pair.a, pair.b))
    conversations = {conversation for pair in pairs for conversation in pair.conversations}
    return Thrashing(tuple(sorted(conversations)), tuple(pairs))


def _returns(calls: Sequence[Call]) -> Iterator[tuple[str, str]]:
    """Each tool that was called again soon, with each that came between."""
    ids = [id for id, _ in groupby(call.id for call in calls)]
    last: dict[str, int] = {}
    for place, id in enumerate(ids):
        if id in last and place - last[id] <= WINDOW:
            yield from ((id, between) for between in set(ids[last[id] + 1 : place]))
        last[id] = place


def _reads(entry: Entry) -> bool:
    return isinstance(entry, Tool) and entry.annotations.get("readOnlyHint") is True
