import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, emit_patch, open_registry, progress_bar, warn
from skillmerge.cli.options import (
    format_option,
    model_option,
    registry_argument,
    run_option,
    selection_options,
)


@click.command("diff")
@registry_argument
@selection_options()
@run_option
@format_option("markdown")
@model_option
def command(
    source: str,
    selection: "api.Selection | None",
    run: tuple[str, ...],
    output_format: str,
    model: str | None,
) -> None:
    """Show merges as a patch that `git apply` takes.

    It opens with a summary, which --format markdown prints alone. The default selection is
    --all. Nothing is changed.
    """
    from skillmerge.merge.proposal import reasons
    from skillmerge.report.data import outcome_data
    from skillmerge.report.outcome import applied_text, summary_markdown

    registry = open_registry(source, model)
    with progress_bar() as progress:
        outcome = api.diff(registry, selection, run=run, progress=progress)
    if output_format == "json":
        emit_json(outcome_data(outcome) | {"patch": outcome.patch.decode(errors="surrogateescape")})
    elif output_format == "markdown":
        emit(summary_markdown(registry, outcome))
    elif outcome.changes:
        emit_patch(outcome.patch, summary_markdown(registry, outcome))
        warn(f"Patch hash: {outcome.hash}. To hold apply to it, add --expect {outcome.hash}")
    else:
        if outcome.refused:
            warn(f"Every proposal is blocked:{reasons(outcome.refused)}\n")
        warn(applied_text(registry, outcome))
