"""Deciding in the page. What it hands over is run by the real command."""

import shlex
import shutil
from itertools import permutations
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from helpers import SAMPLE, commit, git, run, skill_text, snapshot
from skillmerge import api
from skillmerge.clients.known import CLIENTS
from skillmerge.clients.listing import listing
from skillmerge.merge.naming import RESERVED_CASES, is_portable, name_fault
from skillmerge.registry.baseline import dismissed_pairs, load_baseline

pytestmark = pytest.mark.browser

ROOT = Path("our team's skills")
LOGS = "variant kibana-logs loki-logs splunk-logs"
DEPLOY = "variant deploy-aws deploy-gcp"
NOTES = "duplicate changelog release-notes"
BILLING = "related invoice-send invoice-void"
LIFTABLE = {"deploy-aws/SKILL.md": skill_text("deploy-aws", extra="region: eu\n")}
MANUAL = "disable-model-invocation: true\n"


def merged(root=ROOT):
    """Each merged skill or tool, with the names that it answers for."""
    return {e.name: sorted(e.former_names) for e in api.load(root).entries if e.former_names}


def commands(page):
    return [shlex.split(line)[1:] for line in page.locator(".command code").all_text_contents()]


def download(page):
    """Save the plan where the commands look for it, and return them."""
    with page.expect_download() as started:
        page.locator("#download").click()
    started.value.save_as(started.value.suggested_filename)
    return commands(page)


def apply_plan(page, root=ROOT):
    review, apply = download(page)
    before = snapshot(root)
    patch = run(*review).stdout
    assert snapshot(root) == before
    run(*apply)
    return patch


def go(page, member):
    page.locator("#list li").filter(has_text=member).first.click()


def message(page):
    return expect(page.locator("#message"))


def test_the_plan_carries_out_exactly_what_was_decided(report, visit):
    others = ("variant lint-go lint-rust", "variant test-go test-rust", "likely backup-db dump-db")
    page = visit(report(LOGS, DEPLOY, NOTES, BILLING, *others, files=LIFTABLE))
    go(page, "loki-logs")
    page.keyboard.type("1nlog-search\n")
    page.get_by_label("Case for loki-logs").fill("grafana")
    page.get_by_label("Description").fill("Search logs: in Loki or Splunk.")
    page.get_by_role("button", name="Accept").click()
    go(page, "deploy-aws")
    page.get_by_label("Allow unknown-key").check()
    page.keyboard.type("nship\na")
    go(page, "changelog")
    page.get_by_label("Keep only release-notes").check()
    page.keyboard.press("a")
    go(page, "lint-go")
    page.keyboard.press("s")
    go(page, "backup-db")
    page.keyboard.type("nsave-db\na")
    go(page, "invoice-send")
    page.keyboard.type("dOne sends, one voids\n")
    expect(page.locator("#progress")).to_have_text("6 of 7 decided")

    patch = apply_plan(page)
    assert merged() == {
        "log-search": ["loki-logs", "splunk-logs"],
        "ship": ["deploy-aws", "deploy-gcp"],
        "release-notes": ["changelog"],
        "save-db": ["backup-db", "dump-db"],
    }
    registry = api.load(ROOT)
    logs = registry.find("log-search")
    assert [case.name for case in logs.cases] == ["grafana", "splunk"]
    assert logs.description == "Search logs: in Loki or Splunk."
    assert [*map(sorted, dismissed_pairs(registry))] == [["invoice-send", "invoice-void"]]
    assert "One sends, one voids" in patch


