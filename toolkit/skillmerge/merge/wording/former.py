"""Names for a merged skill or tool, and for its cases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set

MAX_NAME_LENGTH = 64
RESERVED_CASES = frozenset({"scripts", "references", "assets", "agents", "evals"})

_LEGAL = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TOKEN = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+")
_VERSION = re.compile(r"(?<=[a-z]{3})[0-9]+$")
_UNUPLOADABLE = ("anthropic", "claude")
_CONNECTIVES = frozenset(
    {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
)


def tokens(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    # Capitals part the words of `getUser`, and not those of `GitHub Trending`.
    return [t.lower() for t in _TOKEN.findall(plain if plain.isalnum() else plain.lower())]


def name_fault(name: str) -> str:
    """Why `name` cannot name a skill or a case, or nothing if it can."""
    if not _LEGAL.fullmatch(name):
        return "has something other than lower-case letters, digits and single hyphens"
    return f"is over {MAX_NAME_LENGTH} characters" if len(name) > MAX_NAME_LENGTH else ""


def is_portable(name: str) -> bool:
    """Whether every client takes it: some reserve words that the spec allows."""
    return name != "synced" and not any(word in name for word in _UNUPLOADABLE)


def suggest_name(
    names: Sequence[str],
    is_free: Callable[[str], bool],
    fallback: str,
    separator: str = "-",
    descriptions: Sequence[str] = (),
) -> str:
    """The tokens that `names` share, where they read as a name and are free; else `fallback`.

    A lone token is joined by another from some name, if every description has that word.
    """
    split = _without_versions([tokens(name) for name in names])
    candidates = [
        max((_trimmed([t for t in name if _stem(t) in stems]) for name in split), key=len)
        for stems in (_shared_stems(split, len(names)), _shared_stems(split))
    ]
    lone = [candidate for candidate in candidates if len(candidate) == 1]
    paired = [pair for (token,) in lone for pair in _pairs(token, split, descriptions)]
    for candidate in (*(c for c in candidates if len(c) > 1), *paired, *lone):
        if _reads_as_name(candidate) and is_free(separator.join(candidate)):
            return separator.join(candidate)
    return fallback


def _stem(token: str) -> str:
    return token.removesuffix("s") if len(token) > 3 else token


def _shared_stems(names: Sequence[list[str]], needed: int = 0) -> set[str]:
    """The stems in `needed` names or more; by default in half of them, and at least two."""
    counts = Counter(stem for name in names for stem in {_stem(token) for token in name})
    needed = needed or max(2, -(-len(names) // 2))
    return {stem for stem, count in counts.items() if count >= needed}


def _without_versions(names: Sequence[list[str]]) -> list[list[str]]:
    """A version that differs is the case, not the job: migrate-java17, migrate-java21."""
    in_all = _shared_stems(names, len(names))
    varying = {_VERSION.sub("", t) for name in names for t in name if _stem(t) not in in_all}
    return [
        list(dict.fromkeys(bare if (bare := _VERSION.sub("", t)) in varying else t for t in name))
        for name in names
    ]


def _pairs(
    token: str, names: Sequence[list[str]], descriptions: Sequence[str]
) -> Iterator[list[str]]:
    told = [f" {' '.join(tokens(description))}" for description in descriptions]
    for name in names if told else ():
        for index, other in enumerate(name):
            is_new = _stem(other) != _stem(token) and _reads_as_name([other])
            if is_new and all(f" {_stem(other)}" in text for text in told):
                yield [token, other] if token in name[:index] else [other, token]


def _trimmed(name: list[str], stems: Set[str] = frozenset()) -> list[str]:
    """Without `stems`, or connectives left dangling, at either end."""
    kept = [i for i, t in enumerate(name) if t not in _CONNECTIVES and _stem(t) not in stems]
    return name[kept[0] : kept[-1] + 1] if kept else name if len(name) == 1 and not stems else []


def _reads_as_name(name: list[str]) -> bool:
    return any(len(token) > 2 and token.isalpha() and token not in _CONNECTIVES for token in name)
