"""Rows with named columns, from JSON Lines, a JSON array or CSV."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from os import PathLike
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.language import words
from skillmerge.limits import MAX_DATA_BYTES
from skillmerge.text import read_text

Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other names that it may go by."""

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 20
_STARTS_AS_JSON = re.compile(r'(?:\s|(?:#|//).*\n)*+(?:\{|\[\s*[\]{"])')
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]]|(?:#|//).*)*+")
_FENCED = re.compile(r"\A(\s*)```\w*(\r?\n.*)```\s*\Z", re.DOTALL)  # as pasted from a chat


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    values: Mapping[str, Any]  # by column. CSV gives stripped strings, JSON any value


def read_records(
    path: str | PathLike[str], columns: Columns, optional: Collection[str] = ()
) -> list[Record]:
    """Every row that is not empty. Only an `optional` column can be absent from a record."""
    text = _FENCED.sub(r"\1\2", read_text(path, MAX_DATA_BYTES))
    reader = _Reader(path, columns, [name for name in columns if name not in optional])
    if not text.strip():
        return []
    return list(reader.json_rows(text) if _STARTS_AS_JSON.match(text) else reader.csv_rows(text))


@dataclass(frozen=True)
class _Reader:
    path: str | PathLike[str]
    columns: Columns
    required: Sequence[str]

    def json_rows(self, text: str) -> Iterator[Record]:
        keys_of = lru_cache(maxsize=256)(self._places)
        for line, row in self._json_values(text):
            if not isinstance(row, dict):
                raise self._error(f"Line {line} is not a JSON object")
            places, values = keys_of(tuple(row)), list(row.values())
            if missing := self._missing(places):
                raise self._error(f"Line {line} has no '{missing[0]}'")
            yield Record(line, {name: values[place] for name, place in places.items()})

    def _json_values(self, text: str) -> Iterator[tuple[int, Any]]:
        decoder = json.JSONDecoder()
        line, start, end = 1, 0, 0
        while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                why = getattr(error, "msg", "too deep or too long").removesuffix(" at")
                raise self._error(f"Invalid JSON in the row at line {line}: {why}") from error
            yield line, value
        if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
            raise self._error(f"The JSON array is cut short after line {line}")

    def csv_rows(self, text: str) -> Iterator[Record]:
        separator, header_line, header = self._header(text)
        places = self._places(header)
        for line, cells in self._cells(text, separator, strict=True):
            if line <= header_line or cells == header:
                continue
            if any(cells[len(header) :]):
                cause = f"Line {line} has more cells than the header"
                remedy = f"Put double quotes around a value that holds {separator!r}."
                raise SkillmergeError(cause, path=self.path, remedy=remedy)
            cells += [""] * (len(header) - len(cells))
            yield Record(line, {name: cells[place] for name, place in places.items()})

    def _header(self, text: str) -> tuple[str, int, list[str]]:
        """The separator and the row that name the most columns."""
        rows = [
            (separator, line, cells)
            for separator in _SEPARATORS
            for line, cells in islice(self._cells(text, separator), _HEADER_WITHIN_ROWS)
        ]
        best = max(rows, key=lambda row: len(self._places(row[2])), default=(",", 1, []))
        if missing := self._missing(self._places(best[2])):
            raise self._error(f"No column is named '{missing[0]}'")
        return best

    def _cells(
        self, text: str, separator: str, strict: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        source = io.StringIO(text, newline="")
        rows = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for row in rows:
                if any(cells := [cell.strip() for cell in row]):
                    yield line, cells
                line = rows.line_num + 1
        except csv.Error as error:
            if strict:
                remedy = 'Check its quotes: one inside a quoted value is written "".'
                cause = f"Invalid CSV in the row at line {line}: {error}"
                raise SkillmergeError(cause, path=self.path, remedy=remedy) from error

    def _places(self, header: Sequence[str]) -> dict[str, int]:
        """Where each known column is. Its own name wins over its other names."""
        spelled = ["".join(words(cell)) for cell in header]
        places = {}
        for name, others in self.columns.items():
            spellings = ("".join(words(spelling)) for spelling in (name, *others))
            if found := next((s for s in spellings if s in spelled), None):
                if spelled.count(found) > 1 and len(set(spelled)) > 1:
                    cause = f"Two columns are named '{name}'"
                    raise SkillmergeError(cause, path=self.path, remedy="Remove or rename one.")
                places[name] = spelled.index(found)
        return places

    def _missing(self, places: Collection[str]) -> list[str]:
        return [name for name in self.required if name not in places]

    def _error(self, cause: str) -> SkillmergeError:
        remedy = f"Give JSON Lines, or CSV with a header, with: {', '.join(self.columns)}."
        return SkillmergeError(cause, path=self.path, remedy=remedy)
