"""`detect`'s report: why each cluster collides, who owns it, what it saves, what to type."""

from collections.abc import Iterator, Sequence

from skillmerge.merge.proposal import Proposal
from skillmerge.merge.survey import Survey
from skillmerge.model import Cluster, Pair
from skillmerge.registry import Registry
from skillmerge.report.terminal import command_line, styled, width, wrap
from skillmerge.text import estimate_tokens, plural, printable

_INDENT = "   "
_LABEL_WIDTH = 9
_WORTH_A_LOOK = 0.4


def survey_text(survey: Survey, limit: int) -> str:
    """The first `limit` proposals and related groups in full; 0 shows them all."""
    proposed = [cluster for cluster in survey.clusters if cluster.id in survey.proposals]
    related = [cluster for cluster in survey.clusters if cluster.id not in survey.proposals]
    shown = slice(limit or None)
    blocks = [_headline(survey, len(related))]
    blocks += [_proposed(survey, c, rank) for rank, c in enumerate(proposed[shown], 1)]
    if rest := proposed[len(proposed[shown]) :]:
        blocks.append("\n".join(_in_brief(survey, rest, limit + 1)))
    if related:
        blocks.append(styled("Related: different jobs that an agent may confuse", bold=True))
        blocks += [_related(survey.registry, cluster) for cluster in related[shown]]
    if hidden := len(related) - len(related[shown]):
        blocks.append(f"{plural(hidden, 'more related group')}; --limit 0 shows everything.")
    if near_misses := _near_misses(survey)[shown]:
        title = styled("Closest pairs outside any cluster", bold=True)
        lines = (
            wrap(_names(survey.registry, (p.a, p.b)), f"{_INDENT}{p.score:.2f}  ")
            for p in near_misses
        )
        hint = wrap("If two of these do one job, review them with `diff --merge A,B`.", _INDENT)
        blocks.append("\n".join([title, *lines, hint]))
    if problems := survey.registry.problems:
        title = styled(f"Not read, and never merged: {plural(len(problems), 'file')}", fg="red")
        lines = (wrap(f"{p.path}: {p.message}", _INDENT, _INDENT * 2) for p in problems)
        blocks.append("\n".join([title, *lines]))
    if proposed:
        blocks.append("\n".join(_next_steps(survey)))
    return "\n\n".join(blocks)


def proposal_text(registry: Registry, proposal: Proposal, evidence: Sequence[str]) -> str:
    saved = f"{plural(proposal.tokens_saved, 'token')} a request"
    saved = saved if proposal.tokens_saved > 0 else "no tokens"
    lines = [
        *_members(registry, proposal.spec.members),
        *_field("Why", evidence),
        *_field("Saves", [f"{saved} ({proposal.tokens_before:,} to {proposal.tokens_after:,})"]),
        *_field("Note", () if proposal.blockers else proposal.notes),
        *_field("Blocked", [f"[{b.code}] {b.cause} {b.advice}" for b in proposal.blockers], "red"),
    ]
    return "\n".join(lines)


def _headline(survey: Survey, related: int) -> str:
    registry = survey.registry
    if not registry.entries:
        return wrap(f"No skills or tools were found in {registry.source}.")
    read = plural(len(registry.entries), registry.kind)
    if not survey.clusters:
        return f"{read}, and no cluster among them."
    ready = [proposal for proposal in survey.proposals.values() if not proposal.blockers]
    blocked = len(survey.proposals) - len(ready)
    text = f"{read}: {plural(len(survey.proposals), 'merge')} proposed"
    text += f" ({blocked} blocked)" if blocked else ""
    lines = [styled(f"{text}, {plural(related, 'related group')}.", bold=True)]
    if (saved := sum(proposal.tokens_saved for proposal in ready)) > 0:
        resident = sum(estimate_tokens(entry.resident) for entry in registry.entries)
        lines.append(
            wrap(f"Merging saves about {saved:,} of {resident:,} tokens on every request.")
        )
    return "\n".join(lines)


