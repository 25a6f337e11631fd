"""A name for a merged tool. A model reads it first, so it says what the tool covers."""

from collections.abc import Callable, Iterator, Sequence

from skillmerge.detect.vocabulary import ACTION_OF
from skillmerge.merge.naming import MAX_NAME_LENGTH, numbered, suggest_name, tokens
from skillmerge.paths import shared_length

_SPELLED_CASES = 3
_SPELLED_WORDS = 7
_VERBS = {*ACTION_OF, "assign", "manage", "set"}


def tool_name(names: Sequence[str], is_free: Callable[[str], bool], separator: str) -> str:
    """The words that `names` share; else with their cases spelled out; else with "any"."""

    def fits(name: str) -> bool:
        # Never a member's: a call to it would fail, and a grant for it would cover every case.
        return name not in names and len(name) <= MAX_NAME_LENGTH and is_free(name)

    def is_telling(name: str) -> bool:
        return separator in name and fits(name)  # a lone `search` would claim every search

    split = [tokens(name) or ["tool"] for name in names]
    singular = ["_".join(_singular(w) if w.endswith("ies") else w for w in name) for name in split]
    for spellings in (names, singular):
        if name := suggest_name(spellings, is_telling, "", separator):
            return name
    shared = tokens(suggest_name(names, lambda _: True, "", separator))
    for words in _spelled(split, shared) if len(names) <= _SPELLED_CASES else ():
        if len(words) <= _SPELLED_WORDS and fits(separator.join(words)):
            return separator.join(words)
    return numbered(separator.join(_with_any(shared or split[0])), fits, separator)


def _singular(word: str) -> str:
    return f"{word[:-3]}y" if word.endswith("ies") else word.removesuffix("s")


def _spelled(names: Sequence[list[str]], shared: list[str]) -> Iterator[list[str]]:
    """What differs, as a list where it differs: `create_or_update_page`, `get_page_or_history`."""
    start = shared_length(*names)
    end = shared_length(*(name[start:][::-1] for name in names))
    head, tail = names[0][:start], names[0][len(names[0]) - end :]
    middles = [middle for name in names if (middle := name[start : len(name) - end])]
    told = set(map(_singular, shared))
    if len(middles) == len(names):
        if head or tail or not shared:
            yield [*head, *_listed(middles), *tail]
        elif all(rests := [[w for w in name if _singular(w) not in told] for name in names]):
            yield [*_listed(rests), *shared]
    elif len(head) > 1 and middles:  # after a lone verb, what differs is no noun: add_inline_note
        yield [*_listed([head, *middles]), *tail]


def _listed(items: Sequence[list[str]]) -> list[str]:
    return [word for item in items for word in ("or", *item)][1:]


def _with_any(words: list[str]) -> list[str]:
    """After a leading verb, `get_any_comment`; else at the end, `storage_blob_get_any`."""
    place = 1 if words[0] in _VERBS else len(words)
    return [*words[:place], "any", *words[place:]]
