"""A patch as a terminal shows it, and what `apply` and `split` say they did."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skillmerge.merge.proposal import Outcome
from skillmerge.registry import Registry
from skillmerge.report.questions import questions_text
from skillmerge.report.terminal import command_line, styled, wrap
from skillmerge.text import plural

_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def coloured_patch(patch: bytes) -> str:
    lines = patch.decode(errors="replace").replace("\r\n", "\n").split("\n")
    return "\n".join(
        styled(line, fg=_LINE_COLOURS.get(line[:1]), bold=line.startswith("diff --git"))
        for line in lines[:-1]
    )


def applied_text(registry: Registry, outcome: Outcome, all_questions: Path | None = None) -> str:
    """`all_questions` is the file that lists every place."""
    return "\n".join(_applied(registry, outcome, all_questions))


def _where_to_read(file: Path | None) -> str:
    listed = f"{file} lists every place. " if file else ""
    return f"{listed}Edit them by hand, or undo and answer them in a plan."


def _applied(registry: Registry, outcome: Outcome, all_questions: Path | None) -> Iterator[str]:
    for proposal in outcome.merged:
        members = ", ".join(registry.label(registry.by_id[id]) for id in proposal.spec.members)
        yield wrap(f"Merged {members} into {proposal.target}.", rest="  ")
        own = (note for note in proposal.notes if note not in outcome.shared_notes)
        yield from (wrap(note, "  ", "    ") for note in own)
    yield from map(wrap, (*outcome.shared_notes, *outcome.notes))
    by_codes = defaultdict(list)
    for proposal in outcome.refused:
        codes = ", ".join(sorted({blocker.code for blocker in proposal.blockers}))
        by_codes[codes].append(f"{proposal.name} ({proposal.id})")
    for codes, names in by_codes.items():
        yield wrap(f"Left out, blocked by {codes}: {', '.join(names)}.", rest="  ")
    if outcome.refused:
        explain = command_line("diff", registry, "--only", outcome.refused[0].id)
        yield f"For a cause and its remedy: {styled(explain, fg='cyan')}"
    if not outcome.changes:
        yield "Nothing to do: no file was changed."
        return
    if questions := questions_text(outcome.questions, _where_to_read(all_questions)):
        yield f"\n{questions}"
    yield f"\nChanged {plural(len(outcome.changes.changes), 'file')} (patch {outcome.hash})."
    if outcome.reviewers:
        yield wrap(f"Required reviewers: {' '.join(outcome.reviewers)}", rest="  ")
    yield f"To take it back: {styled(command_line('undo', registry), fg='cyan')}"
