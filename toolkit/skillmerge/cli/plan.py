from pathlib import Path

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
from skillmerge.errors import SkillmergeError


@click.command("plan")
@registry_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write; stdout without it.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--fit", metavar="CLIENT", default="", help="Merge until it leaves no skill out.")
@click.option(
    "--fit-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="Merge until the listing is within this many tokens.",
)
@selection_options()
@llm_options("Have your own model judge the clusters, and draft their names.")
@format_option()
@model_option
def command(
    source: str,
    output: Path | None,
    force: bool,
    fit: str,
    fit_tokens: int | None,
    selection: "api.Selection | None",
    llm: "api.Endpoint | None",
    output_format: str,
    model: str | None,
) -> None:
    """Write the proposals, or the merges that you select, as YAML for you to edit."""
    from skillmerge.report.plan import fit_text, plan_data, written_text

    registry = open_registry(source, model)
    with progress_bar() as progress:
        planned = api.draft_plan(
            registry, selection, fit=fit, fit_tokens=fit_tokens or 0, llm=llm, progress=progress
        )
    if output:
        data = planned.text.encode()
        if not force and output.is_file() and output.read_bytes() not in (b"", data):
            remedy = "Pass --force to replace it, or choose another name."
            raise SkillmergeError("The file exists and may hold edits", path=output, remedy=remedy)
        output.write_bytes(data)
    if output_format == "json":
        emit_json(plan_data(planned, output))
    elif output:
        emit(written_text(registry, planned, output))
    else:
        emit(planned.text)
        if planned.fit:
            warn(fit_text(planned.fit, planned.items))
