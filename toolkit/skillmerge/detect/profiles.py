"""An entry as detection reads it."""

import re
from dataclasses import dataclass
from functools import cached_property

from skillmerge.detect.scope import scope_of
from skillmerge.detect.terms import STEM_LETTERS
from skillmerge.detect.vocabulary import EMPTY_WORDS, actions_in
from skillmerge.model import Entry
from skillmerge.text import words

# A description says what it does within its first words.
OPENING_WORDS = 14

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")


@dataclass(frozen=True)
class Profile:
    entry: Entry
    scope: str
    name_words: tuple[str, ...]

    @cached_property
    def words(self) -> list[str]:
        return words(self.scope)

    @cached_property
    def stems(self) -> dict[str, str]:
        """The description's telling words in order, by how they start."""
        return {
            word[:STEM_LETTERS]: word
            for word in self.words
            if len(word) > 1 and word not in EMPTY_WORDS
        }

    @cached_property
    def content(self) -> str:
        return self.entry.content

    @cached_property
    def action(self) -> tuple[str, str]:
        """The kind of action that the description opens with, and its word for it."""
        return next(iter(actions_in(self.words[:OPENING_WORDS]).items()), ("", ""))

    @property
    def spoken_name(self) -> str:
        return " ".join(self.name_words)

    def mentions(self, other: "Profile") -> bool:
        """Whether it names the other. A one-word name counts only as `name` or /name."""
        name = other.entry.name
        if name == self.entry.name:
            return False
        marks = "`/" if len(other.name_words) < 2 else ""
        return _names(self.entry.listing, name, marks) or _names(self.content, name, marks)


def profile_of(entry: Entry) -> Profile:
    name_words = tuple(words(_CAMEL_HUMP.sub(" ", entry.name))) or (entry.name,)
    return Profile(entry, scope_of(entry.listing) or " ".join(name_words), name_words)


def _names(text: str, name: str, marks: str) -> bool:
    start = text.find(name) if name else -1
    while start >= 0:
        end = start + len(name)
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        whole = not any(edge.isalnum() or edge in "-_" for edge in (before, after))
        if whole and (not marks or before in marks):
            return True
        start = text.find(name, end)
    return False
