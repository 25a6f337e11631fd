"""All that the page's script knows, as JSON values. Entries are referred to by position."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Any

from skillmerge.language import stem, words
from skillmerge.merge.survey import Survey
from skillmerge.model import Cluster, Pair
from skillmerge.registry import Registry
from skillmerge.registry.load import is_server
from skillmerge.report.graph import palette, scene, tiles
from skillmerge.report.graph.scene import Group, shown
from skillmerge.report.terminal import command_line
from skillmerge.text import one_line


def page_data(survey: Survey) -> dict[str, Any]:
    registry = survey.registry
    groups, pairs = scene.groups(survey), scene.pairs(survey)
    atlas = scene.atlas(survey, groups, pairs)
    position = {entry.id: index for index, entry in enumerate(registry.entries)}
    clustered = {member for cluster in survey.clusters for member in cluster.members}
    return {
        "kind": registry.kind,
        "source": _source(registry),
        "threshold": _opening_threshold(survey, pairs),
        "entries": [
            {
                "id": shown(entry.id),
                "name": shown(one_line(entry.name)),
                "description": shown(entry.listing),
                "owners": _shown(registry.owners_of(entry)),
            }
            | ({} if entry.id in clustered else {"seat": _seat(atlas.seats[entry.id])})
            for entry in registry.entries
        ],
        "pairs": [(position[pair.a], position[pair.b], round(pair.score, 4)) for pair in pairs],
        "clusters": [
            _cluster(group, registry, position) | _merge(group, registry) | {"x": x, "y": y}
            for group, (x, y) in zip(groups, atlas.centres, strict=True)
        ],
        "problems": [_shown((problem.path, problem.message)) for problem in registry.problems],
        "tile": {"width": tiles.TILE_WIDTH, "gap": tiles.TILE_GAP, "header": tiles.HEADER},
        "shapes": palette.SHAPES,
        "ownerMarks": palette.OWNER_MARKS,
        "verdictMarks": palette.VERDICT_MARKS,
        "meanings": palette.VERDICT_MEANINGS,
    }


def _source(registry: Registry) -> str:
    # A server's address or command may hold a token, and the page is made to be passed on.
    return "a live MCP server" if is_server(registry.source) else shown(registry.source)


def _opening_threshold(survey: Survey, pairs: Sequence[Pair]) -> float:
    """The highest threshold at which every cluster shows."""
    scores = [cluster.score for cluster in survey.clusters]
    return round(min(scores) if scores else median([pair.score for pair in pairs] or [0]), 4)


def _cluster(group: Group, registry: Registry, position: Mapping[str, int]) -> dict[str, Any]:
    cluster = group.cluster
    return {
        "id": cluster.id,
        "rank": group.rank,
        "title": group.title,
        "heading": group.heading,
        "status": group.status,
        "verdict": cluster.verdict,
        "score": round(cluster.score, 4),
        "members": [position[member] for member in cluster.members],
        "evidence": _shown(cluster.evidence),
        "words": _spellings(cluster, registry),
        "advice": shown(cluster.advice),
        "height": group.tile.height,
        "seats": [_seat(seat) for seat in group.tile.seats],
    }


def _spellings(cluster: Cluster, registry: Registry) -> list[str]:
    """Each form that a colliding word takes in the members, such as "log" and "logs"."""
    stems = {stem(word) for word in cluster.colliding_words}
    members = (registry.by_id[member] for member in cluster.members)
    used = {word for member in members for word in words(f"{member.name} {member.listing}")}
    return sorted(word for word in used if stem(word) in stems)


def _seat(seat: tiles.Seat) -> dict[str, Any]:
    return {"x": seat.x, "y": seat.y, "side": seat.side, "label": "\n".join(seat.lines)}


def _merge(group: Group, registry: Registry) -> dict[str, Any]:
    if (proposal := group.proposal) is None:
        return {"merge": None}
    if is_server(registry.source):
        steps = []
    elif not proposal.blockers:
        selection = ("--only", proposal.id)
        steps = [("Review the patch", "diff", selection), ("Apply it", "apply", selection)]
    elif all(blocker.liftable for blocker in proposal.blockers):
        steps = [
            ("Plan it, and allow it there", "plan", ("-o", "plan.yaml")),
            ("Apply the plan", "apply", ("--plan", "plan.yaml")),
        ]
    else:
        steps = []
    merge = {
        "before": proposal.tokens_before,
        "after": proposal.tokens_after,
        "target": shown(proposal.target),
        "preview": shown(proposal.preview),
        "notes": _shown(proposal.notes),
        "blockers": [_shown((each.code, each.cause, each.advice)) for each in proposal.blockers],
        "commands": [
            (purpose, command_line(command, registry, *arguments))
            for purpose, command, arguments in steps
        ],
    }
    return {"merge": merge}


def _shown(texts: Iterable[str]) -> list[str]:
    return [shown(text) for text in texts]
