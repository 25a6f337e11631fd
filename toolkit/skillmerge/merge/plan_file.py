"""The plan: proposals as YAML that a person edits, held to the files that it was written for."""

import hashlib
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.merge.proposal import LIFTABLE, Blocker, Proposal
from skillmerge.merge.specs import Request
from skillmerge.merge.survey import Survey
from skillmerge.model import Cluster, Entry, Skill
from skillmerge.registry import Registry
from skillmerge.text import one_line, printable, read_text
from skillmerge.yamlio import as_bool, as_list, known_keys, load_yaml, quote

FORMAT = "1"
_KEYS = ("name", "members", "description", "layout", "keep", "allow", "skip", "written-for")
_HEADER = f"""\
# Proposed merges. Edit them, then run `skillmerge diff --plan FILE` and `apply --plan FILE`.
#   members      each member, by name or id, with the name of its case
#   description  left as it is, it follows any change to the members
#   layout       auto, guides (one file a case) or inline (every case in SKILL.md)
#   keep         a member's name retires the others in its favour, and drops their text
#   allow        blockers to lift: {", ".join(LIFTABLE)}
#   skip         true leaves the merge out
#   written-for  checksums: a merge is refused if its members' files have changed since
skillmerge-plan: {FORMAT}
"""


@dataclass(frozen=True)
class PlannedMerge:
    request: Request
    checksums: Mapping[str, str]  # by member, as the plan names them


def render_plan(survey: Survey) -> str:
    clusters = [cluster for cluster in survey.clusters if cluster.id in survey.proposals]
    merges = ("\n".join(_lines(survey.registry, c, survey.proposals[c.id])) for c in clusters)
    return _HEADER + ("merges:\n" + "\n\n".join(merges) if clusters else "merges: []") + "\n"


def read_plan(path: Path) -> tuple[list[PlannedMerge], int]:
    """The merges to carry out, and how many are marked to be skipped."""
    document = load_yaml(read_text(path, MAX_SETTINGS_BYTES), path)
    if not isinstance(document, dict) or "merges" not in map(str.lower, document):
        remedy = "Write one with `skillmerge plan -o FILE`."
        raise SkillmergeError("Not a plan: it has no list of merges", path=path, remedy=remedy)
    keys = known_keys(document, ("skillmerge-plan", "merges"), "the plan", path)
    if (version := keys.get("skillmerge-plan", FORMAT)) != FORMAT:
        cause = f"The plan is in format {version}, and this version reads {FORMAT}"
        raise SkillmergeError(cause, path=path, remedy="Upgrade skillmerge.")
    merges = keys["merges"] or []
    if not isinstance(merges, list):
        raise SkillmergeError("merges is not a list", path=path, remedy="Start each with `- `.")
    read = [_merge(merge, f"merge {number}", path) for number, merge in enumerate(merges, 1)]
    return [merge for merge in read if merge], read.count(None)


def stale_blockers(registry: Registry, merge: PlannedMerge) -> Iterator[Blocker]:
    for member, written in merge.checksums.items():
        if (
            member in merge.request.members
            and _checksum(registry, registry.find(member)) != written
        ):
            yield Blocker(
                "stale-plan",
                f"The files of {member} have changed since {merge.request.path} was written.",
                "Review the change, then write the plan again or delete that member's checksum.",
            )


def _lines(registry: Registry, cluster: Cluster, proposal: Proposal) -> Iterator[str]:
    spec = proposal.spec
    cases = {registry.label(registry.by_id[id]): spec.cases.get(id, "") for id in spec.members}
    comments = [
        f"{cluster.id}: {cluster.verdict}, saves {proposal.tokens_saved:,} resident tokens.",
        f"Owners: {', '.join(proposal.owners) or 'none'}",
        *cluster.evidence,
        *proposal.notes,
        *(f"Blocked ({b.code}): {b.cause} {b.advice}" for b in proposal.blockers),
    ]
    for comment in comments:
        yield from (f"  # {line}" for line in textwrap.wrap(printable(one_line(comment)), 94))
    yield f"  - name: {_scalar(spec.name)}"
    yield f"    skip: {'true' if proposal.blockers else 'false'}"
    yield "    members:"
    yield from (f"      {_scalar(member)}: {_scalar(case)}" for member, case in cases.items())
    if spec.description.isprintable():
        yield "    description: >-"
        folded = textwrap.wrap(spec.description, 92, break_long_words=False, break_on_hyphens=False)
        yield from (f"      {line}" for line in folded)
    else:
        yield f"    description: {quote(spec.description)}"
    if registry.kind == "skill":
        yield f"    layout: auto  # {proposal.layout}"
    yield "    allow: []"
    yield "    written-for:"
    yield f"      description: {quote(_digest(spec.description.encode()))}"
    yield f"      cases: {quote(_cases_digest(cases))}"
    yield "      members:"
    for member in cases:
        yield f"        {_scalar(member)}: {quote(_checksum(registry, registry.find(member)))}"


def _merge(value: Any, what: str, path: Path) -> PlannedMerge | None:
    keys = known_keys(value, _KEYS, what, path)

    def text(key: str) -> str:
        if not isinstance(found := keys.get(key) or "", str):
            raise SkillmergeError(f"{key} in {what} is not text", path=path, remedy="Quote it.")
        return found.strip()

    if (skip := as_bool(text("skip") or "false")) is None:
        cause = f"skip in {what} is '{text('skip')}'"
        raise SkillmergeError(cause, path=path, remedy="Set it to true or false.")
    if skip:
        return None
    cases = _members(keys.get("members"), what, path)
    written = known_keys(
        keys.get("written-for") or {}, ("description", "cases", "members"), what, path
    )
    checksums = _members(written.get("members"), what, path) if written.get("members") else {}
    request = Request(
        members=list(cases),
        name=text("name"),
        cases=cases,
        description=one_line(text("description")),
        layout=text("layout"),
        keep=text("keep"),
        allow=[code.lower() for code in as_list(keys.get("allow"))],
        path=path,
    )
    untouched = _digest(request.description.encode()) == written.get("description")
    if untouched and (request.keep or _cases_digest(cases) != written.get("cases")):
        request = replace(request, description="")  # it describes other cases, so suggest anew
    return PlannedMerge(request, checksums)


def _cases_digest(cases: Mapping[str, str]) -> str:
    return _digest(ascii(sorted(cases.items())).encode())


def _members(value: Any, what: str, path: Path) -> dict[str, str]:
    """Members with their cases, from a mapping, a list of either, or names with commas."""
    items = value if isinstance(value, list) else [value]
    members: dict[str, Any] = {}
    for item in items:
        members |= item if isinstance(item, dict) else dict.fromkeys(as_list(item), "")
    if not members or not all(isinstance(case, str) for case in members.values()):
        remedy = "Under `members:`, write one `name: case` a line."
        raise SkillmergeError(f"The members of {what} cannot be read", path=path, remedy=remedy)
    return members


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z][\w./-]*", text) else quote(text)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _checksum(registry: Registry, entry: Entry) -> str:
    """Of a member's files, whatever line ends a checkout gives them; of a tool's definition."""
    if not isinstance(entry, Skill):
        return _digest(entry.resident.encode(errors="replace"))
    tree, folder = registry.tree, registry.tree_path(entry.id)
    files = [path for path in tree.under(folder) if tree.can_read(path)]
    digests = (
        (path[len(folder) :], _digest(tree.blob(path).data.replace(b"\r\n", b"\n")))
        for path in files
    )
    return _digest(ascii(list(digests)).encode())
