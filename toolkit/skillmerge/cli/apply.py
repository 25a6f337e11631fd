import sys

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar, save_questions
from skillmerge.cli.options import (
    format_option,
    model_option,
    registry_argument,
    run_option,
    selection_options,
)


@click.command("apply")
@registry_argument
@selection_options()
@click.option("--expect", metavar="HASH", help="Refuse unless the patch is the one `diff` named.")
@run_option
@format_option()
@model_option
def command(
    source: str,
    selection: "api.Selection | None",
    expect: str | None,
    run: tuple[str, ...],
    output_format: str,
    model: str | None,
) -> None:
    """Carry out merges, whole or not at all.

    With no selection, asks merge by merge on a terminal.
    """
    from skillmerge.cli.review import review
    from skillmerge.report.data import outcome_data
    from skillmerge.report.outcome import applied_text

    if selection is None and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("Say what to apply: --all, --only, --plan or --merge.")
    registry = open_registry(source, model)
    outcome = api.Outcome()
    if selection := selection or review(registry):
        with progress_bar() as progress:
            outcome = api.apply(registry, selection, expect=expect, run=run, progress=progress)
    if output_format == "json":
        emit_json(outcome_data(outcome))
    else:
        emit(applied_text(registry, outcome, save_questions(registry, outcome)))
