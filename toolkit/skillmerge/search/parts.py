"""A request that may ask for several things, cut into its parts."""

import re

from skillmerge.language import sentences, terms

MAX_PARTS = 4

_JOINT = re.compile(
    r";\s|,? (?:and then|and also|then|after that|as well as|plus|and),? ", re.IGNORECASE
)
_ARTICLE = re.compile(r"(?:an?|the) ", re.IGNORECASE)


def parts_of(request: str) -> list[str]:
    """Its sentences and clauses, or nothing if it is all of a piece."""
    parts: list[str] = []
    for clause in (c for sentence in sentences(request) for c in _JOINT.split(sentence)):
        if parts and not (_stands_alone(clause) and _stands_alone(parts[-1][:200])):
            parts[-1] += f" {clause}"
        else:
            parts.append(clause)
    size = -(-len(parts) // MAX_PARTS)
    if len(parts) < 2:
        return []
    return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]


def _stands_alone(clause: str) -> bool:
    """One word is a part in "a flight and a hotel", and not in "install and configure it"."""
    return len(terms(clause)) >= (1 if _ARTICLE.match(clause) else 2)
