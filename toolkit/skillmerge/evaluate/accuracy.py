"""One figure for a gate: how often the offline selector is right on the whole catalogue."""

import logging
from pathlib import Path

from skillmerge.embed import load_encoder
from skillmerge.evaluate.evaluation import Bench, Setup
from skillmerge.evaluate.selector import LlmSelector, Selector
from skillmerge.evaluate.shipped import labelled_requests
from skillmerge.evaluate.trials import Share
from skillmerge.llm.chat import Chat, Endpoint
from skillmerge.model import Progress
from skillmerge.registry import Registry

log = logging.getLogger(__name__)


def selector_for(registry: Registry, llm: Endpoint | None, progress: Progress | None) -> Selector:
    if llm:
        return LlmSelector(Chat(llm, progress))
    from skillmerge.evaluate.offline import OfflineSelector

    return OfflineSelector(load_encoder(registry.settings.model or None), progress)


def flat_accuracy(
    registry: Registry, requests: Path | None, llm: Endpoint | None, progress: Progress | None
) -> Share:
    """The one figure for a gate: what `eval` reports for the same requests."""
    labelled, problems = labelled_requests(registry, requests)
    for problem in problems:
        log.warning("%s: %s", problem.path, problem.message)
    single = [request for request in labelled if len(request.wants) == 1]
    setup = Setup(selector=selector_for(registry, llm, progress), progress=progress)
    run = Bench(registry, single, setup).run("flat")
    return Share.of(trial.right for trial in run.trials)
