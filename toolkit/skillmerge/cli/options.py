"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from skillmerge import api

_Command = TypeVar("_Command", bound=Callable[..., Any])

registry_argument = click.argument("source", metavar="[REGISTRY]", default=".")
model_option = click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="A sentence-transformers model in place of the default; needs the [st] extra.",
)


def format_option(*more: str) -> Callable[[_Command], _Command]:
    choices = click.Choice(["text", "json", *more], case_sensitive=False)
    return click.option("--format", "output_format", type=choices, default="text", help="Output.")


def selection_options(*, simulated: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Give the command a `selection`: an `api.Selection`, or None if none was asked for."""
    options = [
        click.option("--all", "every", is_flag=True, help="Every unblocked proposal."),
        click.option("--only", multiple=True, metavar="CLUSTER_ID", help="One cluster; repeats."),
        click.option("--plan", type=click.Path(path_type=Path), help="The merges in a plan file."),
        click.option("--merge", multiple=True, metavar="A,B,C", help="These members; repeats."),
        click.option("--into", multiple=True, metavar="NAME", help="The name of each --merge."),
    ]
    if simulated:
        note = "Simulate blocked merges too."
        options.append(click.option("--ignore-blockers", is_flag=True, help=note))

    def decorate(command: Callable[..., Any]) -> Any:
        @functools.wraps(command)
        def with_selection(
            every: bool,
            only: tuple[str, ...],
            plan: Path | None,
            merge: tuple[str, ...],
            into: tuple[str, ...],
            ignore_blockers: bool = False,
            **rest: Any,
        ) -> Any:
            selection = None
            if every or only or plan or merge or into or ignore_blockers:
                selection = api.Selection(
                    all=every,
                    only=only,
                    plan=plan,
                    merge=[group.split(",") for group in merge],
                    into=into,
                    ignore_blockers=ignore_blockers,
                )
            return command(selection=selection, **rest)

        return functools.reduce(lambda f, option: option(f), reversed(options), with_selection)

    return decorate
