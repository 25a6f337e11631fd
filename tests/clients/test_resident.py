from helpers import SAMPLE, run, run_json, skill_text, write
from skillmerge import api


def names(registry, *options):
    return run_json("resident", registry, *options)["names"]


def test_a_surface_prints_only_its_lines(shop):
    assert run("resident", shop, "--surface", "pager").stdout == (
        "loki-logs: Query application logs in Grafana Loki.\n"
        "splunk-logs: Search application logs in Splunk.\n"
    )


def test_a_request_finds_a_skill_by_words_in_its_body(shop):
    body = "Run zorbctl to settle.\n"
    write(shop, {"refunds/SKILL.md": skill_text("refunds", "Refund an order.", body)})
    assert names(shop, "--request", "zorbctl fails", "-k", 1) == ["refunds"]


def test_a_request_never_reaches_past_its_surface_or_to_a_manual_skill(shop):
    extra = "tags: oncall\ndisable-model-invocation: true\n"
    write(shop, {"wipe/SKILL.md": skill_text("wipe", "Refund everything.", extra=extra)})
    found = names(shop, "--request", "Refund this", "--surface", "pager")
    assert sorted(found) == ["loki-logs", "splunk-logs"]


def test_each_part_of_a_request_gets_a_place():
    request = (
        "Search the service logs for errors and stack traces by request ID during the incident, "
        "then get it translated"
    )
    assert any("translat" in name for name in names(SAMPLE, "--request", request, "-k", 8))


def test_found_domains_cover_the_catalogue_and_survive_a_merge(sample):
    registry = api.load(sample)
    domains = api.resident(registry, domains=True).names
    listed = [name for domain in domains for name in api.resident(registry, domain=domain).names]
    assert (len(domains), sorted(listed)) == (12, sorted(api.resident(registry).names))
    run("apply", sample, "--merge", "loki-logs,splunk-search")
    assert api.resident(sample, domains=True).names == domains


def test_words_of_unspaced_scripts_match(tmp_path):
    skills = {"a": "查询应用日志和错误", "b": "生成每周销售报告"}
    write(tmp_path, {f"{name}/SKILL.md": skill_text(name, text) for name, text in skills.items()})
    assert names(tmp_path, "--request", "帮我写销售报告", "-k", 1) == ["b"]


def test_an_unknown_surface_lists_the_known_ones(shop):
    result = run("resident", shop, "--surface", "pagr", code=2)
    assert "Did you mean 'pager'? There are: pager, desk." in result.stderr
