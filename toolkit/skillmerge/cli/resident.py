"""`skillmerge resident`"""

from pathlib import Path

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar, warn
from skillmerge.cli.options import format_option, model_option, registry_argument

surfaces_option = click.option(
    "--surfaces",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The surfaces.  [default: surfaces.yaml]",
)
k_option = click.option(
    "-k",
    "--k",
    type=click.IntRange(1),
    default=15,
    metavar="N",
    help="How many to retrieve for a request.  [default: 15]",
)


@click.command("resident")
@registry_argument
@click.option(
    "--client",
    default="",
    metavar="ID",
    help="What this client sends: claude, codex, copilot, gemini or opencode.",
)
@click.option("--surface", default="", metavar="NAME", help="What this surface lists.")
@click.option("--request", metavar="TEXT", help="What is retrieved for this request.")
@click.option("--domain", default="", metavar="NAME", help="What a router lists in this domain.")
@click.option("--domains", is_flag=True, help="The domains that a router chooses between.")
@k_option
@surfaces_option
@model_option
@format_option()
def command(
    source: str,
    client: str,
    surface: str,
    request: str | None,
    domain: str,
    domains: bool,
    k: int,
    surfaces: Path | None,
    model: str | None,
    output_format: str,
) -> None:
    """Print the block of descriptions that an agent would get.

    With no option, the whole catalogue. --surface also narrows --client, --request and --domain.
    """
    from skillmerge.text import plural, printable

    registry = open_registry(source, model)
    with progress_bar() as progress:
        block = api.resident(
            registry,
            client=client,
            surface=surface,
            request=request,
            domain=domain,
            domains=domains,
            k=k,
            surfaces=surfaces,
            progress=progress,
        )
    if output_format == "json":
        emit_json({"names": block.names, "tokens": block.tokens, "text": block.text})
        return
    emit(printable(block.text))
    listed = plural(len(block.names), "domain" if domains else registry.kind)
    warn(f"{listed}, an estimated {plural(block.tokens, 'token')}.")
