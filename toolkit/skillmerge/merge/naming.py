"""Names for a merged skill or tool, and for its cases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, takewhile

MAX_NAME_LENGTH = 64
RESERVED_CASES = frozenset({"scripts", "references", "assets", "agents", "evals"})

_LEGAL = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TOKEN = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+")
_UNUPLOADABLE = ("anthropic", "claude")
_CONNECTIVES = frozenset(
    {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
)


def tokens(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return [token.lower() for token in _TOKEN.findall(plain)]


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
) -> str:
    """The tokens that `names` share, where they read as a name and are free; else `fallback`."""
    split = [tokens(name) for name in names]
    counts = Counter(stem for name in split for stem in {_stem(token) for token in name})
    majority = max(2, -(-len(names) // 2))
    for fewest_tokens in (2, 1):
        for needed in (len(names), majority):
            shared = max(
                (_trimmed([t for t in name if counts[_stem(t)] >= needed]) for name in split),
                key=len,
            )
            name = separator.join(shared)
            if len(shared) >= fewest_tokens and _reads_as_name(shared) and is_free(name):
                return name
    return fallback


def case_names(names: Sequence[str], separator: str = "-") -> list[str]:
    """Each name less the prefix and suffix that all share: distinct, and never reserved."""
    split = [tokens(name) or ["case"] for name in names]
    start = shared_start(split)
    end = shared_start([name[start:][::-1] for name in split])
    cases: list[str] = []
    for name in split:
        case = separator.join(_trimmed(name[start : len(name) - end])) or "general"
        if case in RESERVED_CASES or case in cases:
            case = separator.join(name)
        cases.append(
            numbered(case, lambda c: c not in cases and c not in RESERVED_CASES, separator)
        )
    return cases


def shared_start(sequences: Sequence[Sequence[str]]) -> int:
    """How many leading items all of `sequences` have in common."""
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def numbered(name: str, is_free: Callable[[str], bool], separator: str = "-") -> str:
    """`name`, or the first of `name-2`, `name-3` and so on that is free; `name` if none is."""
    whole = name[:MAX_NAME_LENGTH].rstrip(separator)
    stem = name[: MAX_NAME_LENGTH - 4].rstrip(separator)
    candidates = chain([whole], (f"{stem}{separator}{number}" for number in range(2, 1000)))
    return next(filter(is_free, candidates), whole)


def _stem(token: str) -> str:
    return token.removesuffix("s") if len(token) > 3 else token


def _trimmed(name: list[str]) -> list[str]:
    """Without connectives left dangling at either end."""
    kept = [index for index, token in enumerate(name) if token not in _CONNECTIVES]
    return name[kept[0] : kept[-1] + 1] if kept else name if len(name) == 1 else []


def _reads_as_name(name: list[str]) -> bool:
    return any(len(token) > 2 and token.isalpha() and token not in _CONNECTIVES for token in name)
