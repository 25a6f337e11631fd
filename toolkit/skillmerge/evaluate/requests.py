"""Requests, and what each should lead to."""

import json
import posixpath
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.registry import Registry
from skillmerge.registry.merged import former_id
from skillmerge.registry.records import Record, read_records
from skillmerge.search.cases import cases_of
from skillmerge.yamlio import as_list

REQUEST_KEYS = ("request", "prompt", "query", "question")

_COLUMNS = {
    "request": REQUEST_KEYS[1:],
    "expected": ("expected skill", "expected skills", "expected tool", "expected tools"),
    "surface": (),
}
_NO_NAME = frozenset({"none", "null", "n/a", "-", "[]"})


@dataclass(frozen=True, slots=True)
class Want:
    id: str
    case: str = ""  # where the entry is a merged one and the label named one of its members


@dataclass(frozen=True, slots=True)
class Request:
    text: str
    wants: tuple[Want, ...] = ()
    avoid: Want | None = None  # with no wants: any other pick is right. None: only no pick is
    surface: str = ""
    place: str = ""  # file and line, for messages

    def after(self, moves: Mapping[str, Want]) -> "Request":
        """This request once each member, by id, has moved into its case."""

        def moved(want: Want) -> Want:
            target = moves.get(want.id, want)
            return Want(target.id, want.case or target.case)

        wants = tuple(dict.fromkeys(map(moved, self.wants)))
        return replace(self, wants=wants, avoid=self.avoid and moved(self.avoid))


def read_requests(registry: Registry, path: Path, *, labelled: bool = True) -> list[Request]:
    columns = {key: other for key, other in _COLUMNS.items() if labelled or key != "expected"}
    find = cache(partial(want_named, registry))
    requests = []
    for record in read_records(path, columns, optional=("surface",)):
        try:
            wants = tuple(dict.fromkeys(map(find, _names(registry, record))))
            text, surface = _text(record, "request"), _text(record, "surface")
            if not text:
                raise SkillmergeError(
                    "The request is empty", remedy="Fill it in or remove the row."
                )
        except SkillmergeError as error:
            cause = f"Line {record.line}: {error.cause}"
            raise SkillmergeError(cause, path=path, remedy=error.remedy) from error
        requests.append(Request(text, wants, surface=surface, place=f"{path}:{record.line}"))
    if not requests:
        raise SkillmergeError("No requests", path=path, remedy="Add one on each line.")
    return requests


def want_named(registry: Registry, name: str) -> Want:
    """What a label names: an entry, or the case that a retired name became."""
    spelled = name if name in registry.by_former_name else name.casefold()
    merged = registry.by_former_name.get(spelled)
    if merged is None or any(other is not merged for other in registry.by_name.get(spelled, ())):
        try:
            return Want(registry.find(name).id)
        except SkillmergeError:
            if former := _by_former_folder(registry, name):
                return former
            raise
    cases = [case.name for case in cases_of(merged) if case.former_name == spelled]
    return Want(merged.id, cases[0] if len(cases) == 1 else "")


def _by_former_folder(registry: Registry, reference: str) -> Want | None:
    for skill in registry.skills:
        for case in skill.cases:
            if reference in (former_id(skill.id, case), posixpath.basename(case.former_folder)):
                return Want(skill.id, case.name)
    return None


def _names(registry: Registry, record: Record) -> list[str]:
    value: Any = record.values.get("expected")
    if isinstance(value, str) and value.startswith("["):  # a list, saved into a CSV cell
        with suppress(ValueError, RecursionError):
            value = json.loads(value.replace("'", '"'))
    if isinstance(value, str):
        value = as_list(value.replace("|", ",").replace("\n", ","))
    if value is not None and not (
        isinstance(value, list) and all(isinstance(name, str) for name in value)
    ):
        remedy = "Give a name, a list of names, or [] for none."
        raise SkillmergeError("'expected' is not a name", remedy=remedy)
    return [n for n in as_list(value) if n in registry.by_name or n.casefold() not in _NO_NAME]


def _text(record: Record, column: str) -> str:
    value = record.values.get(column)
    if value is not None and not isinstance(value, str):
        raise SkillmergeError(f"'{column}' is not text", remedy="Put it in quotes.")
    return unicodedata.normalize("NFC", value or "").replace("\r\n", "\n").strip()
