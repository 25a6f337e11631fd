"""What two names say about how their entries are related."""

import re

from skillmerge.detect.profiles import Profile
from skillmerge.detect.vocabulary import ACTION_OF, COPY_MARKS, LEVELS, actions_in, stem


def share_a_product(one: Profile, other: Profile) -> bool:
    """Whether the names open with one word, and so were probably divided on purpose."""
    return (
        one.name_words[0] == other.name_words[0]
        and not differ_by_case(one, other)
        and _gist(one) != _gist(other)
    )


def differ_by_case(one: Profile, other: Profile) -> bool:
    """Whether they name one action, then a vendor, language or level: lint-go, lint-python."""
    start = one.name_words[:-1]
    return (
        start == other.name_words[:-1]
        and one.name_words != other.name_words
        and bool(start)
        and (bool(actions_in(start)) or one.frame == other.frame)
        and all(map(_ends_in_a_case, (one, other)))
    )


def _ends_in_a_case(profile: Profile) -> bool:
    """A proper name is one that the description never writes in lower case."""
    last = profile.name_words[-1]
    return last in LEVELS or stem(last) not in map(stem, re.findall(r"\w+", profile.scope))


def _gist(profile: Profile) -> list[str]:
    """The same for pdf-extract, pdf-reader and pdf-reader-v2."""
    return [ACTION_OF.get(word, word) for word in _unmarked(profile)]


def _unmarked(profile: Profile) -> tuple[str, ...]:
    words = profile.name_words
    return words[:-1] if len(words) > 1 and words[-1] in COPY_MARKS else words


def same_last_word(one: Profile, other: Profile) -> bool:
    return stem(_unmarked(one)[-1]) == stem(_unmarked(other)[-1])


def same_operation(one: Profile, other: Profile) -> float:
    """A tool's name is a verb and a resource, in either order. The verb must be the same."""
    mine, theirs = (set(map(stem, profile.name_words)) for profile in (one, other))
    verbs = {stem(v) for p in (one, other) for v in p.named_actions.values() or p.name_words[:1]}
    shared = mine & theirs
    return (1 + bool(shared - verbs)) / 2 if shared & verbs else 0


def stages(one: Profile, other: Profile) -> tuple[str, str] | None:
    """The verbs that the names open with, if of two kinds; else one from each name, of a kind
    that the other name lacks."""
    openers = one.name_words[0], other.name_words[0]
    if len({ACTION_OF.get(word) for word in openers} - {None}) == 2:
        return openers
    mine, theirs = one.named_actions, other.named_actions
    own = [verb for action, verb in mine.items() if action not in theirs]
    others = [verb for action, verb in theirs.items() if action not in mine]
    return (own[0], others[0]) if own and others else None
