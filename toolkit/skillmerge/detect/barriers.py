"""Pairs that are never proposed for merging, however alike they are."""

import re

from skillmerge.detect.profiles import Profile
from skillmerge.detect.templates import share_a_placeholder
from skillmerge.detect.vocabulary import EMPTY_WORDS, actions_in, stem
from skillmerge.model import Skill, Tool

# Two words are opposites when they differ only by one of these pairs of prefixes.
_NEGATIONS = (
    *(("", prefix) for prefix in ("un", "de", "des", "dis")),
    *(("en", "de"), ("in", "de"), ("on", "off"), ("in", "out"), ("up", "down")),
)
_NEGATIVE = tuple(negative for _, negative in _NEGATIONS)
_VERB_WITHIN = 3  # words
_OPPOSITES = (
    ("add create insert install attach", "remove delete drop destroy detach"),
    ("start run rerun launch resume", "stop cancel pause suspend abort kill"),
    ("open reopen", "close"),
    ("enable on", "disable off"),
    ("approve accept allow grant", "reject decline deny revoke"),
    ("upload import push", "download export pull"),
    ("archive backup", "restore"),
    ("login in", "logout out"),
    ("show", "hide"),
    ("join", "leave"),
)
_OPPOSITE_WORDS = {
    frozenset((word, opposite))
    for one, other in _OPPOSITES
    for word in one.split()
    for opposite in other.split()
}
_READING_WORDS = {"describe", "count", "lookup", "browse", "status", "inspect", "check"}
_WRITING_WORDS = {"set", "put", "post", "save", "upload", "assign", "move", "merge", "cancel"}


def barrier(one: Profile, other: Profile) -> str:
    """Why the two must stay apart, as a sentence, or nothing."""
    a, b = one.entry, other.entry
    if isinstance(a, Tool) and isinstance(b, Tool):
        return _between_tools(one, other, a, b) or _other_action(one, other)
    if isinstance(a, Skill) != isinstance(b, Skill):
        return "A skill and a tool cannot be merged."
    for parent, child in ((a, b), (b, a)):
        if parent.id == "." or child.id.startswith(f"{parent.id}/"):
            return f"{child.name} is nested inside {parent.name}."
    if share_a_placeholder(one, other):
        return "They have one description, which says little about either body."
    # Not so for tools, where one search with the kind of record as a parameter is a usual merge.
    if _acts_on_its_own(one, other) and _acts_on_its_own(other, one):
        return f"They act on different things: {one.name_words[1]} / {other.name_words[1]}."
    return _other_action(one, other)


def _other_action(one: Profile, other: Profile) -> str:
    if _are_opposites(one, other):
        return f"{one.entry.name} and {other.entry.name} are opposites."
    if verbs := _swapped_verbs(one, other):
        return f"Their descriptions differ only in the action: {' / '.join(verbs)}."
    return ""


def _swapped_verbs(one: Profile, other: Profile) -> tuple[str, str] | None:
    """The one word in which two descriptions differ, if it stands where a verb would: near the
    start, before an article or the like. This needs no list of a language's verbs."""
    if len(one.words) != len(other.words) or (one.actions and other.actions):
        return None
    places = [place for place, word in enumerate(one.words) if word != other.words[place]]
    if len(places) != 1 or places[0] >= _VERB_WITHIN:
        return None
    verbs = one.words[places[0]], other.words[places[0]]
    for profile, verb in zip((one, other), verbs, strict=True):
        if not re.search(rf"(?:^{verb.capitalize()}|\b{verb}) [a-z]{{1,3}} ", profile.scope):
            return None
    return verbs if stem(verbs[0]) != stem(verbs[1]) else None


def _acts_on_its_own(one: Profile, other: Profile) -> bool:
    """Whether its name is the other's verb and a common noun that the other never uses.

    A vendor or a language, which would make it a variant, has a capital and takes no article.
    """
    if len(one.name_words) != 2 or one.name_words[0] != other.name_words[0]:
        return False
    verb, noun = one.name_words
    if not actions_in([verb]) or stem(noun) in other.uses:
        return False
    phrase = re.search(rf"\b(?:an?|the|all) (?:\w+ )?{re.escape(noun)}s?\b ?(\w*)", one.scope)
    return phrase is not None and (not phrase[1] or phrase[1] in EMPTY_WORDS)


def _between_tools(one: Profile, other: Profile, a: Tool, b: Tool) -> str:
    if a.server != b.server:
        return f"{a.name} and {b.name} are on different servers."
    if _only_reads(one, a) != _only_reads(other, b):
        reader, writer = (a, b) if _only_reads(one, a) else (b, a)
        return f"{reader.name} only reads; {writer.name} may write."
    return ""


def _are_opposites(one: Profile, other: Profile) -> bool:
    mine, theirs = set(one.name_words), set(other.name_words)
    if "to" in mine & theirs and one.name_words[-3:] == other.name_words[:-4:-1]:
        return one.name_words != other.name_words  # csv-to-json and json-to-csv
    if isinstance(one.entry, Skill) and len(mine ^ theirs) > 2:
        return False  # a skill's name is too free in form for one word of several to tell
    return any(
        frozenset((word, rival)) in _OPPOSITE_WORDS
        or _negates(word, rival)
        or _negates(rival, word)
        for word in mine - theirs
        for rival in theirs - mine
    )


def _negates(word: str, rival: str) -> bool:
    return word.startswith(_NEGATIVE) and any(
        rival.startswith(plain) and word == negative + rival.removeprefix(plain)
        for plain, negative in _NEGATIONS
    )


def _only_reads(profile: Profile, tool: Tool) -> bool:
    """By its annotation, else by its first verb. A tool with neither may write."""
    if isinstance(hint := tool.annotations.get("readOnlyHint"), bool):
        return hint
    for word in (*profile.name_words, *profile.words[:1]):
        if word in _READING_WORDS or word in _WRITING_WORDS:
            return word in _READING_WORDS
        if actions := actions_in([word]):
            return "look up" in actions
    return False
