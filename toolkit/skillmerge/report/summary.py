"""A change set's summary, as Markdown fit for a pull request."""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator

from skillmerge.merge.proposal import Outcome, Proposal
from skillmerge.registry import Registry
from skillmerge.report.questions import questions_markdown
from skillmerge.text import estimate_tokens, one_line, plural, printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#@]|(?<!\w)_|_(?!\w)")


def summary_markdown(registry: Registry, outcome: Outcome) -> str:
    """No line can be taken for part of a patch, so `git apply` passes over it."""
    blocks = [_overview(registry, outcome)]
    blocks += [
        "\n".join(_merge(registry, proposal, outcome.shared_notes)) for proposal in outcome.merged
    ]
    if registry.kind == "skill" and outcome.merged:
        blocks.append("\n".join(_old_to_new(registry, outcome)))
    blocks += filter(None, [questions_markdown(outcome.questions, _code)])
    if outcome.refused:
        reasons = [
            f"- {_code(p.name)} ({b.code}): {_text(b.cause)} {_text(b.advice)}"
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
        *(f"- {_text(note)}" for note in (*outcome.shared_notes, *outcome.notes)),
    ]
    if carried := len(outcome.changes.carried):
        lines.append(
            f"- `apply` also moves {plural(carried, 'path')} that git does not list, such as "
            "ignored files; `git apply` leaves them behind."
        )
    return "\n".join(lines)


def _merge(registry: Registry, proposal: Proposal, said: Container[str]) -> Iterator[str]:
    spec = proposal.spec
    place = "" if proposal.target == proposal.name else f" in {_code(proposal.target)}"
    yield f"## {_code(proposal.name)}{place}\n"
    yield f"> {_text(spec.description)}\n"
    yield "| Case | Was | Owners |\n| :-- | :-- | :-- |"
    for entry in (registry.by_id[id] for id in spec.members):
        fate = ("kept" if entry.id == spec.keep else "retired") if spec.keep else "its own cases"
        case = _code(spec.cases[entry.id]) if entry.id in spec.cases else fate
        yield _row(case, _code(registry.label(entry)), _codes(registry.owners_of(entry)) or "none")
    yield f"\n- Resident tokens: {proposal.tokens_before:,} before, {proposal.tokens_after:,} after"
    if proposal.layout == "inline":
        yield "- Every case is a section of SKILL.md."
    elif proposal.layout == "in-place":
        yield "- Each member's folder stays where it is, and its SKILL.md becomes GUIDE.md."
    yield from (f"- {_text(note)}" for note in proposal.notes if note not in said)


def _old_to_new(registry: Registry, outcome: Outcome) -> Iterator[str]:
    yield "## For the release notes\n"
    yield "| Old name | New name | The old command |\n| :-- | :-- | :-- |"
    for proposal in outcome.merged:
        forwarded = {part for path in proposal.forwarders for part in re.split(r"[/.]", path)}
        for entry in (registry.by_id[id] for id in proposal.spec.members):
            if entry.name != proposal.name:
                works = not forwarded.isdisjoint((entry.name, posixpath.basename(entry.id)))
                fate = "still works" if works else "is gone"
                yield _row(_code(registry.label(entry)), _code(proposal.name), fate)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(one_line(text)))


def _code(text: str) -> str:
    text = printable(one_line(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _codes(items: Iterable[str]) -> str:
    return ", ".join(map(_code, items))
