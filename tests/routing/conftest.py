import json

import pytest

from helpers import skill_text, write

SKILLS = {
    "loki-logs": ("Query application logs in Grafana Loki.", "oncall"),
    "splunk-logs": ("Search application logs in Splunk.", "oncall"),
    "refunds": ("Refund a customer's order to their card.", "support"),
    "translate": ("Translate storefront text into French or German.", "support"),
}


@pytest.fixture
def shop(tmp_path):
    """Four skills, two of which collide, on two surfaces."""
    files = {
        f"{name}/SKILL.md": skill_text(name, description, extra=f"tags: {tag}\n")
        for name, (description, tag) in SKILLS.items()
    }
    files["surfaces.yaml"] = (
        "surfaces:\n"
        "  pager: {include_tags: [oncall], max_resident_tokens: 10}\n"
        "  desk: {include_tags: [support], max_resident_tokens: 500}\n"
    )
    return write(tmp_path / "shop", files)


@pytest.fixture
def requests(tmp_path):
    """Writes rows of request, expected and perhaps surface to a file, and returns its path."""

    def written(*rows):
        keys = ("request", "expected", "surface")
        lines = [json.dumps(dict(zip(keys, row, strict=False))) for row in rows]
        return write(tmp_path, {"requests.jsonl": "\n".join(lines)}) / "requests.jsonl"

    return written
