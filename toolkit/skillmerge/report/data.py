"""Surveys and outcomes as JSON-ready data."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from skillmerge.merge.proposal import Outcome, Proposal
from skillmerge.merge.survey import Survey
from skillmerge.model import Cluster, Pair, Skill
from skillmerge.report.questions import questions_data
from skillmerge.report.survey import review_command


def survey_data(survey: Survey) -> dict[str, Any]:
    registry = survey.registry
    return {
        "kind": registry.kind,
        "skills": [
            {
                "id": entry.id,
                "name": entry.name,
                "description": entry.description,
                "path": entry.path,
                "owners": registry.owners_of(entry),
                "tags": entry.tags,
                "mirrors": entry.mirrors if isinstance(entry, Skill) else (),
            }
            for entry in registry.entries
        ],
        "pairs": _pairs(survey.pairs),
        "clusters": [_cluster(survey, cluster) for cluster in survey.clusters],
        "set_aside": [asdict(aside) for aside in registry.aside],
        "problems": [asdict(problem) for problem in registry.problems],
        "warnings": [asdict(warning) for warning in registry.warnings],
    }


def proposal_data(proposal: Proposal) -> dict[str, Any]:
    spec = proposal.spec
    return {
        "id": proposal.id,
        "name": spec.name,
        "target": proposal.target,
        "members": spec.members,
        "cases": dict(spec.cases),
        "description": spec.description,
        "as": spec.form,
        "layout": proposal.layout,
        "keep": spec.keep or None,
        "owners": proposal.owners,
        "tokens_before": proposal.tokens_before,
        "tokens_after": proposal.tokens_after,
        "tokens_saved": proposal.tokens_saved,
        "blockers": [{**asdict(b), "liftable": b.liftable} for b in proposal.blockers],
        "forwarders": proposal.forwarders,
        "notes": proposal.notes,
    }


def outcome_data(outcome: Outcome) -> dict[str, Any]:
    return {
        "hash": outcome.hash,
        "merges": [proposal_data(proposal) for proposal in outcome.merged],
        "refused": [proposal_data(proposal) for proposal in outcome.refused],
        "files": [{"old": c.old_path, "new": c.new_path} for c in outcome.changes.changes],
        "reviewers": outcome.reviewers,
        "questions": questions_data(outcome.questions),
        "mentions": [asdict(mention) for mention in outcome.mentions],
        "notes": outcome.notes,
    }


def _pairs(pairs: Iterable[Pair]) -> list[dict[str, Any]]:
    return [{"a": pair.a, "b": pair.b, "score": pair.score} for pair in pairs]


def _cluster(survey: Survey, cluster: Cluster) -> dict[str, Any]:
    registry = survey.registry
    owners = (o for id in cluster.members for o in registry.owners_of(registry.by_id[id]))
    data = {
        "id": cluster.id,
        "verdict": cluster.verdict,
        "members": cluster.members,
        "score": cluster.score,
        "confidence": cluster.confidence,
        "settled": cluster.settled,
        "pairs": _pairs(cluster.pairs),
        "evidence": cluster.evidence,
        "colliding_words": cluster.colliding_words,
        "owners": list(dict.fromkeys(owners)),
        "tokens_saved": 0,
        "blockers": [],
    }
    if proposal := survey.merges.get(cluster.id):
        data |= proposal_data(proposal)
        data["command"] = review_command(survey, proposal)
        data["parts"] = [proposal_data(part) for part in survey.parts.get(cluster.id, ())]
    return data
