"""Settings, from `skillmerge.toml` or `[tool.skillmerge]` in `pyproject.toml`."""

import tomllib
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.text import paste_remedy, read_text
from skillmerge.yamlio import known_keys

_Section = TypeVar("_Section")
_SHARE = {"range": (0, 1)}


@dataclass(frozen=True)
class DetectSettings:
    max_cluster_size: int = field(default=10, metadata={"range": (2, 64)})


@dataclass(frozen=True)
class CheckSettings:
    disable: tuple[str, ...] = ()  # rule ids
    accuracy_floor: float = field(default=0.0, metadata=_SHARE)  # 0 sets no floor


@dataclass(frozen=True)
class TokenSettings:
    budget: int = 0  # resident tokens; 0 sets no budget
    context_window: int = 0  # 0 takes each client's default model


@dataclass(frozen=True)
class TierSettings:
    first_turn_share: float = field(default=0.1, metadata=_SHARE)
    conversation_share: float = field(default=0.5, metadata=_SHARE)
    max_close_deferred: int = 2
    budget: int = 10_000
    pin_core: tuple[str, ...] = ()
    pin_deferred: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """Paths and patterns are relative to `folder`, where the settings file is."""

    folder: Path = field(default=Path(), metadata={"derived": True})
    exclude: tuple[str, ...] = ()
    mirrors: tuple[str, ...] = ()  # folders of copies, which are never the source
    generated: tuple[str, ...] = ()  # folders that a build writes
    live: tuple[str, ...] = ()  # folders that are never set aside
    kind: str = ""  # "skill" or "tool": what to read in a folder that has both
    model: str = ""
    descriptive_keys: tuple[str, ...] = ()
    baseline: str = "skillmerge-baseline.yaml"
    surfaces: str = "surfaces.yaml"
    tiers: str = "tiers.yaml"
    requests: str = ""
    detect: DetectSettings = DetectSettings()
    check: CheckSettings = CheckSettings()
    tokens: TokenSettings = TokenSettings()
    tier: TierSettings = TierSettings()


def load_settings(registry: Path, top: Path) -> Settings:
    """The nearest settings from `registry` up to `top`, or the defaults."""
    for folder in (registry, *registry.parents):
        if not folder.is_relative_to(top):
            break
        for name in ("skillmerge.toml", "pyproject.toml"):
            if (table := _read_table(folder / name)) is not None:
                return _filled(Settings(folder), table, "the settings", folder / name)
    return Settings(registry)


def _read_table(path: Path) -> Any:
    if not path.is_file():
        return None
    text = read_text(path, MAX_SETTINGS_BYTES)
    shared = path.name == "pyproject.toml"
    if shared and "skillmerge" not in text:
        return None
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # TOML may be indented with tabs, so those are no fault.
        remedy = paste_remedy(text.expandtabs()) or "Correct it; strings need quotes."
        raise SkillmergeError(f"Invalid TOML: {error}", path=path, remedy=remedy) from error
    tool = document.get("tool")
    nested = tool.get("skillmerge") if isinstance(tool, dict) else None
    return nested if shared or (nested is not None and len(document) == 1) else document


def _filled(defaults: _Section, table: Any, what: str, path: Path) -> _Section:
    assert is_dataclass(defaults) and not isinstance(defaults, type)
    known = {f.name.replace("_", "-"): f for f in fields(defaults) if "derived" not in f.metadata}
    values = {}
    for key, value in known_keys(table, known, what, path).items():
        default = getattr(defaults, known[key].name)
        if is_dataclass(default):
            value = _filled(default, value, f"[{key}]", path)
        elif wanted := _mismatch(value, default, known[key].metadata.get("range")):
            cause = f"'{key}' in {what} is {value!r}"
            raise SkillmergeError(cause, path=path, remedy=f"Set it to {wanted}.")
        values[known[key].name] = tuple(value) if isinstance(value, list) else value
    return replace(defaults, **values)


def _mismatch(value: Any, default: Any, bounds: tuple[float, float] | None) -> str:
    """What `value` should have been, or nothing if it fits."""
    if isinstance(default, str):
        return "" if isinstance(value, str) else "a string"
    if isinstance(default, tuple):
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return "" if fits else 'a list of strings, such as ["a", "b"]'
    low, high = bounds or (0, float("inf"))
    if type(value) in (int, type(default)) and low <= value <= high:
        return ""
    kind = "a whole number" if isinstance(default, int) else "a number"
    return f"{kind} from {low} to {high}" if bounds else f"{kind}, 0 or more"
