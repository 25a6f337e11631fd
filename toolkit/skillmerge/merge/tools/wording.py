"""What one parameter of a merged tool says about the cases that use it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from skillmerge.text import one_line


@dataclass(frozen=True)
class Use:
    """A parameter as one case has it."""

    description: str
    required: bool
    facts: Mapping[str, Any]  # what the merged schema cannot say for it, such as its default


def describe(uses: Mapping[str, Use], cases: Collection[str]) -> str:
    parts = _by_case({case: one_line(use.description) for case, use in uses.items()})
    needing = [case for case, use in uses.items() if use.required]
    if len(uses) < len(cases):
        always = " (required)" if len(needing) == len(uses) else ""
        parts.append(f"Only for {', '.join(uses)}{always}")
    if 0 < len(needing) < len(uses):
        parts.append(f"Required for {', '.join(needing)}")
    parts += _by_case({case: _facts(use.facts) for case, use in uses.items()})
    if len(parts) == 1 and len(uses) == len(cases):
        return parts[0]
    return " ".join(part if part[-1] in ".!?" else f"{part}." for part in parts)


def grouped(said: Iterable[tuple[str, str]]) -> str:
    """`X in a, b; Y in c`, from pairs of a tool's name and what it has."""
    return "; ".join(f"{what} in {', '.join(names)}" for what, names in _groups(said).items())


def _groups(said: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, text in said:
        groups[text].append(name)
    return groups


def _by_case(texts: Mapping[str, str]) -> list[str]:
    groups = _groups(texts.items())
    if len(groups) == 1:
        return [text for text in groups if text]
    return [f"For {', '.join(cases)}: {text}" for text, cases in groups.items() if text]


def _facts(facts: Mapping[str, Any]) -> str:
    told = ", ".join(f"{key} {json.dumps(fact, ensure_ascii=False)}" for key, fact in facts.items())
    return told[:1].upper() + told[1:]
