import json

import pytest

from helpers import run, run_json, write
from skillmerge import api
from skillmerge.evaluate.requests import Want, shipped_requests

LOKI = Want("loki-logs")


def shipped(registry):
    requests, problems = shipped_requests(api.load(registry))
    assert not problems
    return [(request.text, request.wants, request.avoid) for request in requests]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("loki-logs/evals/evals.json", '{"evals": [{"id": 1, "prompt": "q"}]}'),
        ("loki-logs/evals/evals.json", '[{"question": "q", "expected_skill": "loki-logs"}]'),
        ("loki-logs/evals/evals.json", '\ufeff{"skill": "x", "cases": [{"question": "q"}]}'),
        ("loki-logs/eval_queries.json", '[{"query": "q", "should_trigger": true}]'),
        ("loki-logs/evals/trigger-fixtures.json", '{"queries": [{"q": "q", "expect": "trigger"}]}'),
        (
            "trigger-fixtures.json",
            '{"skill": "loki-logs", "queries": [{"q": "q", "expect": 1}]}',
        ),
        ("tests/ops/loki-logs/eval.yaml", "scenarios:\n  - prompt: |\n      q\n"),
    ],
)
def test_each_eval_format_gives_its_request(shop, path, content):
    assert shipped(write(shop, {path: content})) == [("q", (LOKI,), None)]


@pytest.mark.parametrize(
    "negative",
    [
        {"should_trigger": False},
        {"q": "q", "expect": "no-trigger"},
        {"expected_skill": None},
        {"expected_skill": "loki-logs", "should_trigger": False},
    ],
)
def test_a_negative_rules_out_its_own_skill_and_no_other(shop, negative):
    rows = [{"query": query} | negative for query in ("Refund the order", "Loki logs")]
    write(shop, {"loki-logs/evals/evals.json": json.dumps(rows)})
    assert run_json("eval", shop)["strategies"]["flat"]["none"]["accuracy"] == 0.5


def test_evals_follow_their_skill_into_its_case(shop):
    rows = [
        {"prompt": "Loki logs", "expected_skill": "loki-logs"},
        {"prompt": "Splunk logs", "should_trigger": False},
    ]
    outside = {"tests/splunk-logs/eval.yaml": "scenarios: [{prompt: Ask Splunk}]"}
    write(shop, {"loki-logs/evals/evals.json": json.dumps(rows)} | outside)
    run("apply", shop, "--merge", "loki-logs,splunk-logs", "--into", "logs")
    assert shipped(shop) == [
        ("Loki logs", (Want("logs", "loki"),), None),
        ("Splunk logs", (), Want("logs", "loki")),
        ("Ask Splunk", (Want("logs", "splunk"),), None),
    ]
    assert run_json("eval", shop)["strategies"]["flat"]["none"]["accuracy"] == 1


def test_one_teams_broken_evals_are_reported_and_the_rest_run(shop):
    rows = [{"prompt": "Refund it"}, {"prompt": "x", "expected_skill": "refund"}]
    write(shop, {"refunds/evals/evals.json": json.dumps(rows), "translate/evals/evals.json": "{"})
    result = run("eval", shop)
    assert "Did you mean 'refunds'?" in result.stderr
    assert "translate/evals/evals.json: Invalid JSON" in result.stderr
    assert result.stdout.startswith("1 request ")


def test_no_evals_at_all_is_an_error_with_a_remedy(shop):
    assert "--requests" in run("eval", shop, code=2).stderr
