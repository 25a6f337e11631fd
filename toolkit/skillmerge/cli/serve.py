"""`skillmerge serve`"""

from pathlib import Path

import click

from skillmerge import api
from skillmerge.cli.console import open_registry
from skillmerge.cli.options import model_option, registry_argument


@click.command("serve")
@registry_argument
@click.option("--tiers", type=click.Path(path_type=Path), help="The tiers file, if not tiers.yaml.")
@click.option("--upstream", metavar="SERVER", help="Where tool calls go: a URL or stdio:COMMAND.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long the upstream may be silent during a call.",
)
@model_option
def command(
    source: str, tiers: Path | None, upstream: str | None, timeout: float, model: str | None
) -> None:
    """Run an MCP server: core, and the rest behind a search."""
    api.serve(open_registry(source, model), tiers=tiers, upstream=upstream, timeout=timeout)