def _proposed(survey: Survey, cluster: Cluster, rank: int) -> str:
    proposal, registry = survey.proposals[cluster.id], survey.registry
    title = styled(
        f"{rank}. {proposal.name}", bold=True, fg="yellow" if proposal.blockers else "green"
    )
    facts = f"{cluster.verdict}, {plural(len(cluster.members), registry.kind)}, {cluster.id}"
    gap = "  " if len(f"{rank}. {proposal.name}  {facts}") <= width() else f"\n{_INDENT}"
    lines = [
        title + gap + styled(facts, dim=True),
        proposal_text(registry, proposal, cluster.evidence),
    ]
    if not proposal.blockers:
        review = command_line("diff", registry, "--only", cluster.id)
        lines.append(_label("Review") + styled(review, fg="cyan"))
    return "\n".join(lines)


def _in_brief(survey: Survey, clusters: Sequence[Cluster], first_rank: int) -> Iterator[str]:
    yield styled(f"{plural(len(clusters), 'more merge')}; --limit 0 shows each in full", bold=True)
    for rank, cluster in enumerate(clusters, first_rank):
        codes = dict.fromkeys(blocker.code for blocker in survey.proposals[cluster.id].blockers)
        blocked = f" (blocked: {', '.join(codes)})" if codes else ""
        yield wrap(_names(survey.registry, cluster.members) + blocked, f"{rank}. {cluster.id}  ")


def _related(registry: Registry, cluster: Cluster) -> str:
    names = wrap(_names(registry, cluster.members), f"{cluster.id}  ")
    return "\n".join([names, *_field("Why", cluster.evidence), *_field("Advice", [cluster.advice])])


def _near_misses(survey: Survey) -> list[Pair]:
    """Teams that share no wording fall short of a cluster, and a person can still tell."""
    clustered = {id for cluster in survey.clusters for id in cluster.members}
    close = (pair for pair in survey.pairs if pair.score >= _WORTH_A_LOOK)
    return [pair for pair in close if clustered.isdisjoint((pair.a, pair.b))]


def _next_steps(survey: Survey) -> Iterator[str]:
    registry = survey.registry
    steps = [(command_line("plan", registry, "-o", "plan.yaml"), "edit names and members")]
    if not all(proposal.blockers for proposal in survey.proposals.values()):
        steps.insert(0, (command_line("diff", registry), "review the merges as a patch"))
        steps.append((command_line("apply", registry, "--all"), "carry them out"))
    yield styled("Next", bold=True)
    longest = max(len(command) for command, _ in steps)
    for command, purpose in steps:
        fits = len(_INDENT) + longest + 4 + max(len(purpose) for _, purpose in steps) <= width()
        comment = " " * (longest - len(command)) + f"  # {purpose}" if fits else ""
        yield _INDENT + styled(command, fg="cyan") + styled(comment, dim=True)


def _names(registry: Registry, ids: Sequence[str]) -> str:
    return ", ".join(registry.label(registry.by_id[id]) for id in ids)


def _members(registry: Registry, ids: Sequence[str]) -> Iterator[str]:
    entries = [registry.by_id[id] for id in ids]
    labels = [printable(registry.label(entry)) for entry in entries]
    column = max(map(len, labels)) + 2
    for entry, label in zip(entries, labels, strict=True):
        owners = " ".join(registry.owners_of(entry)) or "no owner"
        if column > width() * 2 // 3:
            yield f"{_INDENT}{label}\n{wrap(owners, _INDENT * 2)}"
        else:
            yield wrap(owners, _INDENT + label.ljust(column))


def _label(label: str, colour: str | None = None) -> str:
    return _INDENT + styled(label.ljust(_LABEL_WIDTH), dim=not colour, fg=colour)


def _field(label: str, items: Sequence[str], colour: str | None = None) -> Iterator[str]:
    margin = " " * (len(_INDENT) + _LABEL_WIDTH)
    for index, item in enumerate(filter(None, items)):
        text = wrap(item, margin, margin + "  " * (len(items) > 1))
        yield text if index else _label(label, colour) + text[len(margin) :]
