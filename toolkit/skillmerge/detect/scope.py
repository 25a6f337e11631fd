"""What a description claims, without what it hands to others."""

import re
import unicodedata

from skillmerge.text import sentences

_DISCLAIMER = re.compile(
    r"\b(?:(?:do|does|should|must)(?: not|n['’]t)|never) (?:be )?"
    r"(?:use|trigger|activate|invoke|cover|handle|apply|load|for\b)"
    r"|\bnot (?:intended |meant |suitable )?(?:for|when)\b|\bskip (?:for|when|if)\b",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(
    r"^(?:for|to)\b.*(?:\b(?:see|prefer|use(?! this| it\b| when))\b|→)|^see\b|\binstead\W*$",
    re.IGNORECASE,
)


def scope_of(description: str) -> str:
    """The description less its "not for X" clauses and its "for X, see Y" sentences."""
    description = unicodedata.normalize("NFKC", description)
    kept: list[str] = []
    for sentence in sentences(description):
        if disclaimer := _DISCLAIMER.search(sentence):
            sentence = sentence[: disclaimer.start()].rstrip(" ,;(-—")
        elif kept and _SIGNPOST.search(sentence):
            continue
        if sentence:
            kept.append(sentence)
    return " ".join(kept) or description
