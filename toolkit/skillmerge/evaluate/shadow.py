"""Replaying a surface's requests against the whole catalogue, to see what it hides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from skillmerge.errors import SkillmergeError
from skillmerge.evaluate.requests import Request
from skillmerge.evaluate.selector import Option, Question, Selector
from skillmerge.evaluate.share import Share
from skillmerge.search.views import Views


@dataclass(frozen=True)
class Hidden:
    id: str
    name: str
    requests: tuple[str, ...]


@dataclass(frozen=True)
class SurfaceShadow:
    surface: str
    rate: Share  # of its requests, those for which a hidden entry was picked
    wanted: tuple[Hidden, ...]  # the most wanted first


def shadows(
    views: Views, selector: Selector, requests: Sequence[Request], surface: str = ""
) -> tuple[SurfaceShadow, ...]:
    """With a `surface`, requests that name another are left out, and unmarked ones are its."""
    only = views.surface(surface).name if surface else ""
    defined = views.defined_surfaces()
    texts = defaultdict(list)
    for request in requests:
        named = request.surface or only or (defined[0] if len(defined) == 1 else "")
        if not named:
            remedy = f"Give --surface, or a `surface` for each request: {', '.join(defined)}."
            raise SkillmergeError("No surface is named", path=request.place, remedy=remedy)
        texts[views.surface(named, request.place).name].append(request.text)
    return tuple(
        _shadow(views, selector, name, texts[name]) for name in ([only] if only else sorted(texts))
    )


def _shadow(views: Views, selector: Selector, surface: str, texts: list[str]) -> SurfaceShadow:
    shown = {entry.id for entry in views.on(surface)}
    hidden = {entry.id: entry.name for entry in views.entries if entry.id not in shown}
    options = [Option.of_entry(entry) for entry in views.entries]
    picks = selector.choose(options, [Question(text) for text in texts])
    wanted = defaultdict(list)
    for text, picked in zip(texts, picks, strict=True):
        if picked and picked[0] in hidden:
            wanted[picked[0]].append(text)
    ranked = sorted(wanted, key=lambda entry_id: (-len(wanted[entry_id]), entry_id))
    return SurfaceShadow(
        surface,
        Share(sum(map(len, wanted.values())), len(texts)),
        tuple(Hidden(entry_id, hidden[entry_id], tuple(wanted[entry_id])) for entry_id in ranked),
    )
