"""The page, in a real browser."""

import json
import shlex
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from helpers import SAMPLE, run, skill_text, write
from skillmerge import api
from skillmerge.model import Cluster, Detection, Pair, Verdict
from skillmerge.report.graph import html

pytestmark = pytest.mark.browser

SETTLED = """new Promise((done) =>
    setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(done)), 300))"""
LOGS = ["cloudwatch-logs", "kibana-log-search", "loki-logs", "splunk-search"]


def drawn(page, selector, read="e.data('label')"):
    """A value from each element that Cytoscape holds."""
    graph = "document.getElementById('canvas')._cyreg.cy"
    return page.evaluate(f"{graph}.$({json.dumps(selector)}).map((e) => {read})")


def rows(page):
    return page.locator("#list li")


def page_of(registry, visit, tmp_path):
    run("graph", registry, "-o", tmp_path / "report.html")
    return visit(tmp_path / "report.html")


def test_it_opens_on_the_ranked_clusters_with_readable_labels(sample_page, visit):
    survey, page = api.detect(SAMPLE), visit(sample_page)
    ids = [row.get_attribute("id") for row in rows(page).all()]
    assert ids == [f"row-{cluster.id}" for cluster in survey.clusters]
    members = {survey.registry.by_id[m].name for c in survey.clusters for m in c.members}
    assert set(LOGS) <= set(drawn(page, ".entry")) <= members
    assert min(drawn(page, ".entry", "e.numericStyle('font-size') * e.cy().zoom()")) > 10


def test_the_graph_is_painted_again_after_the_window_is_resized(sample_page, visit):
    page = visit(sample_page)
    page.set_viewport_size({"width": 1500, "height": 900})
    page.evaluate(SETTLED)
    [position] = drawn(page, "[label='loki-logs']", "e.renderedPosition()")
    read = """(layer, { x, y }) => {
        const scale = layer.width / layer.clientWidth;
        return [...layer.getContext("2d").getImageData(x * scale, y * scale, 1, 1).data];
    }"""
    assert page.locator("[data-id=layer2-node]").evaluate(read, position) == [0, 114, 178, 255]


def test_a_cluster_shows_all_that_a_reviewer_needs(sample_page, visit):
    survey, page = api.detect(SAMPLE), visit(sample_page)
    cluster = next(c for c in survey.clusters if "skills/loki-logs" in c.members)
    rows(page).filter(has_text="loki-logs").click()
    expect(page.locator(".member h4")).to_have_text(LOGS)
    first, second = (page.locator(".member").nth(n).bounding_box() for n in (0, 1))
    assert first["y"] == second["y"]
    marked = {word.lower() for word in page.locator(".member mark").all_inner_texts()}
    assert marked >= {"log", "logs", *cluster.colliding_words}
    for text in (*cluster.evidence, "@acme/platform", "@acme/payments"):
        expect(page.locator("#detail")).to_contain_text(text)
    assert page.locator(".preview").text_content() == survey.proposals[cluster.id].preview


def test_the_copied_command_applies_the_merge_that_was_shown(twins, visit, tmp_path):
    root = twins().rename(tmp_path / "our team's skills")
    page = page_of(root, visit, tmp_path)
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    run(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])
    [merged] = root.rglob("SKILL.md")
    assert merged.read_text() == page.locator(".preview").text_content()


def test_a_blocked_merge_gives_its_cause_and_no_command(twins, visit, tmp_path):
    page = page_of(twins("disable-model-invocation: true\n"), visit, tmp_path)
    expect(rows(page)).to_contain_text("blocked")
    expect(page.locator(".blockers")).to_contain_text("disable-model-invocation")
    expect(page.locator(".copy")).to_have_count(0)


