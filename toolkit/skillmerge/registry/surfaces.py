"""Reading `surfaces.yaml`: which part of the catalogue each surface sees."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillmerge.config import Settings
from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.text import read_text
from skillmerge.yamlio import as_list, known_keys, load_yaml

_KEYS = ("include_tags", "exclude_tags", "max_resident_tokens", "description")


@dataclass(frozen=True)
class Surface:
    name: str
    include_tags: frozenset[str] = frozenset()  # none means every entry
    exclude_tags: frozenset[str] = frozenset()
    max_resident_tokens: int | None = None

    def shows(self, tags: Iterable[str]) -> bool:
        folded = {tag.casefold() for tag in tags}
        included = not self.include_tags or bool(folded & self.include_tags)
        return included and not folded & self.exclude_tags


def load_surfaces(settings: Settings, file: Path | None = None) -> dict[str, Surface]:
    """The surfaces in `file` or in the settings' file; none if the default file is absent."""
    path = file or settings.folder / settings.surfaces
    if not (file or path.exists() or settings.surfaces != Settings.surfaces):
        return {}
    document = load_yaml(read_text(path, MAX_SETTINGS_BYTES), path) or {}
    surfaces = known_keys(document, ("surfaces",), "the file", path).get("surfaces") or {}
    if not isinstance(surfaces, dict):
        remedy = "Map each surface's name to its include_tags."
        raise SkillmergeError("'surfaces' is not a mapping", path=path, remedy=remedy)
    return {name: _surface(name, keys, path) for name, keys in surfaces.items()}


def _surface(name: str, keys: Any, path: Path) -> Surface:
    keys = known_keys(keys or {}, _KEYS, f"surface '{name}'", path)
    budget = str(keys.get("max_resident_tokens", "")).replace("_", "").replace(",", "")
    if budget and not budget.isdecimal():
        cause = f"max_resident_tokens of surface '{name}' is '{keys['max_resident_tokens']}'"
        raise SkillmergeError(cause, path=path, remedy="Set it to a whole number.")
    include, exclude = (
        frozenset(tag.casefold() for tag in as_list(keys.get(key))) for key in _KEYS[:2]
    )
    return Surface(name, include, exclude, int(budget) if budget else None)
