"""Texts as TF-IDF rows over hashed terms.

Whole arrays of characters are cut and hashed at once, several times faster than a regular
expression and with no vocabulary to hold in memory.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from skillmerge.detect.rows import TERM_BITS, TERMS, Indices, Rows, snapped
from skillmerge.detect.vocabulary import EMPTY_WORDS, STEM_LETTERS

Letters = NDArray[np.uint32]  # lower-case code points, 0 between words
Cutter = Callable[[Letters], tuple[Indices, Indices]]  # where each term starts, and its length

# Rarity is judged as if there were this many more texts, made of empty words alone. Without
# them, whatever two texts out of three share would count as commonplace.
IMAGINED_TEXTS = 30
_CHUNK_CHARACTERS = 1 << 18
_MIXER = np.uint32(0x9E3779B1)


def stems(letters: Letters) -> tuple[Indices, Indices]:
    """The start of each word. Digits, mostly step numbers and dates, count as spaces."""
    edges = np.flatnonzero(np.diff(letters > ord("9")))
    starts = edges[::2] + 1
    return starts, np.minimum(edges[1::2] - edges[::2], STEM_LETTERS)


def grams(size: int) -> Cutter:
    """Each run of `size` characters in a word, with a space on either side of the word."""

    def cut(letters: Letters) -> tuple[Indices, Indices]:
        inner = [letters[offset : offset - size] > 0 for offset in range(1, size - 1)]
        starts = np.flatnonzero(np.logical_and.reduce(inner))
        return starts, np.full(len(starts), size)

    return cut


def weigh(texts: Sequence[str], cut: Cutter) -> Rows:
    """Unit TF-IDF rows, less the terms that only one text has, which match nothing."""
    chunks = [_count(chunk, cut) for chunk in _chunks(texts)]
    frequency = np.zeros(TERMS, dtype=np.int32)
    for _, terms, _ in chunks:
        np.add.at(frequency, terms, np.int32(1))
    imagined = np.zeros(TERMS, dtype=np.int32)
    imagined[_count([" ".join(EMPTY_WORDS)], cut)[1]] = IMAGINED_TEXTS
    parts = []
    while chunks:
        sizes, terms, counts = chunks.pop(0)
        rarity = np.log((len(texts) + IMAGINED_TEXTS + 1) / (frequency[terms] + imagined[terms]))
        weights = (1 + np.log(counts)) * rarity
        owners = np.repeat(np.arange(len(sizes)), sizes)
        weights /= np.sqrt(np.bincount(owners, weights * weights))[owners]
        shared = frequency[terms] > 1
        sizes = np.bincount(owners[shared], minlength=len(sizes))
        parts.append((sizes, terms[shared], snapped(weights[shared])))
    return Rows(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if characters >= _CHUNK_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, characters = end, 0


def _count(texts: Sequence[str], cut: Cutter) -> tuple[Indices, Indices, Indices]:
    """How many distinct terms each text has, those terms, and how often each occurs."""
    letters = _letters(f" {'  '.join(texts)}{' ' * STEM_LETTERS}")
    # Chinese, Japanese, Korean and Thai have no spaces to cut at: each two characters are a term.
    unspaced = (letters >= 0x2E80) | (letters >> 8 == 0x0E)
    starts, lengths = cut(np.where(unspaced, np.uint32(0), letters))
    pairs = np.flatnonzero(unspaced[:-1] & unspaced[1:])
    starts, lengths = np.append(starts, pairs), np.append(lengths, np.full(len(pairs), 2))
    hashes = np.zeros(len(starts), dtype=np.uint32)
    for offset in range(lengths.max(initial=0)):
        hashes += letters[offset:].take(starts) * (offset < lengths)
        hashes *= _MIXER
    owners = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])[starts]
    keys, counts = np.unique(owners << TERM_BITS | hashes >> (32 - TERM_BITS), return_counts=True)
    sizes = np.bincount(keys >> TERM_BITS, minlength=len(texts))
    return sizes, (keys & (TERMS - 1)).astype(np.int32), counts.astype(np.int32)


def _letters(text: str) -> Letters:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    table = np.zeros(max(codes.max(), 127) + 1, dtype=np.uint32)
    for code in {*range(128), *codes[codes > 127].tolist()}:
        if unicodedata.category(chr(code))[0] in "LN" or _is_vowel_sign(code):
            table[code] = ord(chr(code).casefold()[0])
    return table.take(codes)


def _is_vowel_sign(code: int) -> bool:
    # Past this range, marks are emoji selectors and the like.
    return code < 0x2000 and unicodedata.category(chr(code))[0] == "M"
