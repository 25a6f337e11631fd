"""Names for a merged skill or tool, and for its cases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import chain

from skillmerge.paths import shared_length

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


def tool_name(
    names: Sequence[str],
    descriptions: Sequence[str],
    is_free: Callable[[str], bool],
    separator: str = "_",
) -> str:
    """A name for a merged tool: never a member's, and true of every case."""
    spelled = f"{separator}or{separator}".join(names)
    return suggest_name(
        names, lambda n: separator in n and n not in names and is_free(n), spelled, separator
    )


def case_names(
    names: Sequence[str],
    separator: str = "-",
    *,
    descriptions: Sequence[str] = (),
    is_free: Callable[[str], bool] = lambda _: True,
) -> list[str]:
    """Each name less the prefix and suffix that they share: distinct, and never reserved."""
    split = [tokens(name) or ["case"] for name in names]
    start = shared_length(*split)
    end = shared_length(*(name[start:][::-1] for name in split))
    rests = [_trimmed(name[start : len(name) - end]) for name in split]
    if not (start or end):
        # Teams put the job's word at either end: reset-staging, sandbox-reset.
        common = _shared_stems(split)
        shorter = [_trimmed(name, common) for name in split]
        if all(shorter) and len(set(map(tuple, shorter))) == len(names):
            rests = shorter
    cases: list[str] = []
    for name, rest in zip(split, rests, strict=True):
        case = separator.join(rest) or "general"
        if case in RESERVED_CASES or case in cases or not is_free(case):
            case = separator.join(name)
        cases.append(numbered(case, lambda c: c not in (*cases, *RESERVED_CASES), separator))
    return cases


def numbered(name: str, is_free: Callable[[str], bool], separator: str = "-") -> str:
    """`name`, or the first of `name-2`, `name-3` and so on that is free; `name` if none is."""
    whole = name[:MAX_NAME_LENGTH].rstrip(separator)
    stem = name[: MAX_NAME_LENGTH - 4].rstrip(separator)
    candidates = chain([whole], (f"{stem}{separator}{number}" for number in range(2, 1000)))
    return next(filter(is_free, candidates), whole)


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
