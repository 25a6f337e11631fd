"""`skillmerge eval`"""

from pathlib import Path
from typing import Any

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar, warn
from skillmerge.cli.options import (
    format_option,
    llm_options,
    model_option,
    registry_argument,
    selection_options,
)
from skillmerge.cli.resident import k_option, surfaces_option

_FILE = click.Path(path_type=Path)
_LEFT_OUT_SHOWN = 5


@click.command("eval")
@registry_argument
@click.option(
    "--requests",
    type=_FILE,
    metavar="FILE",
    help="JSON Lines or CSV of `request` and `expected`.  [default: the evals that skills ship]",
)
@selection_options(simulated=True)
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME",
    help="flat, surfaces, retrieve, router, tiers, or all; repeats.  [default: flat]",
)
@k_option
@surfaces_option
@click.option("--tiers", type=_FILE, metavar="FILE", help="The tiers.  [default: tiers.yaml]")
@click.option("--shadow", is_flag=True, help="Replay unlabelled requests to see what is hidden.")
@click.option("--surface", default="", metavar="NAME", help="Where --shadow's requests came from.")
@click.option("--client", default="", metavar="ID", help="Pick from what this client shows.")
@llm_options("Ask a real model, in place of the offline estimate.")
@model_option
@format_option()
def command(
    source: str,
    requests: Path | None,
    selection: "api.Selection | None",
    strategies: tuple[str, ...],
    k: int,
    surfaces: Path | None,
    tiers: Path | None,
    shadow: bool,
    surface: str,
    client: str,
    llm: "api.Endpoint | None",
    model: str | None,
    output_format: str,
) -> None:
    """Measure how often an agent picks the right skill or tool.

    With a selection, compares before and after its merges; nothing is changed. --llm sends names,
    descriptions and requests to the endpoint. It also reads SKILLMERGE_LLM_URL,
    SKILLMERGE_LLM_MODEL and SKILLMERGE_LLM_KEY, or OPENAI_BASE_URL and OPENAI_API_KEY.
    """
    from skillmerge.report.evaluation_json import evaluation_json, shadow_json
    from skillmerge.report.evaluation_text import evaluation_text, shadow_text

    if shadow and (strategies or client or not requests):
        raise click.UsageError(
            "--shadow needs --requests FILE, and takes no --strategy or --client."
        )
    if surface and not shadow:
        raise click.UsageError("--surface goes with --shadow. Did you mean --strategy surfaces?")
    names = [name.strip() for listed in strategies for name in listed.split(",")] or ["flat"]
    if tiers and {"tiers", "all"}.isdisjoint(map(str.casefold, names)):
        warn("Warning: --tiers is read only by --strategy tiers.")
    registry = open_registry(source, model)
    shared: dict[str, Any] = {"requests": requests, "llm": llm, "surfaces": surfaces}
    as_json = output_format == "json"
    if shadow:
        with progress_bar() as progress:
            found = api.shadow(registry, selection, surface=surface, progress=progress, **shared)
        emit_json(shadow_json(found)) if as_json else emit(shadow_text(found))
        return
    with progress_bar() as progress:
        evaluation = api.evaluate(
            registry,
            selection,
            strategies=names,
            client=client,
            k=k,
            tiers=tiers,
            progress=progress,
            **shared,
        )
    for problem in evaluation.left_out[:_LEFT_OUT_SHOWN]:
        warn(f"Left out: {problem.path}: {problem.message}")
    if (more := len(evaluation.left_out) - _LEFT_OUT_SHOWN) > 0:
        warn(f"Left out: {more} more; --format json lists them all.")
    emit_json(evaluation_json(evaluation)) if as_json else emit(evaluation_text(evaluation))
