"""The words that a cluster's members share, and the words that tell them apart."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from skillmerge.detect.profiles import Profile
from skillmerge.detect.vocabulary import stem


def rarity_of_stems(profiles: Sequence[Profile]) -> dict[str, float]:
    holders = Counter(key for profile in profiles for key in profile.stems)
    return {key: math.log(1 + len(profiles) / count) for key, count in holders.items()}


def shared_words(members: Sequence[Profile], rarity: Mapping[str, float]) -> list[str]:
    """Words of most members' descriptions: those that more have first, then the most telling."""
    holders = Counter(key for member in members for key in member.stems)
    spelled = {key: word for member in reversed(members) for key, word in member.stems.items()}
    shared = [key for key, count in holders.items() if count > len(members) / 2]
    shared.sort(key=lambda key: (-holders[key], -rarity[key] * sum(m.uses[key] for m in members)))
    return [spelled[key] for key in shared]


def cases_of(members: Sequence[Profile]) -> list[str]:
    """What each member is for, from its name; nothing if the descriptions show no difference."""
    stressed = [_stressed(member, members) for member in members]
    if not any(stressed):
        return []
    return [
        " ".join(words or _unshared(member, members)) or "general"
        for member, words in zip(members, stressed, strict=True)
    ]


def _stressed(member: Profile, members: Sequence[Profile]) -> list[str]:
    """The words of its name that its description makes much more of than most others do."""
    return [
        word
        for word in member.name_words
        if (key := stem(word)) in member.stems
        and sum(2 * other.uses[key] < member.uses[key] for other in members)
        > (len(members) - 1) / 2
    ]


def _unshared(member: Profile, members: Sequence[Profile]) -> list[str]:
    taken = {stem(word) for other in members if other is not member for word in other.name_words}
    return [word for word in member.name_words if stem(word) not in taken]
