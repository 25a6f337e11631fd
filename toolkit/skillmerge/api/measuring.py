"""What a catalogue costs, and what an agent is shown."""

from pathlib import Path
from weakref import WeakKeyDictionary

from skillmerge import api
from skillmerge.api.registry import File, RegistryLike, load, not_mistaken, optional_path
from skillmerge.api.simulating import simulate
from skillmerge.clients.cost import (
    Cost,
    Totals,
    client_limits,
    entry_costs,
    load_tokenizer,
    surface_costs,
)
from skillmerge.clients.known import client_named
from skillmerge.clients.listing import listing
from skillmerge.errors import SkillmergeError
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.registry.surfaces import load_surfaces
from skillmerge.search.views import Block, Views
from skillmerge.text import estimate_tokens

__all__ = ["Block", "Cost", "resident", "tokens"]

_VIEWS: WeakKeyDictionary[Registry, dict[Path | None, Views]] = WeakKeyDictionary()


def tokens(
    registry: RegistryLike = ".",
    selection: "api.Selection | None" = None,
    *,
    tokenizer: str = "",
    budget: int | None = None,
    context_window: int | None = None,
    surfaces: File = None,
    progress: Progress | None = None,
) -> Cost:
    """Resident, body and bundled tokens. `tokenizer` is a hub name or a tokenizer.json."""
    registry = not_mistaken(load(registry))
    count = load_tokenizer(tokenizer) if tokenizer else estimate_tokens
    window = context_window or registry.settings.tokens.context_window
    defined = load_surfaces(registry.settings, optional_path(surfaces))
    known: dict[str, int | None] = {}

    def totals(state: Registry) -> Totals:
        return Totals(
            entry_costs(state, count, known, progress),
            surface_costs(state.entries, defined, count),
            client_limits(state, window, count),
        )

    merged = simulate(registry, selection, progress)
    return Cost(
        kind=registry.kind,
        tokenizer=tokenizer,
        budget=registry.settings.tokens.budget if budget is None else budget,
        context_window=window,
        before=totals(registry),
        after=totals(merged.registry) if selection else None,
        moves={member: want.id for member, want in merged.moves.items()},
        notes=merged.notes,
    )


def resident(
    registry: RegistryLike = ".",
    *,
    client: str = "",
    surface: str = "",
    request: str | None = None,
    domain: str = "",
    domains: bool = False,
    k: int = 15,
    surfaces: File = None,
    progress: Progress | None = None,
) -> Block:
    """What an agent is shown: everything, a surface, a request's `k`, a domain or the domains.

    With `client`, it is what that client would send. A surface narrows a client, a request or a
    domain. Pass the same loaded `Registry` each time, and its index is built only once.
    """
    registry = not_mistaken(load(registry))
    if (request is not None) + bool(domain) + bool(client) + domains > 1 or (domains and surface):
        remedy = (
            "Give one of --client, --request, --domain and --domains. The last takes no surface."
        )
        raise SkillmergeError("These options do not go together", remedy=remedy)
    built = _VIEWS.setdefault(registry, {})
    file = optional_path(surfaces)
    views = built.get(file) or built.setdefault(file, Views(registry, file))
    views.progress = progress
    if client:
        return _client_block(registry, client, views, surface)
    if request is not None:
        if not request.strip():
            raise SkillmergeError("The request is empty", remedy="Give the user's words.")
        return Block.of([hit.entry for hit in views.index(surface).search(request, k)])
    return views.domains_block() if domains else views.block(surface, domain)


def _client_block(registry: Registry, id: str, views: Views, surface: str) -> Block:
    client = client_named(id).with_window(registry.settings.tokens.context_window)
    if registry.kind == "tool":
        raise SkillmergeError("--client is for skills", remedy="Leave it out to list the tools.")
    entries = [e for e in registry.entries if not surface or views.surface(surface).shows(e.tags)]
    shown = listing(client, entries, registry)
    names = (registry.by_id[id].name for id in (*shown.described, *shown.named_only))
    return Block(tuple(sorted(names)), shown.text, shown.tokens)
