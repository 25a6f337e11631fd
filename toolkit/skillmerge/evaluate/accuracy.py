"""One figure for a gate: how often the offline selector is right on the whole catalogue."""

import logging
from pathlib import Path

from skillmerge.embed import Encoder
from skillmerge.evaluate.offline import OfflineSelector
from skillmerge.evaluate.share import Share
from skillmerge.evaluate.shipped import labelled_requests
from skillmerge.evaluate.strategies import Strategies
from skillmerge.model import Progress
from skillmerge.registry import Registry
from skillmerge.search.views import Views

log = logging.getLogger(__name__)


def offline_accuracy(
    registry: Registry,
    encoder: Encoder,
    requests: Path | None = None,
    progress: Progress | None = None,
) -> Share:
    """The `flat` accuracy that `eval` reports for the same requests."""
    labelled, problems = labelled_requests(registry, requests)
    for problem in problems:
        log.warning("%s: %s", problem.path, problem.message)
    single = [request for request in labelled if len(request.wants) == 1]
    run = Strategies(Views(registry), OfflineSelector(encoder, progress), single).flat()
    return Share.of(trial.right for trial in run.trials)
