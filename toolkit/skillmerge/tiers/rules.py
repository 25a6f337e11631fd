"""What `check` holds a tiers file to."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillmerge.registry import Registry
from skillmerge.tiers.file import Tiers, entry_named
from skillmerge.tiers.search_tool import core_tokens


@dataclass(frozen=True)
class TierFinding:
    rule: Literal["core-growth", "core-budget", "stale-tier"]
    message: str
    path: str  # relative to the registry
    line: int = 1


def tier_findings(registry: Registry, tiers: Tiers) -> list[TierFinding]:
    path = Path(os.path.relpath(tiers.path.resolve(), registry.folder)).as_posix()
    findings = []
    for name, reason in tiers.core.items():
        line = tiers.lines.get(name, 1)
        if entry_named(registry, name) is None:
            message = f"'{name}' is core, but names no one {registry.kind}. Correct or remove it."
            findings.append(TierFinding("stale-tier", message, path, line))
        elif not reason:
            message = f"'{name}' joined core with no reason. Write why after its name, or defer it."
            findings.append(TierFinding("core-growth", message, path, line))
    core = tiers.core_of(registry)
    tokens = core_tokens(core, searchable=len(core) < len(registry.entries))
    if 0 < (budget := registry.settings.tier.budget) < tokens:
        message = (
            f"Core takes {tokens:,} tokens, over its budget of {budget:,}. "
            f"Defer or shorten a {registry.kind}, or raise `budget` under [tier]."
        )
        findings.append(TierFinding("core-budget", message, path, tiers.lines.get("core", 1)))
    return findings
