"""An entry as detection reads it."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from skillmerge.detect.scope import scope_of
from skillmerge.detect.vocabulary import ACTION_OF, EMPTY_WORDS, actions_in, stem, verbs_in
from skillmerge.model import Entry, Skill
from skillmerge.text import words, words_of_name

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2,}")
_BRIEF_CHARACTERS = 300


@dataclass(frozen=True)
class Profile:
    entry: Entry
    scope: str
    name_words: tuple[str, ...]

    @cached_property
    def words(self) -> list[str]:
        """The scope's words. In a script without spaces, each two characters are one."""
        if self.scope.isascii():
            return words(self.scope)
        return words(_UNSPACED.sub(_as_pairs, self.scope))

    @cached_property
    def frame(self) -> list[str]:
        """Its words less its own name: what a template would have supplied."""
        return [word for word in self.words if word not in self.name_words]

    @cached_property
    def stems(self) -> dict[str, str]:
        """The description's telling words in order, by stem."""
        return {
            stem(word): word for word in self.words if len(word) > 1 and word not in EMPTY_WORDS
        }

    @cached_property
    def uses(self) -> Counter[str]:
        """How often its name and description use each stem."""
        return Counter(map(stem, (*self.name_words, *self.words)))

    @cached_property
    def content(self) -> str:
        return self.entry.content

    @cached_property
    def is_brief(self) -> bool:
        """Whether it is a skill whose body is too short to share many words with any other."""
        return isinstance(self.entry, Skill) and len(self.content) < _BRIEF_CHARACTERS

    @cached_property
    def verbs(self) -> list[str]:
        return verbs_in(self.words)

    @cached_property
    def actions(self) -> dict[str, float]:
        """A unit vector over the kinds of action that it describes. Early verbs count most."""
        weights: dict[str, float] = {}
        for place, verb in enumerate(self.verbs, 1):
            weights[ACTION_OF[verb]] = weights.get(ACTION_OF[verb], 0) + 1 / place
        length = math.hypot(*weights.values())
        return {action: weight / length for action, weight in weights.items()}

    @cached_property
    def named_actions(self) -> dict[str, str]:
        return actions_in(self.name_words)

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
    name_words = tuple(words_of_name(entry.name)) or (entry.name,)
    return Profile(entry, scope_of(entry.listing) or " ".join(name_words), name_words)


def _as_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(a + b for a, b in pairwise(run[0]))} "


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
