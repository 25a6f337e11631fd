"""Strategies side by side."""

from collections.abc import Iterator

from skillmerge.evaluate.evaluation import Evaluation
from skillmerge.evaluate.scores import Score
from skillmerge.evaluate.share import Change, Share
from skillmerge.report.terminal import table, wrap
from skillmerge.text import plural

Rows = list[tuple[str, Score]]

_MERGED = "  merged"


def percent(share: Share) -> str:
    return "-" if share.value is None else f"{share.value:.1%}"


def bounds(figure: Share | Change) -> str:
    if figure.interval is None:
        return "-"
    low, high = (100 * bound for bound in figure.interval)
    return f"{low:+.1f} to {high:+.1f}" if isinstance(figure, Change) else f"{low:.0f}-{high:.0f}"


def strategy_sections(evaluation: Evaluation) -> Iterator[str]:
    rows: Rows = []
    for name, score in evaluation.strategies.items():
        before = evaluation.unmerged.get(name)
        rows += [(name, before), (_MERGED, score)] if before else [(name, score)]
    yield _accuracy(rows, evaluation.kind, estimate=not evaluation.llm)
    yield _cost(rows)
    if surfaces := evaluation.strategies.get("surfaces"):
        yield _surfaces(surfaces, evaluation.kind, merged=bool(evaluation.merge))
    if router := evaluation.strategies.get("router"):
        yield wrap(
            f"Router, over {plural(len(router.domains), 'domain')}: the right domain for "
            f"{percent(router.recall)}, then the right {evaluation.kind} for "
            f"{percent(router.accuracy_when_shown)} of those."
        )


def _accuracy(rows: Rows, kind: str, estimate: bool) -> str:
    scores = [score for _, score in rows]
    columns = [
        ["Strategy", *(name for name, _ in rows)],
        ["Accuracy", *(percent(s.accuracy) for s in scores)],
        ["95%", *(bounds(s.accuracy) for s in scores)],
        ["Recall", *(percent(s.recall) for s in scores)],
    ]
    first = scores[0]
    legend = (
        f"Accuracy: requests for one {kind} ({first.accuracy.total:,}). "
        "Recall is its ceiling: the right one was shown."
    )
    if any(score.accuracy_with_case for score in scores):
        with_case = (percent(s.accuracy_with_case or s.accuracy) for s in scores)
        columns.insert(3, ["With case", *with_case])
    if first.several.total:
        columns.append(["Several", *(percent(s.several) for s in scores)])
        columns.append(["Shown", *(percent(s.several_recall) for s in scores)])
        legend += (
            f" Several, Shown: requests for more ({first.several.total:,}), on having them all."
        )
    if first.none.total:
        columns.append(["None", *(percent(s.none) for s in scores)])
        legend += f" None: requests that should not trigger ({first.none.total:,})."
    if estimate and len({name for name, _ in rows} - {_MERGED}) > 1:
        legend += " A long list does not distract the estimate as it does a model."
    body = table(list(zip(*columns, strict=True)), "<" + ">" * (len(columns) - 1))
    return f"{body}\n{wrap(legend)}"


def _cost(rows: Rows) -> str:
    header = ("Est. tokens", "Resident", "Worst", "A run", "Extra trips", "Cacheable")
    cells = [
        (
            name,
            *(f"{n:,}" for n in (s.resident_tokens, s.worst_resident_tokens, s.tokens_per_run)),
            f"{s.extra_round_trips:.2f}",
            "yes" if s.cacheable else "no",
        )
        for name, s in rows
    ]
    return table([header, *cells], "<>>>>>")


def _surfaces(score: Score, kind: str, merged: bool) -> str:
    title = "Surface" + ", merged" * merged
    rows = [(title, f"{kind.title()}s", "Requests", "Accuracy", "Resident", "Budget", "")]
    for surface in score.surfaces:
        cost = surface.cost
        rows.append(
            (
                cost.name,
                f"{cost.entries:,}",
                f"{surface.accuracy.total:,}",
                percent(surface.accuracy),
                f"{cost.tokens:,}",
                "" if cost.budget is None else f"{cost.budget:,}",
                "over" * cost.over,
            )
        )
    return table(rows, "<>>>>><")
