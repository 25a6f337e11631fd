import json
import os
import shutil

import pytest
from hypothesis import settings

from helpers import SAMPLE, skill_text, write

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHOP = {
    "loki-logs": ("Query application logs in Grafana Loki.", "oncall"),
    "splunk-logs": ("Search application logs in Splunk.", "oncall"),
    "refunds": ("Refund a customer's order to their card.", "support"),
    "translate": ("Translate storefront text into French or German.", "support"),
}


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """Keep the user's vector cache, git settings and terminal width out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKILLMERGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("COLUMNS", "80")
        yield


@pytest.fixture
def sample(tmp_path):
    """A copy of the sample registry, outside git."""
    return shutil.copytree(
        SAMPLE, tmp_path / "sample", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.fixture
def shop(tmp_path):
    """Four skills, two of which collide, on two surfaces."""
    files = {
        f"{name}/SKILL.md": skill_text(name, description, extra=f"tags: {tag}\n")
        for name, (description, tag) in SHOP.items()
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
