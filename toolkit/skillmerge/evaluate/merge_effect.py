"""What some merges buy and what they break, on the same requests before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skillmerge.evaluate.requests import Want
from skillmerge.evaluate.share import Change, Share
from skillmerge.evaluate.trials import CaseChoices, Trial


@dataclass(frozen=True)
class Broken:
    """A request that went right before the merges and goes wrong after."""

    request: str
    wanted: Want  # before
    picked: Want | None  # after


@dataclass(frozen=True, kw_only=True)
class Comparison:
    before: Share
    forgiving: Share  # before, with any pick in the right cluster counted as right
    skill: Share
    skill_and_case: Share
    skill_change: Change
    skill_and_case_change: Change


@dataclass(frozen=True, kw_only=True)
class MergeEffect:
    """Over the requests that want exactly one entry."""

    inside: Comparison  # those that want a member of some merge
    others: Comparison
    by_merge: Mapping[str, Comparison]  # by the merged entry's id
    broken: tuple[Broken, ...]


def merge_effect(
    before: Sequence[Trial],
    after: Sequence[Trial],
    moves: Mapping[str, Want],
    cases_before: CaseChoices,
    cases: CaseChoices,
) -> MergeEffect:
    pairs = [pair for pair in zip(before, after, strict=True) if len(pair[0].request.wants) == 1]
    targets = {member: want.id for member, want in moves.items()}

    def compared(group: Sequence[tuple[Trial, Trial]]) -> Comparison:
        was = [old.right for old, _ in group]
        skill = [new.right for _, new in group]
        both = [cases.right(new) for _, new in group]
        return Comparison(
            before=Share.of(was),
            forgiving=Share.of(
                [targets.get(pick, pick) for pick in old.picks[:1]] == [new.request.wants[0].id]
                for old, new in group
            ),
            skill=Share.of(skill),
            skill_and_case=Share.of(both),
            skill_change=Change.between(was, skill),
            skill_and_case_change=Change.between([cases_before.right(o) for o, _ in group], both),
        )

    groups: dict[str | None, list[tuple[Trial, Trial]]] = {t: [] for t in targets.values()}
    for pair in pairs:
        groups.setdefault(targets.get(pair[0].request.wants[0].id), []).append(pair)
    others = groups.pop(None, [])
    return MergeEffect(
        inside=compared([pair for group in groups.values() for pair in group]),
        others=compared(others),
        by_merge={target: compared(group) for target, group in groups.items() if target},
        broken=tuple(
            Broken(old.request.text, old.request.wants[0], _picked(new, cases))
            for old, new in pairs
            if cases_before.right(old) and not cases.right(new)
        ),
    )


def _picked(trial: Trial, cases: CaseChoices) -> Want | None:
    if not any(trial.picks):
        return None
    taken = cases.taken(trial.request, trial.request.wants[0]) if trial.right else ()
    return Want(trial.picks[0], *taken[:1])
