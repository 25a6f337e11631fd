"""The files that ship beside this package, and the Jinja templates among them."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from skillmerge.report.graph import palette, tiles


def asset(path: str) -> str:
    return files(__package__).joinpath(path).read_text(encoding="utf-8")


def fill(name: str, **values: Any) -> str:
    """A template from `assets/`. Every value is escaped."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    template = environment.from_string(asset(f"assets/{name}"))
    return template.render(palette=palette, tiles=tiles, **values)
