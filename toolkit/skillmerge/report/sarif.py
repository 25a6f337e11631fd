"""`check`'s findings as a SARIF 2.1.0 log, for code scanning."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from skillmerge.check.findings import Finding, Findings, Place
from skillmerge.check.rules import Rule
from skillmerge.registry import Registry
from skillmerge.report.findings import repo_path

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# SARIF reads brackets in a message as a link, and braces as a placeholder.
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})


def sarif_log(findings: Findings) -> dict[str, Any]:
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": f"{rule.summary}."},
            "defaultConfiguration": {"level": "error" if rule.fails else "note"},
        }
        for rule in Rule
    ]
    run = {
        "tool": {
            "driver": {"name": "skillmerge", "version": version("skillmerge"), "rules": rules}
        },
        "results": [_result(findings.registry, finding) for finding in findings.findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(registry: Registry, finding: Finding) -> dict[str, Any]:
    text = " ".join((finding.advice, *finding.evidence)).translate(_AS_TEXT)
    # GitHub shows a related location only where the message links to it.
    related = dict(enumerate(finding.related, 1))
    text += "".join(
        f" See [{place.name.translate(_AS_TEXT)}]({n})." for n, place in related.items()
    )
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(Rule).index(finding.rule),
        "level": "error" if finding.fails else "note",
        "message": {"text": text},
        "locations": [_location(registry, finding.place)],
        "relatedLocations": [
            {"id": n, "message": {"text": place.name.translate(_AS_TEXT)}}
            | _location(registry, place)
            for n, place in related.items()
        ],
        "partialFingerprints": {"skillmerge/v1": finding.fingerprint},
    }


def _location(registry: Registry, place: Place) -> dict[str, Any]:
    path = repo_path(registry, place)
    uri = quote(os.fsencode(path or _stand_in(registry)))
    physical = {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": place.line if path else 1},
    }
    logical = {} if path else {"logicalLocations": [{"name": place.name or place.path}]}
    return {"physicalLocation": physical} | logical


def _stand_in(registry: Registry) -> str:
    """A file for what has none, such as a live tool: GitHub rejects a whole log without one."""
    near = (registry.tree_path(name) for name in ("skillmerge.toml", "pyproject.toml", "README.md"))
    files = [path for path in near if path in registry.tree.files]
    return [*files, *registry.tree.under(registry.prefix)[:1], "skillmerge.toml"][0]
