import itertools

import pytest

from helpers import run, run_json, skill_text, write
from skillmerge import api
from skillmerge.clients.known import CLIENTS
from skillmerge.clients.listing import listing

PRODUCTS = "Postgres Redis Kafka Nginx Jenkins Terraform Grafana Vault Consul Airflow".split()  # noqa: SIM905
WINDOW = 20_000  # tokens
JOBS = {
    "install": "Install {} on a new host and start its service.",
    "upgrade": "Move {} to a newer release without downtime.",
    "backup": "Take and restore backups of {}.",
    "tune": "Find and remove performance bottlenecks in {}.",
}


@pytest.fixture
def crowded(tmp_path):
    """Forty skills, on a model whose context has room for about half of their names."""
    files = {
        f"skills/{product.lower()}-{job}/SKILL.md": skill_text(
            f"{product.lower()}-{job}", text.format(product), f"{text.format(product)}\n"
        )
        for product, (job, text) in itertools.product(PRODUCTS, JOBS.items())
    }
    settings = f"[tokens]\ncontext-window = {WINDOW}"
    return write(tmp_path / "repo", files | {"skillmerge.toml": settings})


def left_out(root):
    return listing(CLIENTS["codex"].with_window(WINDOW), api.load(root).entries).left_out


def test_after_the_plan_no_skill_is_left_out(crowded):
    plan = crowded.with_name("plan.yaml")
    assert left_out(crowded)
    written = run_json("plan", crowded, "--fit", "codex", "-o", plan)
    assert written["fit"]["reached"]
    order = ["proposed", "likely", "umbrella"]
    standings = [merge["standing"] for merge in written["merges"]]
    assert standings == sorted(standings, key=order.index)
    run("apply", crowded, "--plan", plan)
    assert not left_out(crowded)
    assert len(api.load(crowded).skills) > len(PRODUCTS)


def test_a_catalogue_that_fits_needs_no_merge(crowded):
    assert run_json("plan", crowded, "--fit", "gemini")["merges"] == []


def test_a_token_goal_is_met(crowded):
    plan = crowded.with_name("plan.yaml")
    limit = listing(CLIENTS["gemini"], api.load(crowded).entries).tokens * 3 // 4
    run("plan", crowded, "--fit", "gemini", "--fit-tokens", limit, "-o", plan)
    run("apply", crowded, "--plan", plan)
    assert listing(CLIENTS["gemini"], api.load(crowded).entries).tokens <= limit


def test_a_goal_out_of_reach_says_how_near_it_gets_and_what_else_helps(crowded):
    said = " ".join(run("plan", crowded, "--fit-tokens", 5).stderr.split())
    assert "as near as merging gets" in said and "skillmerge serve" in said
