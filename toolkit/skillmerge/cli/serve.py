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
@click.option(
    "--tool-call/--no-tool-call",
    default=None,
    help="Offer tool_call, for a client that never lists tools again. Default: to Codex only.",
)
@model_option
def command(
    source: str,
    tiers: Path | None,
    upstream: str | None,
    timeout: float,
    tool_call: bool | None,
    model: str | None,
) -> None:
    """Run an MCP server: core, and the rest behind a search."""
    registry = open_registry(source, model)
    api.serve(registry, tiers=tiers, upstream=upstream, timeout=timeout, tool_call=tool_call)
