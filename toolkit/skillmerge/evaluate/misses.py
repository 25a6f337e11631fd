"""What the misses have to teach: which entries are confused, and which words are lacking."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from skillmerge.evaluate.trials import Trial
from skillmerge.language import SAYS_NOTHING, spoken, terms, words
from skillmerge.model import Entry

MAX_PHRASES = 4

_BREAK = re.compile(r'[,;!?()\[\]"\n—–]|[.:](?=\s|$)')


@dataclass(frozen=True)
class Confusion:
    wanted: str  # ids
    picked: str  # empty where nothing was
    requests: tuple[str, ...]


@dataclass(frozen=True)
class Gap:
    id: str
    phrases: tuple[str, ...]  # users' words that its description lacks, the most telling first
    requests: tuple[str, ...]


def confusions(trials: Sequence[Trial]) -> tuple[Confusion, ...]:
    """The commonest first."""
    found: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for trial in _misses(trials):
        found[trial.request.wants[0].id, "".join(trial.picks[:1])][trial.request.text] = None
    ranked = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))
    return tuple(Confusion(wanted, picked, tuple(texts)) for (wanted, picked), texts in ranked)


def gaps(trials: Sequence[Trial], entries: Mapping[str, Entry]) -> tuple[Gap, ...]:
    """Entries that were shown, were missed, and do not say what their users say."""
    missed: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for trial in _misses(trials):
        missed[trial.request.wants[0].id][trial.request.text] = None
    said = {e.id: set(terms(f"{spoken(e.name)} {e.listing}")) for e in entries.values()}
    # A term that belongs to many entries, in their listing or their requests, tells little.
    about = {entry_id: set(own) for entry_id, own in said.items()}
    for trial in trials:
        for want in trial.request.wants:
            about[want.id].update(terms(trial.request.text))
    spread = Counter(term for own in about.values() for term in own)
    found = []
    for entry_id, texts in missed.items():
        in_body = set(terms(entries[entry_id].content))
        asked = Counter(term for text in texts for term in set(terms(text)) - said[entry_id])
        worth = {
            term: count * log(1 + len(about) / spread[term]) * (2 if term in in_body else 1)
            for term, count in asked.items()
        }
        if phrases := _best_phrases(list(texts), worth):
            found.append(Gap(entry_id, phrases, tuple(texts)))
    return tuple(sorted(found, key=lambda gap: (-len(gap.requests), gap.id)))


def _misses(trials: Sequence[Trial]) -> Iterator[Trial]:
    return (t for t in trials if len(t.request.wants) == 1 and t.visible and not t.right)


def _best_phrases(texts: Sequence[str], worth: dict[str, float]) -> tuple[str, ...]:
    candidates = {phrase: terms(phrase) for text in texts for phrase in _phrases(text)}
    chosen: list[str] = []
    while candidates and len(chosen) < MAX_PHRASES:
        value = {
            phrase: sum(worth.get(term, 0) for term in held) / max(1, len(held)) ** 0.5
            for phrase, held in candidates.items()
        }
        best = max(value, key=value.__getitem__)
        if not value[best]:
            break
        chosen.append(best)
        worth = worth | dict.fromkeys(candidates[best], 0)
    return tuple(chosen)


def _phrases(text: str) -> Iterator[str]:
    """Runs of up to three telling words. Ids, paths and numbers belong to one request alone."""
    for clause in _BREAK.split(text.casefold()):
        run: list[str] = []
        for word in (word.strip("`'*") for word in clause.split()):
            if (
                re.search(r"\d\d|^\d|[/=_.:<>{}]", word)
                or len(word) < 2
                or SAYS_NOTHING.issuperset(words(word))
            ):
                run = []
                continue
            run = [*run[-2:], word]
            yield from (" ".join(run[start:]) for start in range(len(run)))
