"""A verdict and its reasons, in words that a reviewer can check against the files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

from skillmerge.detect.barriers import barrier
from skillmerge.detect.profiles import Profile
from skillmerge.detect.terms import STEM_LETTERS
from skillmerge.detect.verdict import Likeness, stages
from skillmerge.detect.vocabulary import actions_in
from skillmerge.model import Cluster, Pair, Skill, Verdict

SHOWN_WORDS = 6
_DUPLICATE_WORDING = 0.4
_TELLING_LINE = 20  # characters; shorter lines are fences, rules and stock headings


def explain(
    members: Sequence[Profile],
    likeness: Mapping[tuple[int, int], Likeness],
    one_job: bool,
    usage: Counter[str],
) -> Cluster:
    """`likeness` is by position in `members`; `usage` counts the descriptions with each word."""
    links = sorted(likeness, key=lambda link: -likeness[link].score)
    pairs = [Pair(members[a].entry.id, members[b].entry.id, likeness[a, b].score) for a, b in links]
    shared = _shared_words(members, usage)
    cases = [_own_words(member, members) for member in members]
    if not one_job:
        verdict = Verdict.RELATED
    elif any(cases) or min(each.wording for each in likeness.values()) < _DUPLICATE_WORDING:
        verdict = Verdict.VARIANT
    else:
        verdict = Verdict.DUPLICATE
    lines = [
        f"Descriptions share: {', '.join(shared)}." if shared else "",
        *(_why_one_job(members, cases) if one_job else [_why_apart(members)]),
        _shared_lines(members),
        _weakest(members, links[-1], likeness[links[-1]]),
    ]
    return Cluster(
        verdict=verdict,
        members=tuple(member.entry.id for member in members),
        score=round(sum(pair.score for pair in pairs) / len(pairs), 4),
        pairs=tuple(pairs),
        evidence=tuple(filter(None, lines)),
        colliding_words=tuple(shared),
        advice="" if one_job else _advice(shared),
    )


def _shared_words(members: Sequence[Profile], usage: Counter[str]) -> list[str]:
    """Words of most members' descriptions: those that more have first, then the rarest."""
    holders = Counter(stem for member in members for stem in member.stems)
    spelled = {s: word for member in reversed(members) for s, word in member.stems.items()}
    shared = [stem for stem, count in holders.items() if count > len(members) / 2]
    shared.sort(key=lambda stem: (-holders[stem], usage[stem]))
    return [spelled[stem] for stem in shared[:SHOWN_WORDS]]


def _own_words(member: Profile, members: Sequence[Profile]) -> str:
    """The words of its name that its description bears out, and some other member lacks."""
    return " ".join(
        word
        for word in member.name_words
        if word[:STEM_LETTERS] in member.stems
        and not all(
            word in each.name_words or word[:STEM_LETTERS] in each.stems for each in members
        )
    )


def _why_one_job(members: Sequence[Profile], cases: Sequence[str]) -> Iterator[str]:
    common = set.intersection(*(set(member.actions) for member in members))
    if common:
        action = max(sorted(common), key=lambda kind: sum(m.actions[kind] for m in members))
        verbs = _distinct(actions_in(member.verbs)[action] for member in members)
        yield f"Same action: {' / '.join(verbs)}."
    if any(cases):
        yield f"They differ by case: {' / '.join(_distinct(c or 'general' for c in cases))}."


def _why_apart(members: Sequence[Profile]) -> str:
    for one, other in combinations(members, 2):
        if reason := barrier(one, other):
            return reason
    for one, other in combinations(members, 2):
        if verbs := stages(one, other):
            return f"Their names give different stages: {verbs[0]} / {verbs[1]}."
    for one, other in permutations(members, 2):
        if one.mentions(other):
            return f"{one.entry.name} refers to {other.entry.name} as another job."
    if len(actions := actions_in(verb for member in members for verb in member.verbs[:1])) > 1:
        return f"Their descriptions give different actions: {' / '.join(actions.values())}."
    return "Alike in subject, but too little in wording to be sure of one job."


def _shared_lines(members: Sequence[Profile]) -> str:
    if not isinstance(members[0].entry, Skill):
        parameters = [{line.partition(":")[0] for line in m.content.splitlines()} for m in members]
        common = sorted(set.intersection(*parameters))[:SHOWN_WORDS]
        return f"Parameters in common: {', '.join(common) or 'none'}."
    bodies = [
        {line for line in map(str.strip, member.content.splitlines()) if len(line) > _TELLING_LINE}
        for member in members
    ]
    shortest = min(map(len, bodies))
    same = len(set.intersection(*bodies))
    return f"Identical lines: {same} of the shortest body's {shortest}." if same else ""


def _weakest(members: Sequence[Profile], link: tuple[int, int], likeness: Likeness) -> str:
    one, other = (members[end].entry for end in link)
    figures = ", ".join(
        f"{signal} {max(getattr(likeness, signal), 0):.0%}"
        for signal in ("meaning", "wording", "name", "content")
    )
    if len(members) == 2:
        return f"Alike in {figures}."
    names = (one.id, other.id) if one.name == other.name else (one.name, other.name)
    return f"Weakest pair: {' and '.join(names)}, alike in {figures}."


def _advice(shared: Sequence[str]) -> str:
    move = f"move '{shared[0]}' and the other shared words later, " if shared else ""
    return f"Open each description with what only it does, {move}and say when to use the other."


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
