"""Two skills, `loki-logs` and `splunk-logs`, and merging them through the library."""

import pytest

from helpers import skill_text, snapshot, write
from skillmerge import api

LOKI, SPLUNK = "skills/loki-logs", "skills/splunk-logs"
MERGED = "skills/log-query"


def pair(root, files=None, *, loki="", splunk="", loki_body=None, splunk_body=None):
    """`loki` and `splunk` are further lines of frontmatter."""
    members = {
        f"{LOKI}/SKILL.md": skill_text("loki-logs", "Query logs in Loki.", loki_body, loki),
        f"{SPLUNK}/SKILL.md": skill_text("splunk-logs", "Search Splunk.", splunk_body, splunk),
    }
    return write(root, members | (files or {}))


def selection(root, members="loki-logs,splunk-logs", name="log-query", **keys):
    if not keys:
        return api.Selection(merge=[members.split(",")], into=[name])
    plan = root.with_name(f"{root.name}-plan.yaml")
    more = "".join(f"    {key}: {value}\n" for key, value in keys.items())
    plan.write_text(f"merges:\n  - name: {name}\n    members: [{members}]\n{more}")
    return api.Selection(plan=plan)


def merge(root, *arguments, **keys):
    """Keyword arguments are the keys of a plan."""
    return api.apply(root, selection(root, *arguments, **keys))


def merged(root, name="log-query"):
    return api.load(root).find(name)


def refusal(root, *arguments, **keys):
    """The blockers of a merge by code, once it is known to have changed nothing."""
    before = snapshot(root)
    with pytest.raises(api.BlockedError) as raised:
        merge(root, *arguments, **keys)
    assert snapshot(root) == before
    (proposal,) = raised.value.refused
    assert all(blocker.cause and blocker.remedy for blocker in proposal.blockers)
    return {blocker.code: blocker.cause for blocker in proposal.blockers}
