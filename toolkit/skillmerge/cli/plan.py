from pathlib import Path

import click

from skillmerge import api
from skillmerge.cli.console import emit, emit_json, open_registry, progress_bar
from skillmerge.cli.options import format_option, model_option, registry_argument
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
@format_option()
@model_option
def command(
    source: str, output: Path | None, force: bool, output_format: str, model: str | None
) -> None:
    """Write the proposals as YAML for you to edit."""
    from skillmerge.merge.plan_file import render_plan
    from skillmerge.report.data import proposal_data
    from skillmerge.report.terminal import command_line, wrap
    from skillmerge.text import plural

    with progress_bar() as progress:
        survey = api.detect(open_registry(source, model), progress=progress)
    plan, proposals = render_plan(survey), survey.proposals.values()
    if output:
        if not force and output.is_file() and output.read_bytes() not in (b"", plan.encode()):
            remedy = "Pass --force to replace it, or choose another name."
            raise SkillmergeError("The file exists and may hold edits", path=output, remedy=remedy)
        output.write_bytes(plan.encode())
    if output_format == "json":
        emit_json({"path": output and str(output), "merges": list(map(proposal_data, proposals))})
    elif output and not proposals:
        emit(wrap(f"No merge is proposed, so {output} is empty. You can add your own to it."))
    elif output:
        blocked = sum(bool(proposal.blockers) for proposal in proposals)
        skipped = f", {blocked} of them blocked and marked `skip: true`" if blocked else ""
        emit(wrap(f"Wrote {plural(len(proposals), 'merge')} to {output}{skipped}. Edit it, then:"))
        emit(f"  {command_line('diff', survey.registry, '--plan', str(output))}")
    else:
        emit(plan)
