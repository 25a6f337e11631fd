"""What `tokens` prints."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from skillmerge.clients.cost import ClientLimit, Cost, Totals
from skillmerge.report.terminal import table, wrap
from skillmerge.text import plural, some

_GROUPS = ("described", "named_only", "left_out", "hidden", "not_loaded")


def cost_json(cost: Cost) -> dict[str, Any]:
    report = {
        "tokenizer": cost.tokenizer or None,
        "estimate": not cost.tokenizer,
        "budget": cost.budget or None,
        "context_window": cost.context_window or None,
        **_totals_json(cost.before, cost.budget),
    }
    if cost.after:
        report["after"] = _totals_json(cost.after, cost.budget)
        report["resident_saved"] = cost.before.resident - cost.after.resident
        report["merged_into"] = dict(cost.moves)
    return report | {"notes": cost.notes}


def _totals_json(totals: Totals, budget: int) -> dict[str, Any]:
    return {
        "resident": totals.resident,
        "body": totals.body,
        "bundled": totals.bundled,
        "over_budget": 0 < budget < totals.resident,
        "clients": [_client_json(limit) for limit in totals.clients],
        "surfaces": {s.name: asdict(s) | {"over": s.over} for s in totals.surfaces},
        "skills": [asdict(entry) for entry in totals.entries],
    }


def _client_json(limit: ClientLimit) -> dict[str, Any]:
    shown = limit.listing
    groups = {group: getattr(shown, group) for group in _GROUPS}
    return {
        **{key: value for key, value in vars(limit).items() if key != "listing"},
        "version": shown.client.version,
        **{group: len(ids) for group, ids in groups.items()},
        "skills": groups,
    }


def cost_text(cost: Cost, top: int) -> str:
    how = f"by {cost.tokenizer}" if cost.tokenizer else "an estimate at four characters a token"
    counted = plural(len(cost.before.entries), cost.kind)
    sections = [
        wrap(f"Tokens of {counted}: {how}."),
        _totals(cost),
        _clients(cost),
        "\n".join(wrap(line, "", "  ") for line in _unseen(cost, top)),
        _merges(cost),
        _dearest(cost, top),
        _surfaces(cost),
        "\n".join(wrap(line, "", "  ") for line in _limits(cost)),
        "\n".join(map(wrap, cost.notes)),
    ]
    return "\n\n".join(filter(None, sections))


def _totals(cost: Cost) -> str:
    lines = [("resident", "Resident, on every request")]
    if cost.kind == "skill":
        lines += [("body", "Bodies, once picked"), ("bundled", "Bundled files, on demand")]
    if not cost.after:
        return table([(label, f"{getattr(cost.before, key):,}") for key, label in lines], "<>")
    rows = [("", "Before", "After", "Change")]
    rows.append(_change(f"{cost.kind.title()}s", len(cost.before.entries), len(cost.after.entries)))
    rows += [_change(t, getattr(cost.before, key), getattr(cost.after, key)) for key, t in lines]
    note = "\nA merged skill's body is its branch; its guides count as bundled files."
    return table(rows, "<>>>") + note * (cost.kind == "skill" and bool(cost.moves))


def _change(label: str, before: int, after: int) -> tuple[str, str, str, str]:
    return label, f"{before:,}", f"{after:,}", f"{after / before - 1:+.1%}" if before else ""


def _clients(cost: Cost) -> str:
    if cost.kind == "tool":
        return ""
    window = f" at {cost.context_window:,} tokens" if cost.context_window else ""
    rows = [[f"What clients show{window}", "Described", "Named only", "Left out", "Tokens"]]
    for old, new in zip(cost.before.clients, (cost.after or cost.before).clients, strict=True):
        cells = zip(_counts(old), _counts(new), strict=True)
        rows.append([old.client, *(a if a == b else f"{a} -> {b}" for a, b in cells)])
    return table(rows, "<>>>>")


def _counts(limit: ClientLimit) -> list[str]:
    shown = limit.listing
    counts = (*map(len, (shown.described, shown.named_only, shown.left_out)), limit.listing_tokens)
    return [f"{count:,}" for count in counts]


def _unseen(cost: Cost, top: int) -> Iterator[str]:
    """Who loses a description or a place, by name."""
    totals = cost.after or cost.before
    labels = _labels(totals)
    clients: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for limit in totals.clients:
        shown = limit.listing
        groups = {
            "Named only by": shown.named_only if shown.client.room.described else (),
            "Left out by": shown.left_out,
            "Not loaded by": tuple(shown.not_loaded),
        }
        for group in groups.items():
            clients.setdefault(group, []).append(limit.client)
    for (heading, ids), names in clients.items():
        if skills := [labels[id] for id in ids]:
            listed = some(skills, 3 if top else len(skills))
            yield f"{heading} {', '.join(names)}{', after' * bool(cost.after)}: {listed}."
    if crowded := next((limit for limit in totals.clients if limit.listing.left_out), None):
        yield f"`skillmerge plan --fit {crowded.id}` plans the merges that make room."


def _labels(totals: Totals) -> dict[str, str]:
    names = Counter(entry.name for entry in totals.entries)
    return {e.id: e.id if names[e.name] > 1 else e.name for e in totals.entries}


def _merges(cost: Cost) -> str:
    if not (cost.after and cost.moves):
        return ""
    members: Counter[str] = Counter()
    for entry in cost.before.entries:
        members[cost.moves.get(entry.id, "")] += entry.resident
    rows = [_change(e.name, members[e.id], e.resident) for e in cost.after.entries if members[e.id]]
    return table([("Resident, by merge", "Before", "After", "Change"), *rows], "<>>>")


def _dearest(cost: Cost, top: int) -> str:
    entries = (cost.after or cost.before).entries
    labels = _labels(cost.after or cost.before)
    rows = [(cost.kind.title() + ", after" * bool(cost.after), "Resident", "Body", "Bundled")]
    rows += [
        (labels[e.id], f"{e.resident:,}", f"{e.body:,}", f"{e.bundled:,}")
        for e in entries[: top or None]
    ]
    columns = 4 if cost.kind == "skill" else 2
    more = len(entries) - len(rows) + 1
    rest = f"\n... and {more:,} more; --top 0 lists them all." if more else ""
    return table([row[:columns] for row in rows], "<>>>"[:columns]) + rest


def _surfaces(cost: Cost) -> str:
    after = cost.after or cost.before
    rows = [["Surface", f"{cost.kind.title()}s", "Before", "Resident", "Budget", ""]]
    for old, new in zip(cost.before.surfaces, after.surfaces, strict=True):
        budget = "" if new.budget is None else f"{new.budget:,}"
        counts = [f"{number:,}" for number in (new.entries, old.tokens, new.tokens)]
        rows.append([new.name, *counts, budget, "over" * new.over])
    if not cost.after:
        rows = [row[:2] + row[3:] for row in rows]
    return table(rows, "<" + ">" * (len(rows[0]) - 1)) if after.surfaces else ""


def _limits(cost: Cost) -> Iterator[str]:
    totals = cost.after or cost.before
    if cost.budget:
        yield f"Budget: {_against(totals.resident, cost.budget)}."
    for limit in totals.clients:
        if cost.kind == "tool" and limit.tokens:
            outcome = f", so {limit.past_it}" * limit.over
            yield f"{limit.client}: {_against(totals.resident, limit.tokens)}{outcome}."
        if limit.cut:
            cut = plural(len(limit.cut), "description")
            length = limit.description_characters
            yield f"{limit.client} cuts {cut} at {length:,} characters: {some(limit.cut)}."
    if totals.uncounted_files:
        files = plural(totals.uncounted_files, "bundled file")
        yield f"Not counted: {files} (binary, linked, unreadable or over 8 MB)."


def _against(tokens: int, limit: int) -> str:
    return f"{tokens:,} of {limit:,} tokens" + f", {tokens - limit:,} over" * (tokens > limit)
