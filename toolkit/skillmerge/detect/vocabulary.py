"""The little English that detection knows: words that say nothing, and kinds of action."""

from collections.abc import Iterable, Sequence

# Cutting words short joins their inflections, in any language.
STEM_LETTERS = 6


def stem(word: str) -> str:
    return word.removesuffix("s")[:STEM_LETTERS] or word


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


EMPTY_WORDS = _listed("""
    a about across after against all also always an and any are as ask asked asks at based be been
    before between both but by can com complete comprehensive cover covers do does each eg etc
    even every existing following for from full get given good has have help helps how http https
    i if in include includes including into is it its just like may me mention mentions more must
    my need needs new no not of on one only or other our out over per plus provide provides
    relevant say says should skill so some someone specific such than that the their them then
    there these they this those through to tool trigger triggers up use used user users uses using
    via want wants was we what when whenever where whether which while who why will with within
    without www you your
""")

COPY_MARKS = _listed("2 3 alt copy legacy new old v1 v2 v3")
LEVELS = _listed("junior senior novice beginner basic intermediate advanced expert")

# Two verbs of one kind are one action in other words; two kinds are two stages of the work.
_VERBS = {
    "set up": "install setup init initialize initialise bootstrap onboard provision configure"
    " customize customise scaffold",
    "plan": "plan design brainstorm",
    "write": "create generate build write draft author add make produce compose"
    " update edit modify assemble prepare integrate",
    "look up": "search find query list get fetch read show view look retrieve explore discover"
    " display download extract",
    "run": "run execute implement launch invoke operate",
    "check": "review audit validate verify check lint evaluate eval assess analyze analyse"
    " analysis inspect scan test benchmark measure detect compare",
    "fix": "debug diagnose diagnosis troubleshoot triage fix repair resolve recover recovery"
    " investigate remediate",
    "improve": "optimize optimise tune finetune improve refactor",
    "convert": "convert migrate upgrade port translate import export transform modernize modernise",
    "ship": "deploy release publish rollout promote send",
    "watch": "monitor track alert",
    "clear": "delete remove cleanup clear reset wipe purge retire uninstall"
    " prune truncate destroy teardown cancel void revoke terminate",
}
# Kinds that people mix up: "look for faults" is a check, and a rota is planned or written.
NEAR_ACTIONS = ({"look up", "check"}, {"look up", "fix"}, {"plan", "write"})
_BEFORE_NOUNS = _listed("a an the of")
_ENDINGS = ("ing", "er", "or", "ion", "ation")
ACTION_OF = {
    form: action
    for action, verbs in _VERBS.items()
    for verb in verbs.split()
    for form in (
        verb,
        *(verb + ending for ending in ("s", "es", "ment", verb[-1] + "ing")),
        *(verb.removesuffix("e") + ending for ending in _ENDINGS),
    )
}


def actions_in(words: Iterable[str]) -> dict[str, str]:
    """Each kind of action among `words`, in order, with the first word that names it."""
    found: dict[str, str] = {}
    for word in words:
        if word in ACTION_OF:
            found.setdefault(ACTION_OF[word], word)
    return found


def verbs_in(words: Sequence[str]) -> list[str]:
    """The known verbs, less those used as nouns, as in "a test plan", and the "run" of
    "run Splunk searches", which only carries the next."""
    return [
        word
        for place, word in enumerate(words)
        if word in ACTION_OF
        and _BEFORE_NOUNS.isdisjoint(words[max(place - 2, 0) : place])
        and not (word == "run" and actions_in(words[place + 1 : place + 3]))
    ]
