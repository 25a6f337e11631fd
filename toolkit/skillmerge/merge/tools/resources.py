"""The shape that maintainers choose: one tool that reads a resource, and one that writes it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from skillmerge.language import STOP_WORDS, stem
from skillmerge.merge.wording.lexicon import READING
from skillmerge.model import Tool
from skillmerge.registry import Registry

HUMP = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+")
_READING = frozenset((*READING.split(), "count", "lookup"))
_WRITING = frozenset(
    "activate add append archive assign cancel clear clone close copy create delete disable edit "  # noqa: SIM905
    "enable import insert manage mark modify move patch put remove rename reopen replace restore "
    "save set start stop unassign update upload upsert write".split()
)
_MOST_MEMBERS = 8
_SERVER_WORD = 4  # the resources that a word must stand before, to be the server's own name

Resource = tuple[str, ...]


@dataclass(frozen=True)
class ResourceGroup:
    resource: str  # in plain words
    reads: bool  # else its members write
    members: tuple[str, ...]  # ids, sorted

    @property
    def evidence(self) -> str:
        return f"They all {'read' if self.reads else 'change'} one resource: {self.resource}."


def resource_groups(registry: Registry, taken: Collection[str] = ()) -> list[ResourceGroup]:
    """Groups that share no member, largest first. The ids in `taken` are in none of them."""
    servers: dict[str, list[Tool]] = defaultdict(list)
    for tool in registry.tools:
        servers[tool.server].append(tool)
    groups = [group for tools in servers.values() for group in _groups(tools, taken)]
    return sorted(groups, key=lambda group: (-len(group.members), group.members))


def _groups(tools: Sequence[Tool], taken: Collection[str]) -> Iterator[ResourceGroup]:
    acting = [(tool, *action) for tool in tools if (action := _action(tool))]
    own_words = product_words(tools)
    sides: dict[tuple[bool, Resource], list[str]] = defaultdict(list)
    spelled: dict[Resource, str] = {}
    weight: Counter[Resource] = Counter()
    for tool, reads, words in acting:
        words = [word for word in words if word not in own_words]
        resource = tuple(map(stem, words))
        weight[resource] += 1 + ("list" in name_words(tool.name))
        if words and tool.id not in taken:
            sides[reads, resource].append(tool.id)
            spelled.setdefault(resource, " ".join(words))
    # What one tool alone names, and does not list, is a part: set_note_private joins edit_note.
    for reads, resource in sorted(sides, key=lambda side: -len(side[1])):
        whole = sides.get((reads, resource[:-1]), [])
        if weight[resource] == 1 and 0 < len(whole) < _MOST_MEMBERS:
            whole += sides.pop((reads, resource))
    for (reads, resource), members in sides.items():
        if 1 < len(members) <= _MOST_MEMBERS:
            yield ResourceGroup(spelled[resource], reads, tuple(sorted(members)))


def _action(tool: Tool) -> tuple[bool, list[str]] | None:
    """Whether a tool only reads, and the words for what it acts on. Its name must have a verb."""
    words = name_words(tool.name)
    place = next((i for i, word in enumerate(words) if word in _READING or word in _WRITING), None)
    if place is None:
        return None
    verbs, rest = [words[place]], words[place + 1 :]
    while rest[1:] and rest[0] in ("or", "and"):  # get_or_create_page
        verbs, rest = [*verbs, rest[1]], rest[2:]
    verbs += [word for joint, word in pairwise(rest) if joint in ("or", "and") and word in _WRITING]
    reads = tool.annotations.get("readOnlyHint", _READING.issuperset(verbs))
    return bool(reads), [*words[:place], *takewhile(lambda word: word not in STOP_WORDS, rest)]


def name_words(name: str) -> list[str]:
    """`ListAHORuns` gives "list", "aho" and "runs"."""
    return [word.lower() for word in HUMP.findall(name)]


def product_words(tools: Sequence[Tool]) -> set[str]:
    """Words that name the product: the `redmine` of list_redmine_issues beside list_files.

    Such a word stands before many resources, and is none itself.
    """
    resources = [action[1] for tool in tools if (action := _action(tool))]
    followers = {(words[0], stem(words[1])) for words in resources if len(words) > 1}
    alone = {stem(words[0]) for words in resources if len(words) == 1}
    counts = Counter(word for word, _ in followers if stem(word) not in alone)
    return {word for word, count in counts.items() if count >= _SERVER_WORD}
