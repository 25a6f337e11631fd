import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json
from skillmerge.cli.options import format_option, registry_argument


@click.command("undo")
@registry_argument
@format_option()
def command(source: str, output_format: str) -> None:
    """Take back the last apply, byte for byte."""
    from skillmerge.report.terminal import wrap
    from skillmerge.text import plural

    undone = api.undo(source)
    if output_format == "json":
        emit_json({"undone": undone.label, "paths": undone.paths})
    else:
        emit(wrap(f"Took back the {undone.label}: {plural(len(undone.paths), 'path')} restored."))
