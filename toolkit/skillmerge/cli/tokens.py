"""`skillmerge tokens`"""

from pathlib import Path

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar
from skillmerge.cli.options import format_option, model_option, registry_argument, selection_options
from skillmerge.cli.resident import surfaces_option


@click.command("tokens")
@registry_argument
@selection_options(simulated=True)
@click.option(
    "--tokenizer",
    default="",
    metavar="NAME_OR_FILE",
    help="Count with a hub model's tokenizer or a tokenizer.json, in place of the estimate.",
)
@click.option("--budget", type=click.IntRange(0), metavar="TOKENS", help="For resident tokens.")
@click.option(
    "--context-window",
    type=click.IntRange(1),
    metavar="TOKENS",
    help="The model's context, which sizes some listings.  [default: each client's own model]",
)
@surfaces_option
@click.option(
    "--top", type=click.IntRange(0), default=15, metavar="N", help="Rows in text; 0 shows all."
)
@model_option
@format_option()
def command(
    source: str,
    selection: "api.Selection | None",
    tokenizer: str,
    budget: int | None,
    context_window: int | None,
    surfaces: Path | None,
    top: int,
    model: str | None,
    output_format: str,
) -> None:
    """Count what the catalogue costs in tokens, and what each client shows of it.

    Resident tokens are paid on every request, a body once its skill is picked, and bundled files
    when they are read. With a selection, shows the cost before and after its merges.
    """
    from skillmerge.report.cost import cost_json, cost_text

    registry = open_registry(source, model)
    with progress_bar() as progress:
        cost = api.tokens(
            registry,
            selection,
            tokenizer=tokenizer,
            budget=budget,
            context_window=context_window,
            surfaces=surfaces,
            progress=progress,
        )
    if output_format == "json":
        emit_json(cost_json(cost))
    else:
        emit(cost_text(cost, top))
