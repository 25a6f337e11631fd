"""A verdict and its reasons, in words that a reviewer can check against the files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

from skillmerge.detect.barriers import barrier
from skillmerge.detect.cases import are_duplicates
from skillmerge.detect.contrast import cases_of, shared_words
from skillmerge.detect.names import stages
from skillmerge.detect.profiles import Profile
from skillmerge.detect.verdict import Likeness
from skillmerge.detect.vocabulary import ACTION_OF, actions_in
from skillmerge.model import Cluster, Pair, Tool, Verdict

SHOWN_WORDS = 6
_DUPLICATE = 0.4
_TELLING_LINE = 20  # characters; shorter lines are fences, rules and stock headings


def explain(
    members: Sequence[Profile],
    likeness: Mapping[tuple[int, int], Likeness],
    one_job: bool,
    rarity: Mapping[str, float],
) -> Cluster:
    """`likeness` is by position in `members`."""
    links = sorted(likeness, key=lambda link: -likeness[link].score)
    pairs = [Pair(members[a].entry.id, members[b].entry.id, likeness[a, b].score) for a, b in links]
    shared = shared_words(members, rarity)[:SHOWN_WORDS]
    cases = cases_of(members) if one_job else []
    if not one_job:
        verdict = Verdict.RELATED
    elif are_duplicates([member.entry for member in members]):
        verdict = Verdict.DUPLICATE
    else:
        verdict = Verdict.VARIANT
    a, b = links[-1]
    lines = [
        f"Descriptions share: {', '.join(shared)}." if shared else "",
        *(_why_one_job(members, cases) if one_job else [_why_apart(members)]),
        _shared_lines(members),
        _weakest(members[a], members[b], rarity) if len(members) > 2 else "",
        f"{'Those two' if len(members) > 2 else 'Overlap'}: {_figures(likeness[a, b])}.",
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


def _parameters(member: Profile) -> set[str]:
    entry = member.entry
    return set(entry.input_schema.get("properties", ())) if isinstance(entry, Tool) else set()


def _why_one_job(members: Sequence[Profile], cases: Sequence[str]) -> Iterator[str]:
    common = set.intersection(*(set(member.actions) for member in members))
    if common:
        action = max(sorted(common), key=lambda kind: sum(m.actions[kind] for m in members))
        verbs = _distinct(actions_in(member.verbs)[action] for member in members)
        if not set(verbs) <= set(cases):
            yield f"Same action: {' / '.join(verbs)}."
    if cases:
        yield f"They differ by case: {' / '.join(_distinct(cases))}."


def _why_apart(members: Sequence[Profile]) -> str:
    for one, other in combinations(members, 2):
        if reason := barrier(one, other):
            return reason
    for one, other in combinations(members, 2):
        if verbs := stages(one, other):
            return f"Their names give different stages: {verbs[0]} / {verbs[1]}."
    for one, other in permutations(members, 2):
        if one.verbs and other.verbs and ACTION_OF[one.verbs[0]] not in other.actions:
            return f"Their descriptions give different actions: {one.verbs[0]} / {other.verbs[0]}."
    for one, other in permutations(members, 2):
        if one.mentions(other):
            return f"{one.entry.name} refers to {other.entry.name}, so its authors knew of both."
    return "They share a subject, but not enough to be sure that the job is one."


def _shared_lines(members: Sequence[Profile]) -> str:
    if isinstance(members[0].entry, Tool):
        common = sorted(set.intersection(*map(_parameters, members)))[:SHOWN_WORDS]
        return f"Parameters in common: {', '.join(common) or 'none'}."
    bodies = [
        {line for line in map(str.strip, member.content.splitlines()) if len(line) > _TELLING_LINE}
        for member in members
    ]
    shortest = min(map(len, bodies))
    same = len(set.intersection(*bodies))
    return f"Identical lines: {same} of the shortest body's {shortest}." if same > 1 else ""


def _weakest(one: Profile, other: Profile, rarity: Mapping[str, float]) -> str:
    a, b = one.entry, other.entry
    names = (a.id, b.id) if a.name == b.name else (a.name, b.name)
    shared = shared_words([one, other], rarity)[:3]
    sharing = f" ({', '.join(shared)})" if shared else ""
    return f"Weakest pair: {' and '.join(names)}{sharing}."


def _figures(likeness: Likeness) -> str:
    return ", ".join(
        f"{signal} {max(getattr(likeness, signal), 0):.0%}"
        for signal in ("meaning", "wording", "name", "content")
    )


def _advice(shared: Sequence[str]) -> str:
    words = f", not with {', '.join(map(repr, shared[:3]))}" if shared else ""
    return f"Open each description with what only it does{words}. Say when to use the other."


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
