"""The questions of a merge or a split, for a terminal, for a pull request and as data."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from skillmerge.report.terminal import styled, wrap
from skillmerge.rewrite.questions import Question
from skillmerge.text import plural, printable

_QUESTIONS_IN_A_TERMINAL = 8
_QUESTIONS_IN_MARKDOWN = 40
_SPOTS_IN_MARKDOWN = 5


def questions_text(questions: Sequence[Question], full_list: str) -> str:
    """The first place of each of the likeliest. `full_list` says where the rest can be read."""
    return "\n".join(_terminal_lines(questions, full_list)) if questions else ""


def _terminal_lines(questions: Sequence[Question], full_list: str) -> Iterator[str]:
    yield f"{_count(questions)}, left unchanged:"
    for question in questions[:_QUESTIONS_IN_A_TERMINAL]:
        spot, others = question.spots[0], len(question.spots) - 1
        yield f"  {styled(question.key, bold=True)}: {question.kind.reason}"
        yield printable(f"    {spot.key}") + f" and {others:,} more" * bool(others)
        if spot.text:
            yield printable(f"      now: {spot.text}")
        if spot.edit:
            yield printable(f"      yes: {spot.edit}")
    if more := len(questions[_QUESTIONS_IN_A_TERMINAL:]):
        yield f"  and {plural(more, 'more question')}"
    yield wrap(full_list)


def questions_markdown(
    questions: Sequence[Question], code: Callable[[str], str], answerable: bool = True
) -> str:
    """`code` makes a code span of any text."""
    if not questions:
        return ""
    lines = ["## Questions\n", f"{_count(questions)}, left unchanged."]
    if answerable:
        example = code(f"answers: {{{questions[0].key}: no}}")
        lines[-1] += f" Answer a question or one place in a plan, as in {example}."
    lines[-1] += " `--format json` lists every place.\n"
    for question in questions[:_QUESTIONS_IN_MARKDOWN]:
        lines.append(f"- {code(question.key)}: {question.kind.reason}")
        for spot in question.spots[:_SPOTS_IN_MARKDOWN]:
            shown = f" {code(spot.text)}" if spot.text else ""
            edit = f"; yes makes it {code(spot.edit)}" if spot.edit else ""
            lines.append(f"  - {code(spot.key)}{shown}{edit}")
        if more := len(question.spots[_SPOTS_IN_MARKDOWN:]):
            lines.append(f"  - and {plural(more, 'more place')}")
    if more := len(questions[_QUESTIONS_IN_MARKDOWN:]):
        lines.append(f"- and {plural(more, 'more question')}")
    return "\n".join(lines)


def questions_data(questions: Sequence[Question]) -> list[dict[str, Any]]:
    return [
        {
            "key": question.key,
            "name": question.name,
            "kind": question.kind.value,
            "reason": question.kind.reason,
            "places": [
                {"key": s.key, "path": s.path, "line": s.line, "text": s.text, "edit": s.edit}
                for s in question.spots
            ],
        }
        for question in questions
    ]


def _count(questions: Sequence[Question]) -> str:
    places = sum(len(question.spots) for question in questions)
    return f"{plural(len(questions), 'question')} about {plural(places, 'place')}"
