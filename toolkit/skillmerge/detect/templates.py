"""Descriptions stamped from one template, each for another service."""

from collections.abc import Sequence

import numpy as np

from skillmerge.detect.profiles import Profile
from skillmerge.detect.rows import Indices

# Fewer entries than this from one outline are a family of variants, which is worth merging.
TEMPLATE_COPIES = 20
_STAMPED_SHARE = 0.5
_PHRASE_WORDS = 4
_BORNE_OUT_SHARE = 0.25
_STOCK_WORDS = frozenset({"description", "describe", "placeholder", "skill", "tbd", "todo"})


def stamped(profiles: Sequence[Profile]) -> list[bool]:
    """Whether each description, less its own name, is mostly phrases that many others have."""
    phrases = [_phrases(profile) for profile in profiles]
    sizes = np.array([len(own) for own in phrases])
    _, kinds, copies = np.unique(np.concatenate(phrases), return_inverse=True, return_counts=True)
    owners = np.repeat(np.arange(len(profiles)), sizes)
    copied = np.bincount(owners[copies[kinds] >= TEMPLATE_COPIES], minlength=len(profiles))
    return list((copied > _STAMPED_SHARE * sizes).tolist())


def share_a_placeholder(one: Profile, other: Profile) -> bool:
    """Whether two different bodies sit under one description that says little of either."""
    return (
        one.frame == other.frame
        and one.content.split() != other.content.split()
        and not any(map(_is_borne_out, (one, other)))
    )


def _is_borne_out(profile: Profile) -> bool:
    if len(profile.content) < len(profile.scope):  # too short to say otherwise
        return _STOCK_WORDS.isdisjoint(profile.words)
    rest = f"{profile.spoken_name} {profile.content}".casefold()
    return sum(key in rest for key in profile.stems) > len(profile.stems) * _BORNE_OUT_SHARE


def _phrases(profile: Profile) -> Indices:
    rest = profile.frame
    runs = set(zip(*(rest[offset:] for offset in range(_PHRASE_WORDS)), strict=False))
    return np.fromiter(map(hash, runs or [tuple(rest)] if rest else []), np.int64)