@pytest.mark.parametrize("folder", ["", "mcp"])
def test_the_samples_ready_merges_come_out_as_they_were_shown(visit, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    commit(shutil.copytree(SAMPLE, tmp_path / "sample"))
    root = Path("sample", folder)
    survey = api.graph(root, "report.html")
    page = visit(tmp_path / "report.html")
    expected, taken = {}, set()
    for cluster in (cluster for cluster in survey.clusters if not cluster.settled):
        merge = survey.merges.get(cluster.id)
        is_ready = merge and not merge.blockers and taken.isdisjoint(cluster.members)
        page.keyboard.press("a" if is_ready else "s")
        if is_ready:
            taken.update(cluster.members)
            expected[merge.name] = merge.spec.description
    expect(page.locator("#detail h2")).to_have_text("The plan")
    apply_plan(page, root)
    assert {e.name: e.description for e in api.load(root).entries if e.former_names} == expected


def test_every_command_does_what_it_says_in_any_order(report, visit):
    page = visit(report(NOTES, DEPLOY, BILLING, files=LIFTABLE))
    offered = []
    for members in (group.split()[1:] for group in (NOTES, DEPLOY, BILLING)):
        go(page, members[0])
        page.keyboard.press("b")
        expect(page.locator("#detail")).to_contain_text("where skillmerge graph was run")
        name, preview = page.input_value("#name"), page.locator(".preview").text_content()
        offered.append((name, members, preview, commands(page)))
    for order in permutations(offered):
        expected = {}
        for name, members, preview, (review, apply) in order:
            assert f"{name}/SKILL.md" in run(*review).stdout
            assert merged() == expected
            run(*apply)
            expected[name] = members
            assert merged() == expected
            assert (ROOT / name / "SKILL.md").read_text() == preview
        git(ROOT, "reset", "-q", "--hard")
        git(ROOT, "clean", "-qfd")


def test_a_blocked_merge_cannot_be_accepted_or_copied_and_says_so(report, visit):
    files = {"deploy-aws/SKILL.md": skill_text("deploy-aws", extra=MANUAL)}
    page = visit(report(LOGS, DEPLOY, files=files))
    page.keyboard.press("c")
    message(page).to_contain_text("Copied: skillmerge apply")
    message(page).to_be_in_viewport()
    assert shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:] == commands(page)[1]
    page.keyboard.type("jc")
    message(page).to_contain_text("Nothing was copied. It is blocked")
    expect(page.locator(".blockers")).to_contain_text("disable-model-invocation")
    page.keyboard.type("ba")
    expect(page.locator("#progress")).to_have_text("0 of 2 decided")
    assert commands(page) == []


def test_both_parts_of_a_blocked_merge_can_go_ahead(report, visit):
    files = {f"{name}/SKILL.md": skill_text(name, extra=MANUAL) for name in ("lint-c", "lint-go")}
    page = visit(report("variant lint-c lint-go lint-java lint-rust", files=files))
    page.get_by_text("Merge only lint-java, lint-rust").click()
    page.get_by_label("Also merge lint-c, lint-go").check()
    page.keyboard.press("a")
    apply_plan(page)
    assert sorted(merged().values()) == [["lint-c", "lint-go"], ["lint-java", "lint-rust"]]


def test_a_part_with_a_liftable_blocker_is_offered_beside_a_final_one(report, visit):
    files = LIFTABLE | {"deploy-vm/SKILL.md": skill_text("deploy-vm", extra=MANUAL)}
    page = visit(report(f"{DEPLOY} deploy-vm", files=files))
    page.keyboard.type("3ba")
    apply_plan(page)
    assert [*merged().values()] == [["deploy-aws", "deploy-gcp"]]


def test_a_name_does_not_outlive_the_member_that_it_names(report, visit):
    page = visit(report("variant apples pears plums"))
    assert "plums" in page.input_value("#name")
    page.keyboard.type("32")
    message(page).to_contain_text("A merge needs two skills")
    page.keyboard.press("a")
    apply_plan(page)
    [(name, members)] = merged().items()
    assert members == ["apples", "pears"]
    assert "plums" not in name + api.load(ROOT).find(name).description


def test_two_merges_cannot_share_a_member_or_a_name(report, visit):
    page = visit(report(DEPLOY, "related deploy-aws invoice-send invoice-void"))
    page.keyboard.type("nship\naa")
    message(page).to_contain_text("deploy-aws is in the merge of cluster 1")
    page.keyboard.type("1nship\na")
    message(page).to_contain_text("cluster 1 has this name")
    page.keyboard.type("ninvoices\na")
    apply_plan(page)
    assert merged().keys() == {"ship", "invoices"}


