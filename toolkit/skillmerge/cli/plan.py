from pathlib import Path

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar
from skillmerge.cli.options import format_option, model_option, registry_argument, selection_options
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
@selection_options()
@format_option()
@model_option
def command(
    source: str,
    output: Path | None,
    force: bool,
    selection: "api.Selection | None",
    output_format: str,
    model: str | None,
) -> None:
    """Write the proposals, or the merges that you select, as YAML for you to edit."""
    from skillmerge.api.merging import plan_items
    from skillmerge.merge.plan_file import render_plan
    from skillmerge.report.data import proposal_data
    from skillmerge.report.terminal import command_line, wrap
    from skillmerge.text import plural

    registry = open_registry(source, model)
    with progress_bar() as progress:
        items = plan_items(registry, selection, progress=progress)
    plan = render_plan(registry, items)
    if output:
        if not force and output.is_file() and output.read_bytes() not in (b"", plan.encode()):
            remedy = "Pass --force to replace it, or choose another name."
            raise SkillmergeError("The file exists and may hold edits", path=output, remedy=remedy)
        output.write_bytes(plan.encode())
    if output_format == "json":
        merges = [
            proposal_data(i.proposal) | {"standing": i.standing, "skip": i.skip} for i in items
        ]
        emit_json({"path": output and str(output), "merges": merges})
    elif output and not items:
        emit(wrap(f"No merge is proposed, so {output} is empty. You can add your own to it."))
    elif output:
        skipped = sum(item.skip for item in items)
        marked = (
            f", {skipped} of them blocked or unsure, and marked `skip: true`" if skipped else ""
        )
        emit(wrap(f"Wrote {plural(len(items), 'merge')} to {output}{marked}. Edit it, then:"))
        emit(f"  {command_line('diff', registry, '--plan', str(output))}")
    else:
        emit(plan)
