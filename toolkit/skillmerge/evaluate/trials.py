"""One request put to a selector, and whether the outcome is right."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillmerge.evaluate.requests import Request, Want
from skillmerge.evaluate.selector import UNREADABLE, Option, Picks, Question, Selector
from skillmerge.evaluate.share import Share
from skillmerge.model import Entry
from skillmerge.search.cases import cases_of


@dataclass(frozen=True, slots=True)
class Trial:
    request: Request
    picks: Picks
    visible: bool  # everything that it wants was among the options
    tokens: int  # of all the listings that the agent read
    round_trips: int = 0
    surface: str = ""
    weight: float = 1.0  # the trials of one request add up to 1

    @property
    def right(self) -> bool:
        wants, avoid = self.request.wants, self.request.avoid
        if len(wants) > 1:
            return {want.id for want in wants} <= set(self.picks)
        if wants:
            return self.picks[:1] == (wants[0].id,)
        return self.picks[:1] not in ((avoid.id,), (UNREADABLE,)) if avoid else not self.picks


def share(trials: Iterable[Trial], outcome: Callable[[Trial], float]) -> Share:
    """The mean outcome a request."""
    weighed = [(trial.weight, outcome(trial)) for trial in trials]
    hits = round(sum(weight * value for weight, value in weighed), 6)
    return Share(hits, round(sum(weight for weight, _ in weighed)))


class CaseChoices:
    """The case that the selector takes inside a merged entry, from the branch alone."""

    def __init__(
        self, entries: Mapping[str, Entry], selector: Selector, requests: Sequence[Request]
    ) -> None:
        asked: defaultdict[str, dict[Question, None]] = defaultdict(dict)
        for request in requests:
            for want in (*request.wants, request.avoid):
                if want and want.case:
                    asked[want.id][_question(request)] = None
        self._picks: dict[tuple[str, Question], Picks] = {}
        for entry_id, questions in asked.items():
            options = [Option.of_case(case) for case in cases_of(entries[entry_id])]
            picks = selector.choose(options, list(questions), may_decline=False)
            self._picks |= {(entry_id, q): p for q, p in zip(questions, picks, strict=True)}

    def __bool__(self) -> bool:
        return bool(self._picks)

    def taken(self, request: Request, want: Want) -> Picks:
        picks = self._picks.get((want.id, _question(request)), ())
        return picks if len(request.wants) > 1 else picks[:1]

    def right(self, trial: Trial) -> bool:
        """Whether it reached the right entry and, in a merged one, the right case."""
        request, avoid = trial.request, trial.request.avoid
        if avoid and avoid.case and trial.picks[:1] == (avoid.id,):
            return avoid.case not in self.taken(request, avoid)
        cased = (want for want in request.wants if want.case)
        return trial.right and all(want.case in self.taken(request, want) for want in cased)


def _question(request: Request) -> Question:
    return Question(request.text, several=len(request.wants) > 1)
