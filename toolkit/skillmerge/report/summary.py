"""A change set's summary, as Markdown fit for a pull request."""

import re
from collections.abc import Iterable, Iterator

from skillmerge.merge.proposal import Outcome, Proposal
from skillmerge.registry import Registry
from skillmerge.text import estimate_tokens, one_line, plural, printable

_MENTIONS_SHOWN = 100
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#@]|(?<!\w)_|_(?!\w)")


def summary_markdown(registry: Registry, outcome: Outcome) -> str:
    """No line can be taken for part of a patch, so `git apply` passes over it."""
    blocks = [_overview(registry, outcome)]
    blocks += ["\n".join(_merge(registry, proposal)) for proposal in outcome.merged]
    if outcome.mentions:
        places = [
            f"- {_code(f'{m.path}:{m.line}')} {_code(m.name)}: {_text(m.reason)}"
            for m in outcome.mentions[:_MENTIONS_SHOWN]
        ]
        if more := len(outcome.mentions) - len(places):
            places.append(f"- {more:,} more; `--format json` lists them all.")
        blocks.append("\n".join(["## Mentions left alone\n", *places]))
    if outcome.refused:
        reasons = [
            f"- {_code(p.name)} ({b.code}): {_text(b.cause)} {_text(b.remedy)}"
            for p in outcome.refused
            for b in p.blockers
        ]
        blocks.append("\n".join(["## Blocked, and left out\n", *reasons]))
    return "\n\n".join(blocks) + "\n"


def _overview(registry: Registry, outcome: Outcome) -> str:
    members = sum(len(proposal.spec.members) for proposal in outcome.merged)
    before = sum(estimate_tokens(entry.resident) for entry in registry.entries)
    after = before - sum(proposal.tokens_saved for proposal in outcome.merged)
    lines = [
        f"# Merge {plural(members, registry.kind)} into {len(outcome.merged):,}\n",
        f"- Resident tokens, estimated: {before:,} before, {after:,} after",
        f"- Files changed: {len(outcome.changes.changes):,}",
        f"- Required reviewers: {_codes(outcome.reviewers) or 'none in CODEOWNERS'}",
        f"- Patch hash: {outcome.hash}",
        *(f"- {_text(note)}" for note in outcome.notes),
    ]
    if carried := len(outcome.changes.carried):
        lines.append(
            f"- `apply` also moves {plural(carried, 'path')} that git does not list, such as "
            "ignored files; `git apply` leaves them behind."
        )
    return "\n".join(lines)


def _merge(registry: Registry, proposal: Proposal) -> Iterator[str]:
    spec = proposal.spec
    place = "" if proposal.target == proposal.name else f" in {_code(proposal.target)}"
    yield f"## {_code(proposal.name)}{place}\n"
    yield f"> {_text(spec.description)}\n"
    yield "| Case | Was | Owners |\n| :-- | :-- | :-- |"
    for entry in (registry.by_id[id] for id in spec.members):
        fate = ("kept" if entry.id == spec.keep else "retired") if spec.keep else "its own cases"
        case = _code(spec.cases[entry.id]) if entry.id in spec.cases else fate
        cells = (case, _code(registry.label(entry)), _codes(registry.owners_of(entry)) or "none")
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield f"\n- Resident tokens: {proposal.tokens_before:,} before, {proposal.tokens_after:,} after"
    if proposal.layout == "inline":
        yield "- Every case is a section of SKILL.md."
    yield from (f"- {_text(note)}" for note in proposal.notes)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(one_line(text)))


def _code(text: str) -> str:
    text = printable(one_line(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _codes(items: Iterable[str]) -> str:
    return ", ".join(map(_code, items))
