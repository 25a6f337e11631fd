"""What a catalogue costs in tokens: always, once picked, and on demand."""

import posixpath
import stat
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skillmerge.clients.limits import ClientLimit
from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.model import Entry, Progress, Skill
from skillmerge.paths import ancestors
from skillmerge.registry import Registry
from skillmerge.registry.surfaces import Surface
from skillmerge.text import estimate_tokens

Count = Callable[[str], int]


@dataclass(frozen=True, slots=True)
class EntryCost:
    id: str
    name: str
    resident: int
    body: int = 0
    bundled: int = 0
    uncounted_files: int = 0  # binary, linked, unreadable or too large for an agent to read


@dataclass(frozen=True, slots=True)
class SurfaceCost:
    name: str
    entries: int
    tokens: int
    budget: int | None

    @property
    def over(self) -> bool:
        return self.budget is not None and self.tokens > self.budget


@dataclass(frozen=True)
class Totals:
    """One state of a catalogue."""

    entries: tuple[EntryCost, ...]
    surfaces: tuple[SurfaceCost, ...]
    clients: tuple[ClientLimit, ...]

    @property
    def resident(self) -> int:
        return sum(entry.resident for entry in self.entries)

    @property
    def body(self) -> int:
        return sum(entry.body for entry in self.entries)

    @property
    def bundled(self) -> int:
        return sum(entry.bundled for entry in self.entries)

    @property
    def uncounted_files(self) -> int:
        return sum(entry.uncounted_files for entry in self.entries)


@dataclass(frozen=True, kw_only=True)
class Cost:
    kind: str  # "skill" or "tool"
    tokenizer: str  # empty for the estimate of four characters a token
    budget: int  # of resident tokens; 0 for none
    context_window: int
    before: Totals
    after: Totals | None = None  # with a selection
    moves: Mapping[str, str] = field(default_factory=dict)  # a member's id to its merged entry's
    notes: tuple[str, ...] = ()


def surface_costs(
    entries: Sequence[Entry], surfaces: Mapping[str, Surface], count: Count = estimate_tokens
) -> tuple[SurfaceCost, ...]:
    listed = [(e.tags, count(e.resident)) for e in entries if e.listed] if surfaces else []
    costs = []
    for surface in surfaces.values():
        shown = [tokens for tags, tokens in listed if surface.shows(tags)]
        costs.append(SurfaceCost(surface.name, len(shown), sum(shown), surface.max_resident_tokens))
    return tuple(costs)


def entry_costs(
    registry: Registry, count: Count, known: dict[str, int | None], progress: Progress | None = None
) -> tuple[EntryCost, ...]:
    """Dearest first. `known` keeps the counts of files on disk from one call to the next."""
    bundles = _bundles(registry)
    costs = []
    for done, entry in enumerate(registry.entries, 1):
        files = []
        for path in bundles.get(entry.id, ()):
            if path not in known and path not in registry.tree.overlay:
                known[path] = _file_tokens(registry, path, count)
            changed = path in registry.tree.overlay
            files.append(_file_tokens(registry, path, count) if changed else known[path])
        body = count(entry.body) if isinstance(entry, Skill) else 0
        bundled = sum(filter(None, files))
        costs.append(
            EntryCost(entry.id, entry.name, count(entry.resident), body, bundled, files.count(None))
        )
        if progress:
            progress("Counting", done, len(registry.entries))
    return tuple(sorted(costs, key=lambda cost: (-cost.resident, cost.id)))


def _bundles(registry: Registry) -> dict[str, list[str]]:
    """Each skill's other files. One in a nested skill's folder is that skill's."""
    homes = {registry.tree_path(skill.id): skill for skill in registry.skills}
    own_files = {registry.tree_path(skill.path) for skill in registry.skills}
    bundles = defaultdict(list)
    for path in registry.tree.under(registry.prefix) if homes else ():
        home = next(
            (homes[above] for above in ancestors(posixpath.dirname(path)) if above in homes), None
        )
        if home and path not in own_files:
            bundles[home.id].append(path)
    return bundles


def _file_tokens(registry: Registry, path: str, count: Count) -> int | None:
    if not stat.S_ISREG(registry.tree.mode(path)):
        return None
    try:
        data = registry.tree.read(path, MAX_REFERRER_BYTES)
        return None if b"\0" in data else count(data.decode("utf-8-sig").replace("\r\n", "\n"))
    except (SkillmergeError, UnicodeDecodeError):
        return None
