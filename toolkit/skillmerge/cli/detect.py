import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar
from skillmerge.cli.options import format_option, llm_options, model_option, registry_argument


@click.command("detect")
@registry_argument
@format_option()
@model_option
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=5,
    show_default=True,
    help="Clusters of each kind that the text shows in full; 0 for all.",
)
@llm_options("Have your own model judge the clusters, and draft their names.")
def command(
    source: str, llm: "api.Endpoint | None", output_format: str, model: str | None, limit: int
) -> None:
    """Find the skills or tools that collide, and propose merges."""
    from skillmerge.report.data import survey_data
    from skillmerge.report.survey import survey_text

    registry = open_registry(source, model, quiet=True)
    shown = limit if limit and output_format == "text" else None
    with progress_bar() as progress:
        survey = api.detect(registry, llm=llm, likely=shown, progress=progress)
    if output_format == "json":
        emit_json(survey_data(survey))
    else:
        emit(survey_text(survey, limit))
