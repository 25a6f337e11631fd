"""Ending a sentence early, at a place where a person could have ended it."""

import re
from collections.abc import Sequence

from skillmerge.language import SAYS_NOTHING, UNSPACED
from skillmerge.merge.wording.lexicon import PREPOSITIONS, action_of
from skillmerge.merge.wording.reading import ASIDE, ended, is_proper

_PAUSE = re.compile(
    rf"[,;:](?= )|[，；、：]|(?= [—–-] |—| (?:{'|'.join(sorted(PREPOSITIONS))}|and|or) )"
)
_STRONG = re.compile(r"[;:；：]| ?[—–]| - ")
_NEW_CLAUSE = re.compile(rf", (?:{'|'.join(sorted(PREPOSITIONS))}|then) ")
_CONJUNCTION = re.compile(r"\b(?:and|or)\b")
_LEAST_WORTH_SAYING = 36  # characters


def cut(text: str, limit: int) -> str:
    """`text`, ended with an ellipsis after a word if it is too long."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1].rstrip(",;: ") + "…"


def leading(sentences: Sequence[str], limit: int) -> str:
    """As many sentences as fit, and the start of the next."""
    text = ""
    for sentence in sentences:
        room = limit - len(text)
        if len(sentence) > room:
            if room > _LEAST_WORTH_SAYING or not text:
                start = shortened(sentence, room - 4, stretch=1)
                text += "" if text and start.endswith("…") else ended(start)
            break
        text += f"{sentence} "
    return text.rstrip()


def shortened(text: str, size: int, stretch: float = 1.6) -> str:
    """The start of `text`, which may run to `stretch` times `size` in order to end well."""
    if len(text) > size:
        text = ASIDE.sub("", text)
    if len(text) <= size:
        return text
    most = int(size * stretch)
    ranks = {
        pause.start(): _rank(text[: pause.start()], text[pause.start() :])
        for pause in _PAUSE.finditer(text, 0, most + 12)
        if size // 3 <= pause.start() <= most
    }
    ranks[len(text)] = 1.5 * (len(text) <= most)
    end = max(
        ranks, key=lambda end: ranks[end] * (end / size if end <= size else (size / end) ** 3)
    )
    return _closed(text[:end].rstrip(), text[end:]) if ranks[end] else cut(text, size)


def _rank(before: str, after: str) -> float:
    """How well a sentence ends between these: 0 if it would dangle."""
    written = before.split()
    unclosed = (
        before.count('"') % 2 or before.count("`") % 2 or before.count("(") > before.count(")")
    )
    if unclosed or not written:
        return 0
    last = written[-1].lower()
    if UNSPACED.search(last) or after[0] in "，；、：":
        return 1
    if len(written) < 3 or last in SAYS_NOTHING or last in PREPOSITIONS:
        return 0
    if _STRONG.match(after):
        return 1.2 if after[0] != ":" else 0.9
    if _NEW_CLAUSE.match(after):
        return 1.2
    # Without a parser, a plural or a name is the surest sign that a noun phrase has ended.
    is_noun = is_proper(written[-1]) or last.endswith(("s", "ion", "ment", "ity", "nce", "ure"))
    if not is_noun and (
        action_of(last) or last.endswith(("ed", "ly", "ing", "ble")) or "-" in last
    ):
        return 0
    if after[0] == ",":
        return 0.9 if is_noun else 0.3
    if after.startswith((" and ", " or ", " of ", " to ", " as ", " into ", " between ")):
        return 0.4 * is_noun
    return (0.8 if is_noun else 0.5) * (0.6 if "," in before[-30:] else 1)


def _closed(text: str, rest: str) -> str:
    """A list that was cut short gets the "and" or "or" that came later."""
    head, comma, last = text.rpartition(", ")
    later = _CONJUNCTION.search(rest)
    if comma and later and not _CONJUNCTION.match(last) and not _NEW_CLAUSE.match(comma + last):
        return text if _CONJUNCTION.search(last) else f"{head} {later[0]} {last}"
    return text
