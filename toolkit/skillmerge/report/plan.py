"""What `plan` says of the plan that it wrote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from skillmerge.merge.fit import Fit, Planned
from skillmerge.merge.plan_file import PlanItem
from skillmerge.registry import Registry
from skillmerge.report.data import proposal_data
from skillmerge.report.terminal import command_line, wrap
from skillmerge.text import plural


def written_text(registry: Registry, planned: Planned, file: Path) -> str:
    items = planned.items
    lines = [fit_text(planned.fit, items)] if planned.fit else []
    if not items:
        return "\n".join([*lines, wrap(f"{file} holds no merge. You can add your own to it.")])
    skipped = sum(item.skip for item in items)
    marked = f", {skipped} of them blocked or unsure and marked `skip: true`" if skipped else ""
    lines.append(wrap(f"Wrote {plural(len(items), 'merge')} to {file}{marked}. Edit it, then:"))
    return "\n".join([*lines, f"  {command_line('diff', registry, '--plan', str(file))}"])


def fit_text(fit: Fit, items: Sequence[PlanItem]) -> str:
    client, before, after = fit.goal.client, fit.before, fit.after
    said = []
    if client and (before.left_out or not fit.goal.tokens):
        then = f", and {after.left_out or 'none'} after this plan" if before.left_out else ""
        said.append(f"{client.name} leaves out {plural(before.left_out, 'skill')} today{then}.")
    if fit.goal.tokens:
        said.append(f"The listing takes {before.tokens:,} tokens today, {after.tokens:,} after.")
    if counts := Counter(item.standing for item in items):
        members = sum(len(item.proposal.spec.members) for item in items)
        kinds = ", ".join(f"{count:,} {standing}" for standing, count in counts.items())
        said.append(f"It merges {members:,} skills into {len(items):,}: {kinds}.")
    if not fit.reached:
        said.append(
            "That is as near as merging gets. To go further, accept blockers with --allow, give "
            "each agent a part of the catalogue in surfaces.yaml, or put the skills behind a "
            "search with `skillmerge serve`."
        )
    return wrap(" ".join(said))


def plan_data(planned: Planned, file: Path | None) -> dict[str, Any]:
    merges = [
        proposal_data(item.proposal) | {"standing": item.standing, "skip": item.skip}
        for item in planned.items
    ]
    data: dict[str, Any] = {"path": file and str(file), "merges": merges}
    if fit := planned.fit:
        sizes = {"before": asdict(fit.before), "after": asdict(fit.after)}
        data["fit"] = {"reached": fit.reached, **sizes}
    return data
