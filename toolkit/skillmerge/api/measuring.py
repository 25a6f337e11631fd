"""What a catalogue costs, how well an agent picks from it, and what an agent is shown."""

import os
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from skillmerge import api
from skillmerge.api.guards import not_empty, not_mistaken
from skillmerge.api.loading import RegistryLike, load
from skillmerge.api.simulating import simulate
from skillmerge.clients.cost import Cost, Totals, entry_costs, surface_costs
from skillmerge.clients.limits import client_limits
from skillmerge.clients.tokenizer import load_tokenizer
from skillmerge.embed import load_encoder
from skillmerge.errors import SkillmergeError
from skillmerge.evaluate.evaluation import Bench, Evaluation, Setup, Shadow
from skillmerge.evaluate.llm_selector import LlmSelector
from skillmerge.evaluate.merge_effect import merge_effect
from skillmerge.evaluate.misses import confusions, gaps
from skillmerge.evaluate.requests import read_requests
from skillmerge.evaluate.selector import Selector
from skillmerge.evaluate.shadow import shadows
from skillmerge.evaluate.shipped import labelled_requests
from skillmerge.llm.chat import Chat, Endpoint
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.registry.surfaces import load_surfaces
from skillmerge.search.views import Block, Views
from skillmerge.text import estimate_tokens

__all__ = ["Block", "Cost", "Endpoint", "Evaluation", "Shadow"]
__all__ += ["evaluate", "resident", "shadow", "tokens"]

File = str | os.PathLike[str] | None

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
    defined = load_surfaces(registry.settings, _path(surfaces))
    known: dict[str, int | None] = {}

    def totals(state: Registry) -> Totals:
        return Totals(
            entry_costs(state, count, known, progress),
            surface_costs(state.entries, defined, count),
            client_limits(state.entries, window),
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


def evaluate(
    registry: RegistryLike = ".",
    selection: "api.Selection | None" = None,
    *,
    requests: File = None,
    strategies: str | Sequence[str] = "flat",
    k: int = 15,
    llm: Endpoint | None = None,
    surfaces: File = None,
    tiers: File = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Selection accuracy under flat, surfaces, retrieve, router or tiers, or under "all"."""
    registry = not_empty(load(registry))
    labelled, left_out = labelled_requests(registry, _path(requests))
    merged = simulate(registry, selection, progress)
    selector = _selector(registry, llm, progress)
    setup = Setup(
        selector=selector, k=k, surfaces=_path(surfaces), tiers=_path(tiers), progress=progress
    )
    now = before = Bench(registry, labelled, setup)
    chosen, skipped = before.runnable([strategies] if isinstance(strategies, str) else strategies)
    effect = None
    if selection:
        now = before.after(merged.registry, merged.moves, chosen)
        old, new = (bench.run("flat").trials for bench in (before, now))
        effect = merge_effect(old, new, merged.moves, before.cases, now.cases)
    scores = {name: now.score(name) for name in chosen}
    unmerged = {name: before.score(name) for name in chosen if selection}
    first = now.run(chosen[0]).trials
    return Evaluation(
        kind=registry.kind,
        entries=len(before.views.entries),
        requests=len(labelled),
        llm=selector.model,
        unreadable_answers=selector.unreadable,
        k=k,
        strategies=scores,
        unmerged=unmerged,
        merge=effect,
        confusions=confusions(first),
        gaps=gaps(first, now.registry.by_id),
        labels={e.id: r.label(e) for r in (registry, now.registry) for e in r.entries},
        left_out=tuple(left_out),
        notes=(*merged.notes, *skipped),
    )


def shadow(
    registry: RegistryLike,
    selection: "api.Selection | None" = None,
    *,
    requests: str | os.PathLike[str],
    surface: str = "",
    llm: Endpoint | None = None,
    surfaces: File = None,
    progress: Progress | None = None,
) -> Shadow:
    """How often a surface's requests, which need no labels, wanted something that it hides."""
    registry = not_empty(load(registry))
    unlabelled = read_requests(registry, Path(requests), labelled=False)
    merged = simulate(registry, selection, progress)
    selector = _selector(registry, llm, progress)
    found = shadows(Views(merged.registry, _path(surfaces)), selector, unlabelled, surface)
    return Shadow(
        kind=registry.kind,
        llm=selector.model,
        unreadable_answers=selector.unreadable,
        surfaces=found,
        notes=merged.notes,
    )


def resident(
    registry: RegistryLike = ".",
    *,
    surface: str = "",
    request: str | None = None,
    domain: str = "",
    domains: bool = False,
    k: int = 15,
    surfaces: File = None,
    progress: Progress | None = None,
) -> Block:
    """What an agent is shown: everything, a surface, a request's `k`, a domain or the domains.

    A surface narrows a request or a domain. Pass the same loaded `Registry` each time, and its
    index is built only once.
    """
    registry = not_mistaken(load(registry))
    if (request is not None) + bool(domain) + domains > 1 or (domains and surface):
        remedy = "Give one of --request, --domain and --domains; --surface narrows the first two."
        raise SkillmergeError("These options do not go together", remedy=remedy)
    built = _VIEWS.setdefault(registry, {})
    file = _path(surfaces)
    views = built.get(file) or built.setdefault(file, Views(registry, file))
    views.progress = progress
    if request is not None:
        if not request.strip():
            raise SkillmergeError("The request is empty", remedy="Give the user's words.")
        return Block.of([hit.entry for hit in views.index(surface).search(request, k)])
    return views.domains_block() if domains else views.block(surface, domain)


def _selector(registry: Registry, llm: Endpoint | None, progress: Progress | None) -> Selector:
    if llm:
        return LlmSelector(Chat(llm, progress))
    from skillmerge.evaluate.offline import OfflineSelector

    return OfflineSelector(load_encoder(registry.settings.model or None), progress)


def _path(file: File) -> Path | None:
    return None if file is None else Path(file)
