"""Text as the terms that a lexical search matches."""

import re
from functools import lru_cache
from itertools import pairwise

from skillmerge.text import words, words_of_name

# Not detection's EMPTY_WORDS: in a request, "get", "new" and "user" tell one tool from another.
FILLER = frozenset(
    "a an and are as at be by can do does for from how i in is it its me my of on or our please "  # noqa: SIM905
    "that the these this those to we what which with you your".split()
)
# Also too vague to show to a person as what a request or a domain is about.
SAYS_NOTHING = FILLER | frozenset(
    "about after again all already also am any anything been before but could d did didn doesn "  # noqa: SIM905
    "don each get give go got had has have he help her here him his if into isn just keep keeps "
    "let like ll m make many more much need needs no not now off one only out over re s she should "
    "show since so some something still t tell than their them then there they too two up us use "
    "using ve very want wants was were when where whether who why will without would yet".split()
)
_ENDINGS = (("ies", "y"), ("sses", "ss"), ("ss", "ss"), ("ing", ""), ("ed", ""), ("s", ""))
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def spoken(name: str) -> str:
    """A name as plain words: `get_user` and `getUser` are both "get user"."""
    return " ".join(words_of_name(name))


def terms(text: str) -> list[str]:
    return [term for word in words(text) for term in terms_of(word)]


def terms_and_pairs(text: str) -> list[str]:
    single = terms(text)
    return single + [a + b for a, b in pairwise(single)]  # joined, so "set up" meets "setup"


@lru_cache(maxsize=1 << 17)
def terms_of(word: str) -> tuple[str, ...]:
    """A word's stem, nothing for filler, and pairs of characters for unspaced scripts."""
    if word in FILLER:
        return ()
    if len(word) > 2 and _UNSPACED.search(word):
        return tuple(a + b for a, b in pairwise(word))
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    return (word.removesuffix("e") if len(word) > 3 else word,)