def test_a_likely_merge_can_displace_the_proposal_inside_it(report, visit):
    page = visit(report(DEPLOY, "likely deploy-aws deploy-gcp deploy-vm"))
    page.keyboard.press("a")
    expect(page.locator("#list li").last).to_contain_text("overlaps 1")
    expect(page.get_by_role("button", name="Accept")).to_be_disabled()
    page.get_by_role("button", name="skip that one").click()
    page.keyboard.press("a")
    apply_plan(page)
    assert [*merged().values()] == [["deploy-aws", "deploy-gcp", "deploy-vm"]]


def test_a_settled_cluster_waits_until_it_is_asked_for(report, visit):
    page = visit(report(DEPLOY, "settled invoice-send invoice-void"))
    expect(page.locator("#list li")).to_have_count(1)
    expect(page.locator("#progress")).to_have_text("0 of 1 decided")
    page.get_by_label("Show settled clusters").check()
    expect(page.locator("#list li").last).to_contain_text("settled")


def test_names_are_judged_as_the_command_judges_them(report, visit):
    page = visit(report(DEPLOY, near=[("other", "taken")]))
    names = ["ok-2", "Caps", "a--b", "-a", "a b", "é", "a" * 64, "a" * 65, "synced", "taken"]
    for name in [*names, "my-claude", "anthropic", "scripts", "deploy-aws"]:
        page.fill("#name", name)
        page.get_by_label("Case for deploy-aws").fill(name)
        refused = page.locator("input[aria-invalid]").evaluate_all(
            "(fields) => fields.map((field) => field.ariaInvalid === 'true')"
        )
        as_name = bool(name_fault(name)) or not is_portable(name) or name == "taken"
        assert refused == [as_name, bool(name_fault(name)) or name in RESERVED_CASES, False], name


def test_an_accepted_merge_that_is_edited_into_a_fault_holds_the_plan_back(report, visit):
    page = visit(report(DEPLOY, LOGS))
    page.keyboard.type("aknNot a name\n")
    page.locator("#download").click(force=True)
    message(page).to_contain_text("Cluster 1 needs a fix first")
    assert commands(page) == []


def test_decisions_survive_a_reload_until_the_files_change(report, visit):
    page = visit(report(DEPLOY, LOGS, NOTES))
    page.keyboard.type("nship\nadOther stores\nsu")
    stale = download(page)
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 of 3 decided")
    assert commands(page) == stale

    report(DEPLOY, LOGS, NOTES, files={"deploy-aws/run.sh": "echo new\n"})
    assert "stale-plan" in run(*stale[1], code=1).stderr
    assert merged() == {}
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 of 3 decided")


def test_two_tabs_share_their_decisions(report, visit):
    first = visit(report(DEPLOY, LOGS, NOTES))
    second = first.context.new_page()
    second.goto(first.url)
    first.keyboard.press("a")
    second.keyboard.type("js")
    for page in (first, second):
        expect(page.locator("#progress")).to_have_text("2 of 3 decided")


def test_a_browser_that_keeps_nothing_is_said_to(report, visit):
    page = visit(report(DEPLOY, LOGS))
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw 1; } })")
    page.reload()
    page.keyboard.press("a")
    message(page).to_contain_text("download the plan before you leave")


def test_a_changed_plan_gets_a_new_file_name(report, visit):
    page = visit(report(DEPLOY, LOGS))
    page.keyboard.press("a")
    download(page)
    page.get_by_role("button", name="Accept 1 ready merge").click()
    apply_plan(page)
    assert (len(merged()), len([*Path().glob("plan-*.yaml")])) == (2, 2)
    page.get_by_text("Start over").click()
    expect(page.locator("#progress")).to_have_text("0 of 2 decided")


def test_a_double_click_or_a_held_key_decides_one_cluster(report, visit):
    page = visit(report(DEPLOY, LOGS, NOTES))
    page.get_by_role("button", name="Accept").dblclick()
    for _ in range(3):
        page.keyboard.down("s")
    expect(page.locator("#progress")).to_have_text("2 of 3 decided")


def test_a_dismissal_needs_a_reason_and_offers_the_last_one(report, visit):
    page = visit(report(DEPLOY, LOGS))
    page.keyboard.type("d \n")
    expect(page.locator("#progress")).to_have_text("0 of 2 decided")
    page.keyboard.type("Other clouds\nd\n")
    apply_plan(page)
    reasons = [listed.reason for listed in load_baseline(api.load(ROOT)).listed]
    assert reasons == ["Other clouds"] * 4


