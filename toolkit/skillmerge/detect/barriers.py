"""Pairs that are never proposed for merging, however alike they are."""

from skillmerge.detect.profiles import Profile
from skillmerge.detect.templates import share_a_placeholder
from skillmerge.detect.vocabulary import actions_in
from skillmerge.model import Skill, Tool

_NEGATIONS = ("un", "de", "dis")
_OPPOSITES = (
    ("add create insert install attach", "remove delete drop destroy detach"),
    ("start run rerun launch resume", "stop cancel pause suspend abort kill"),
    ("open reopen", "close"),
    ("enable on", "disable off"),
    ("approve accept allow grant", "reject decline deny revoke"),
    ("upload import push", "download export pull"),
    ("archive backup", "restore"),
    ("encode encrypt increase increment upgrade", "decode decrypt decrease decrement downgrade"),
    ("login", "logout"),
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
        return _between_tools(one, other, a, b)
    if isinstance(a, Skill) != isinstance(b, Skill):
        return "A skill and a tool cannot be merged."
    for parent, child in ((a, b), (b, a)):
        if parent.id == "." or child.id.startswith(f"{parent.id}/"):
            return f"{child.name} is nested inside {parent.name}."
    if share_a_placeholder(one, other):
        return "They have one description, which says little about either body."
    return ""


def _between_tools(one: Profile, other: Profile, a: Tool, b: Tool) -> str:
    if a.server != b.server:
        return f"{a.name} and {b.name} are on different servers."
    if _are_opposites(one, other):
        return f"{a.name} and {b.name} are opposites."
    if _only_reads(one, a) != _only_reads(other, b):
        reader, writer = (a, b) if _only_reads(one, a) else (b, a)
        return f"{reader.name} only reads; {writer.name} may write."
    return ""


def _are_opposites(one: Profile, other: Profile) -> bool:
    mine, theirs = set(one.name_words), set(other.name_words)
    return any(
        frozenset((word, rival)) in _OPPOSITE_WORDS
        or any(word == prefix + rival or rival == prefix + word for prefix in _NEGATIONS)
        for word in mine - theirs
        for rival in theirs - mine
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