def test_a_click_on_a_node_opens_its_cluster(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.press("Escape")
    [position] = drawn(page, "[label='loki-logs']", "e.renderedPosition()")
    page.locator("#canvas").hover(position=position)
    expect(page.locator("#tip")).to_contain_text("@acme/platform")
    page.locator("#canvas").click(position=position)
    expect(page.locator(".member h4")).to_have_text(LOGS)


def test_search_narrows_the_list_and_the_graph(sample_page, visit):
    page = visit(sample_page)
    page.get_by_role("searchbox").fill("KIBANA")
    expect(rows(page)).to_have_count(1)
    assert sorted(drawn(page, ".entry")) == LOGS
    expect(page.locator(".member h4")).to_have_text(LOGS)
    assert drawn(page, ".hit") == ["kibana-log-search"]
    page.get_by_role("searchbox").fill("zzzz")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_search_finds_a_skill_that_is_in_no_cluster(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.type("/tls-cert\n")
    expect(page.locator("#detail h2")).to_have_text("tls-cert-renewal")
    assert drawn(page, ".chosen") == ["tls-cert-renewal"]


def test_filters_by_verdict_and_owner_can_be_reset(sample_page, visit):
    page = visit(sample_page)
    everything = rows(page).all_inner_texts()
    page.locator("#verdicts").get_by_text("Variant").click()
    assert rows(page).all_inner_texts() == [row for row in everything if "Variant" not in row]
    page.get_by_role("button", name="Reset").click()
    page.locator("#owner").select_option("@acme/discovery")
    expect(rows(page).filter(has=page.locator(".verdict"))).to_contain_text(["kibana"])
    assert len(drawn(page, ".tile")) == 1
    page.get_by_role("button", name="Reset").click()
    assert rows(page).all_inner_texts() == everything


def test_the_threshold_adds_and_removes_edges_and_clusters(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.type("v0")
    before = len(drawn(page, "edge"))
    page.get_by_role("slider").press("Home")
    assert len(drawn(page, "edge")) > before
    page.get_by_role("slider").press("End")
    assert drawn(page, "edge, .tile") == []


def test_verdicts_and_owners_differ_in_more_than_colour(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.press("Escape")
    look = "e.style('shape') + e.style('border-width')"
    for meaning in ("e.data('subject').verdict", "e.data('entry').owners[0]"):
        marks = {tuple(mark) for mark in drawn(page, ".entry", f"[{meaning}, {look}]")}
        assert len(marks) == len(dict(marks)) == len(set(dict(marks).values())) > 1
        page.locator("#toolbar").get_by_text("Owner").click()
    expect(page.locator("#legend")).to_contain_text("@acme/platform")


def test_the_keyboard_reaches_a_command(sample_page, visit):
    page, second = visit(sample_page), api.detect(SAMPLE).clusters[1]
    for key in ("/", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("c")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == f"skillmerge apply sample_registry --only {second.id}"
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.get_by_role("listbox")).to_be_focused()


def test_a_link_opens_its_cluster(sample_page, visit):
    last = api.detect(SAMPLE).clusters[-1]
    page = visit(sample_page, f"#{last.id}")
    expect(page.locator("#detail header")).to_contain_text(last.id)
    assert drawn(page, ".chosen", "e.id()") == [last.id]


def test_the_theme_follows_the_system_and_then_the_reader(sample_page, visit):
    page = visit(sample_page, color_scheme="dark")
    for panel in ("rgb(24, 28, 34)", "rgb(255, 255, 255)"):
        expect(page.locator("#side")).to_have_css("background-color", panel)
        tiles = drawn(page, ".tile", "e.style('background-color')")
        assert set(tiles) == {panel.replace(" ", "")}
        page.get_by_role("button", name="Dark theme").click()


def test_markup_in_a_registry_shows_as_text(hostile, visit, tmp_path):
    root, markup = hostile
    page = page_of(root.rename(tmp_path / "<q>skills"), visit, tmp_path)
    for text in (markup, "logs<i>&'\\x02", "<b>team</b>", "a<i>&'\\x02"):
        expect(page.locator(".member").first).to_contain_text(text)
    expect(page.locator("img, i, u, q")).to_have_count(0)
    assert page.title().endswith("<q>skills")


def test_tools_are_drawn_as_skills_are(visit, tmp_path):
    page = page_of(SAMPLE / "mcp", visit, tmp_path)
    expect(page.locator("h1")).to_have_text("Tool collisions")
    rows(page).filter(has_text="add_order_note").first.click()
    expect(page.locator(".member h4")).to_contain_text(["add_order_note", "add_ticket_note"])


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "No skills were found"), ({"a/SKILL.md": skill_text("a")}, "Nothing collides")],
)
def test_a_page_without_clusters_says_why(visit, tmp_path, files, message):
    page = page_of(write(tmp_path / "registry", files | {"README.md": ""}), visit, tmp_path)
    expect(page.locator("#empty")).to_contain_text(message)
    page.keyboard.type("vo0j")
    assert len(drawn(page, ".entry")) == len(files)


def test_files_that_were_not_read_are_listed(twins, visit, tmp_path):
    page = page_of(write(twins(), {"broken/SKILL.md": b"\xff"}), visit, tmp_path)
    page.get_by_role("button", name="1 file not read").click()
    expect(page.locator("#detail")).to_contain_text("broken/SKILL.md")


def pairs_page(groups, visit, tmp_path):
    """A page on which each of `groups`, a pair of names, is a related cluster."""
    files = {f"{name}/SKILL.md": skill_text(name) for group in groups for name in group}
    pairs = tuple(Pair(*group, 0.5) for group in groups)
    related = Cluster(verdict=Verdict.RELATED, members=(), score=0.5, pairs=(), evidence=())
    clusters = tuple(replace(related, members=(p.a, p.b), pairs=(p,)) for p in pairs)
    registry = api.load(write(tmp_path / "registry", files))
    page = html(api.Survey(registry, Detection(pairs, clusters), {}))
    return visit(write(tmp_path, {"report.html": page}) / "report.html")


def test_a_skill_in_two_clusters_is_drawn_in_both(visit, tmp_path):
    page = pairs_page([("a", "b"), ("b", "c")], visit, tmp_path)
    assert sorted(drawn(page, ".entry")) == ["a", "b", "b", "c"]
    page.get_by_role("button", name="Also in cluster 2").click()
    expect(page.locator(".member h4")).to_have_text(["b", "c"])


def test_a_large_page_draws_only_what_is_near_and_still_reaches_the_end(visit, tmp_path):
    page = pairs_page([(f"a{n}", f"b{n}") for n in range(300)], visit, tmp_path)
    assert len(drawn(page, ".tile")) < 50
    page.mouse.move(800, 400)
    page.mouse.wheel(0, 100_000)
    page.evaluate(SETTLED)
    assert "b299" in drawn(page, ".entry")
    page.get_by_role("listbox").press("End")
    expect(page.locator(".member h4")).to_have_text(["a299", "b299"])