def test_a_registrys_text_stays_text_in_the_plan_and_the_commands(report, visit):
    odd = {"a": "x: [1] #'$(touch ran)'", "b": '- "y\\', "c": "null", "d": "z, \u202e\x7f*w"}
    files = {
        f"{folder}/SKILL.md": skill_text(yaml.dump(name, default_style='"').strip(), "Does a job.")
        for folder, name in odd.items()
    }
    page = visit(report("variant a b", "related c d", files=files))
    assert f"{odd['a']},{odd['b']}" in commands(page)[0]
    run(*commands(page)[0])
    reason = 'no"\\ #x: {y} \x9f </script>'
    page.keyboard.type("nodd\nad")
    page.get_by_label("Reason").fill(reason)
    page.keyboard.press("Enter")
    apply_plan(page)
    registry = api.load(ROOT)
    assert [case.former_name for case in registry.find("odd").cases] == [odd["a"], odd["b"]]
    assert [listed.reason for listed in load_baseline(registry).listed] == [reason]


def test_headings_stand_side_by_side_and_duplicates_are_compared(report, visit):
    text = "# Notes\n\n## Collect\n\nRead the log.\n\n## {}\n\nUse <b>bullets</b>.\n"
    files = {
        f"{name}/SKILL.md": skill_text(name, body=text.format(heading))
        for name, heading in (("changelog", "Write"), ("release-notes", "Publish"))
    }
    page = visit(report(NOTES, files=files))
    expect(page.locator(".outline li")).to_have_text(["Collect", "Write", "Collect", "Publish"])
    expect(page.locator(".outline .own")).to_have_text(["Write", "Publish"])
    expect(page.locator(".diff del, .diff ins")).to_have_text(["-## Write", "+## Publish"])
    expect(page.locator(".diff")).to_contain_text("<b>bullets</b>")


def test_a_merge_that_adds_tokens_says_how_many(report, visit):
    page = visit(report(DEPLOY))
    page.get_by_label("Description").fill("word " * 100)
    expect(page.locator("#list li")).to_contain_text("adds 1")


def test_the_running_effect_is_what_each_client_lists_afterwards(report, visit):
    """There are more skills here than three of the clients have room for."""
    fillers = (f"filler-skill-with-a-rather-long-name-{n}" for n in range(260))
    files = {f"{n}/SKILL.md": skill_text(n, f"Does {n} & more. " * 3) for n in fillers}
    files |= {f"{n}/SKILL.md": skill_text(n, extra=MANUAL) for n in ("pay-eu", "pay-us")}
    files["deploy-aws/SKILL.md"] = b"\xef\xbb\xbf" + skill_text("deploy-aws").encode()
    files |= {f"{n}/SKILL.md": skill_text(n.split("/")[-1]) for n in ("db", "db/up", "db/down")}
    others = ("variant pay-eu pay-us", "variant db/up db/down")
    page = visit(report(LOGS, NOTES, DEPLOY, *others, files=files))
    page.keyboard.type("na-log-search\n")
    page.get_by_label("Description").fill("Søk <logs> & 'traces' 日志. " * 20)
    page.get_by_role("button", name="Accept").click()
    page.get_by_label("Keep only changelog").check()
    page.keyboard.type("aaaa")
    before = api.load(ROOT)
    apply_plan(page)
    after = api.load(ROOT)
    assert len(merged()) == 5
    for client, row in zip(CLIENTS.values(), page.locator(".listings tbody tr").all(), strict=True):
        cells = [cell.replace(",", "").split(" → ") for cell in row.locator("td").all_inner_texts()]
        for registry, side in ((before, 0), (after, -1)):
            real = listing(client, registry.entries, registry)
            *counts, tokens = (int(cell[side]) for cell in cells)
            assert counts == [*map(len, (real.described, real.named_only, real.left_out))]
            assert tokens == pytest.approx(real.tokens, abs=1)  # the last separator is not sent
    expect(page.locator("#effect")).to_contain_text(f"272 → {len(after.entries)} skills")
    expect(page.locator("#effect")).to_contain_text("left out")
