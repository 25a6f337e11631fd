import json

from helpers import SAMPLE, run, run_json, skill_text, write

LOKI = ("Show me the Loki logs", "loki-logs")
REFUND = ("Refund this order", "refunds")


def scored(registry, file, strategy, *more):
    report = run_json("eval", registry, "--requests", file, "--strategy", strategy, *more)
    return report["strategies"][strategy]


def test_all_runs_what_it_can_and_says_what_it_cannot(shop, requests):
    report = run_json("eval", shop, "--requests", requests(LOKI), "--strategy", "all")
    costs = {
        name: (s["cacheable"], s["extra_round_trips"]) for name, s in report["strategies"].items()
    }
    assert costs == {
        "flat": (True, 0),
        "surfaces": (True, 0),
        "retrieve": (False, 0),
        "router": (True, 1),
    }
    assert "Not run: tiers" in report["notes"][0]


def test_a_strategy_that_is_asked_for_and_cannot_run_is_an_error(shop, requests):
    (shop / "surfaces.yaml").unlink()
    for name, cause in (
        ("surfaces", "No surfaces"),
        ("tiers", "no tiers"),
        ("rooter", "'router'?"),
    ):
        assert (
            cause
            in run("eval", shop, "--requests", requests(LOKI), "--strategy", name, code=2).stderr
        )


def test_a_surface_that_hides_the_right_skill_lowers_the_ceiling(shop, requests):
    score = scored(shop, requests((*LOKI, "Pager"), (*REFUND, "pager"), REFUND, LOKI), "surfaces")
    assert (score["accuracy"], score["recall"]) == (0.75, 0.75)
    pager, desk = score["surfaces"].values()
    assert (pager["requests"], pager["over"], desk["requests"], desk["over"]) == (3, True, 1, False)
    assert score["worst_resident_tokens"] == desk["resident_tokens"] > pager["resident_tokens"]


def test_a_request_on_two_surfaces_still_counts_once(shop, requests):
    write(shop, {"surfaces.yaml": "surfaces: {a: {}, b: {}, c: {include_tags: [oncall]}}"})
    score = scored(shop, requests(LOKI, ("Search Splunk", "refunds")), "surfaces")
    assert (score["requests"], score["accuracy"]) == (2, 0.5)


def test_retrieval_costs_only_what_it_shows(shop, requests):
    score = scored(shop, requests(REFUND), "retrieve", "-k", 1)
    assert score["recall"] == 1
    assert (
        score["resident_tokens"]
        == run_json("resident", shop, "--request", REFUND[0], "-k", 1)["tokens"]
    )


def test_a_router_reports_each_step_over_the_given_domains(tmp_path, requests):
    skills = {
        "loki-logs": ("Query logs in Loki.", "ops"),
        "splunk-logs": ("Search logs in Splunk.", "ops"),
        "refunds": ("Refund an order.", "money"),
    }
    for name, (description, domain) in skills.items():
        extra = f"metadata:\n  domain: {domain}\n"
        write(tmp_path, {f"{name}/SKILL.md": skill_text(name, description, extra=extra)})
    file = requests(LOKI, ("Splunk logs", "loki-logs"), ("Splunk logs", "refunds"), REFUND)
    score = scored(tmp_path, file, "router")
    assert score["domains"] == {"money": 1, "ops": 2}
    assert (score["steps"]["domain"], score["steps"]["skill"], score["accuracy"]) == (
        0.75,
        2 / 3,
        0.5,
    )


def test_a_deferred_skill_costs_a_trip_unless_it_merges_into_core(shop, requests):
    write(shop, {"tiers.yaml": "version: 1\nkind: skill\ncore:\n  splunk-logs: Always needed\n"})
    file = requests(LOKI, ("Search Splunk", "splunk-logs"), REFUND, ("Into French", "translate"))
    score = scored(shop, file, "tiers", "--merge", "loki-logs,splunk-logs")
    assert (score["unmerged"]["accuracy"], score["unmerged"]["extra_round_trips"]) == (1, 0.75)
    searches, guides = 0.5, 0.5
    assert (score["accuracy"], score["extra_round_trips"]) == (1, searches + guides)


def test_shadow_finds_what_a_surface_hides(shop):
    rows = [LOKI[0], REFUND[0], "Refund her card", "Search Splunk"]
    write(shop, {"r.jsonl": "\n".join(json.dumps({"request": row}) for row in rows)})
    shadow = ("eval", shop, "--shadow", "--requests", shop / "r.jsonl")
    found = run_json(*shadow, "--surface", "pager")["shadow"]["pager"]
    assert found["rate"] == 0.5
    assert [(h["name"], len(h["requests"])) for h in found["hidden"]] == [("refunds", 2)]
    assert "2 of 4 requests wanted a hidden skill" in run(*shadow, "--surface", "pager").stdout
    assert "--surface" in run(*shadow, code=2).stderr


def test_the_samples_requests_are_nearly_all_retrieved():
    assert scored(SAMPLE, SAMPLE / "requests.jsonl", "retrieve")["recall"] > 0.95
