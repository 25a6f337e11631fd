"""Text with its references spelled as they were before any merge.

Detection reads only words, and needs this for every skill on every run, so this is a plain
substitution and not the careful rewrite that `split` makes.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from skillmerge.model import Case, Skill
from skillmerge.registry.merged import GUIDE

_REACH = 300  # how far a case's label may stand from its skill's name
_OWN_GUIDE = re.compile(rf"{GUIDE}(?<![\w-]{GUIDE})")


class FormerWording:
    def __init__(self, skills: Iterable[Skill]) -> None:
        self._by_case: dict[str, list[tuple[Skill, Case]]] = defaultdict(list)
        for skill in skills:
            for case in skill.cases:
                self._by_case[case.name].append((skill, case))
        cases = "|".join(self._by_case)  # they hold only letters, digits and hyphens
        self._label = re.compile(rf" \(({cases}) case\)")
        self._step = re.compile(rf"/(?:SKILL\.md#case-)?({cases})(?![\w-])(/{GUIDE})?")

    def of(self, skill: Skill, holder: Skill, case: str = "") -> Skill:
        """`skill` is `holder` itself, or its `case`."""
        if not self._by_case:
            return skill
        body = self._text(skill.body, holder)
        for fellow in holder.cases if holder.inline else ():
            body = _from_own_folder(body, fellow, is_own=fellow.name == case)
        description = self._text(skill.description, holder)
        when_to_use = self._text(skill.when_to_use, holder)
        return replace(skill, body=body, description=description, when_to_use=when_to_use)

    def _text(self, text: str, holder: Skill) -> str:
        edits = [edit for found in self._label.finditer(text) for edit in self._name(text, found)]
        for found in self._step.finditer(text):
            edits += self._path(text, found, holder)
        if holder.cases and not holder.inline:
            edits += [(*found.span(), "SKILL.md") for found in _OWN_GUIDE.finditer(text)]
        pieces, position = [], 0
        for start, end, old in sorted(edits):
            if start >= position:
                pieces += [text[position:start], old]
                position = end
        return "".join(pieces) + text[position:]

    def _name(self, text: str, label: re.Match[str]) -> list[tuple[int, int, str]]:
        """`new` (x case) was `old`."""
        start, name, old = max(
            (
                text.rfind(s.name, max(0, label.start() - _REACH), label.start()),
                s.name,
                _as_written(c),
            )
            for s, c in self._by_case[label[1]]
        )
        return [(start, start + len(name), old), (*label.span(), "")] if start >= 0 else []

    def _path(self, text: str, step: re.Match[str], holder: Skill) -> list[tuple[int, int, str]]:
        """new/x was old; so was ../x, from a fellow case."""
        for skill, case in self._by_case[step[1]]:
            old = posixpath.basename(case.former_folder) + "/SKILL.md" * (
                step[0] != f"/{case.name}"
            )
            if text.endswith(folder := posixpath.basename(skill.id), 0, step.start()):
                return [(step.start() - len(folder), step.end(), old)]
            if skill is holder and text.endswith("..", 0, step.start()):
                return [(step.start() + 1, step.end(), old)]
        return []


def _as_written(case: Case) -> str:
    """A name that is really a title, such as "Rug Scan", is referred to by its folder."""
    return (
        case.former_name if case.former_name.islower() else posixpath.basename(case.former_folder)
    )


def _from_own_folder(body: str, case: Case, is_own: bool) -> str:
    """An inline section's paths into a case start from the merged folder."""
    old = "" if is_own else f"{posixpath.basename(case.former_folder)}/"
    path = rf"(?:(?<![\w/-])|(?<=[.}}]/)){case.name}/|(SKILL\.md)#case-{case.name}(?![\w-])"
    return re.sub(path, lambda found: old + (found[1] or ""), body)
