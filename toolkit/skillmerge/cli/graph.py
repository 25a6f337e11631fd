import click

from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar
from skillmerge.cli.options import format_option, model_option, registry_argument


@click.command("graph")
@registry_argument
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="The file to write: .html to review in, .svg for a README, .graphml for other tools.",
)
@format_option()
@model_option
def command(source: str, output: str, output_format: str, model: str | None) -> None:
    """Draw the collisions as a page to review merges in, a picture or GraphML."""
    from skillmerge.api.graphing import graph, graph_format
    from skillmerge.report.terminal import wrap
    from skillmerge.text import plural

    form = graph_format(output)
    registry = open_registry(source, model)
    with progress_bar() as progress:
        survey = graph(registry, output, progress=progress)
    entries, clusters = len(registry.entries), len(survey.clusters)
    if output_format == "json":
        counts = {"entries": entries, "clusters": clusters, "problems": len(registry.problems)}
        emit_json({"path": output, "format": form, "kind": registry.kind} | counts)
    else:
        found = f"{plural(clusters, 'cluster')} among {plural(entries, registry.kind)}"
        emit(wrap(f"Wrote {output}: {found}.{' Open it in a browser.' * (form == 'html')}"))
