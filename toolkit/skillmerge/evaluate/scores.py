"""A strategy's trials, summed up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from skillmerge.clients.cost import SurfaceCost
from skillmerge.evaluate.requests import Request
from skillmerge.evaluate.share import Share
from skillmerge.evaluate.strategies import Run
from skillmerge.evaluate.trials import CaseChoices, Trial, share
from skillmerge.model import Entry, Skill
from skillmerge.text import estimate_tokens


@dataclass(frozen=True)
class SurfaceScore:
    cost: SurfaceCost
    accuracy: Share  # of the requests that were tried on it


@dataclass(frozen=True, kw_only=True)
class Score:
    """Accuracy and recall are over the requests that want exactly one entry."""

    accuracy: Share
    accuracy_with_case: Share | None  # None where no request wants a case
    recall: Share  # the right entry was among the options: the ceiling on accuracy
    accuracy_when_shown: Share
    several: Share  # requests that want several: all were picked, each with its case
    several_recall: Share
    none: Share  # requests that want none, or not a certain one
    resident_tokens: int  # the mean
    worst_resident_tokens: int
    tokens_per_run: int  # every listing read, and the body of what was wanted
    extra_round_trips: float
    cacheable: bool
    surfaces: tuple[SurfaceScore, ...] = ()
    domains: Mapping[str, int] = field(default_factory=dict)


def score(
    run: Run, entries: Mapping[str, Entry], cases: CaseChoices, surfaces: Sequence[SurfaceCost] = ()
) -> Score:
    single = [trial for trial in run.trials if len(trial.request.wants) == 1]
    several = [trial for trial in run.trials if len(trial.request.wants) > 1]
    ran = [trial for trial in run.trials if trial.tokens]
    tokens = share(ran, lambda t: t.tokens + _body_tokens(t.request, entries))
    trips = share(run.trials, lambda t: t.round_trips + _reads_a_guide(t.request, entries))
    return Score(
        accuracy=share(single, _right),
        accuracy_with_case=share(single, cases.right) if cases else None,
        recall=share(single, lambda trial: trial.visible),
        accuracy_when_shown=share((trial for trial in single if trial.visible), _right),
        several=share(several, cases.right),
        several_recall=share(several, lambda trial: trial.visible),
        none=share((trial for trial in run.trials if not trial.request.wants), cases.right),
        resident_tokens=round(fmean(run.resident)),
        worst_resident_tokens=max(run.resident),
        tokens_per_run=round(tokens.value or 0),
        extra_round_trips=trips.value or 0,
        cacheable=run.cacheable,
        surfaces=tuple(
            SurfaceScore(
                cost,
                share((replace(t, weight=1) for t in single if t.surface == cost.name), _right),
            )
            for cost in surfaces
        ),
        domains=run.domains,
    )


def _right(trial: Trial) -> bool:
    return trial.right


def _body_tokens(request: Request, entries: Mapping[str, Entry]) -> int:
    read = {}
    for want in request.wants:
        if isinstance(skill := entries[want.id], Skill):
            read[skill.id, ""] = estimate_tokens(skill.body)
            for case in () if skill.inline else skill.cases:
                if case.name == want.case and (guide := case.member):
                    read[skill.id, case.name] = estimate_tokens(guide.resident + guide.body)
    return sum(read.values())


def _reads_a_guide(request: Request, entries: Mapping[str, Entry]) -> bool:
    wanted = (entries[want.id] for want in request.wants)
    return any(isinstance(entry, Skill) and entry.cases and not entry.inline for entry in wanted)
