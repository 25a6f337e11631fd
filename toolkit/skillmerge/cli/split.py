import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, emit_patch, open_registry, warn
from skillmerge.cli.options import format_option


@click.command("split")
@click.argument("arguments", metavar="[REGISTRY] NAME", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Print the patch, and change nothing.")
@format_option()
def command(arguments: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Turn a merged skill back into its members.

    Edits made since the merge are kept.
    """
    from skillmerge.report.data import outcome_data
    from skillmerge.report.outcome import applied_text

    if len(arguments) > 2:
        raise click.UsageError("Name one merged skill at a time.")
    source, name = (".", *arguments)[-2:]
    registry = open_registry(source)
    outcome = api.split(registry, name, dry_run=dry_run)
    if output_format == "json":
        emit_json(outcome_data(outcome))
    elif dry_run:
        emit_patch(outcome.patch)
        warn("\n".join(outcome.notes))
    else:
        emit(applied_text(registry, outcome))
