"""Finding one's way about the page, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from helpers import SAMPLE, run, skill_text, write
from skillmerge import api

pytestmark = pytest.mark.browser

SETTLED = """new Promise((done) =>
    setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(done)), 300))"""
PHONE = {"width": 390, "height": 800}
FOUR = [f"variant {letter}-one {letter}-two" for letter in "abcd"]
LOGS = ["cloudwatch-logs", "kibana-log-search", "loki-logs", "splunk-search"]


def drawn(page, selector, read="e.data('label')"):
    """A value from each element that Cytoscape holds."""
    graph = "document.getElementById('canvas')._cyreg.cy"
    return page.evaluate(f"{graph}.$({json.dumps(selector)}).map((e) => {read})")


def rows(page):
    return page.locator("#list li")


def expect_open(page, *members):
    expect(page.locator(".member h4")).to_have_text(list(members))


def page_of(registry, visit, tmp_path):
    run("graph", registry, "-o", tmp_path / "report.html")
    return visit(tmp_path / "report.html")


def test_it_opens_on_the_ranked_clusters_with_readable_labels(sample_page, visit):
    survey, page = api.detect(SAMPLE), visit(sample_page)
    ids = [row.get_attribute("id") for row in rows(page).all()]
    assert ids == [f"row-{cluster.id}" for cluster in survey.clusters if not cluster.settled]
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
    assert page.locator(".preview").text_content() == survey.merges[cluster.id].preview


def test_a_click_on_a_node_opens_its_cluster(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.press("Escape")
    [position] = drawn(page, "[label='loki-logs']", "e.renderedPosition()")
    page.locator("#canvas").hover(position=position)
    expect(page.locator("#tip")).to_contain_text("@acme/platform")
    page.locator("#canvas").click(position=position)
    expect(page.locator(".member h4")).to_have_text(LOGS)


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


def test_a_link_opens_its_cluster(sample_page, visit):
    third = api.detect(SAMPLE).clusters[2]
    page = visit(sample_page, f"#{third.id}")
    expect(page.locator("#detail header")).to_contain_text(third.id)
    assert drawn(page, ".chosen", "e.id()") == [third.id]


def test_the_theme_follows_the_system_and_then_the_reader(sample_page, visit):
    page = visit(sample_page, color_scheme="dark")
    for panel in ("rgb(24, 28, 34)", "rgb(255, 255, 255)"):
        expect(page.locator("#side")).to_have_css("background-color", panel)
        tiles = drawn(page, ".tile", "e.style('background-color')")
        assert set(tiles) == {panel.replace(" ", "")}
        page.get_by_role("button", name="Dark theme").click()
    page.keyboard.press("t")
    page.reload()
    expect(page.locator("#side")).to_have_css("background-color", "rgb(255, 255, 255)")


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
    page = page_of(write(twins(), {"broken/SKILL.md": "# No frontmatter\n"}), visit, tmp_path)
    page.get_by_role("button", name="1 file not read").click()
    expect(page.locator("#detail")).to_contain_text("broken/SKILL.md")
    expect(page.locator("#detail")).not_to_contain_text("`")


def test_a_skill_in_two_clusters_is_drawn_in_both(report, visit):
    page = visit(report("related a b", "related b c"))
    assert sorted(drawn(page, ".entry")) == ["a", "b", "b", "c"]
    page.get_by_role("button", name="Also in cluster 2").click()
    expect(page.locator(".member h4")).to_have_text(["b", "c"])


def test_a_large_page_draws_only_what_is_near_and_still_reaches_the_end(report, visit):
    page = visit(report(*(f"related a{n} b{n}" for n in range(120))))
    page.keyboard.press("Escape")
    assert len(drawn(page, ".tile")) < 50
    page.mouse.move(800, 400)
    page.mouse.wheel(0, 100_000)
    page.evaluate(SETTLED)
    assert "b119" in drawn(page, ".entry")
    page.get_by_role("listbox").press("End")
    expect(page.locator(".member h4")).to_have_text(["a119", "b119"])


def test_search_narrows_the_list_and_the_graph(report, visit):
    page = visit(report(*FOUR))
    page.get_by_role("searchbox").fill("C-TWO")
    expect(rows(page)).to_have_count(1)
    expect_open(page, "c-one", "c-two")
    assert (drawn(page, ".hit"), drawn(page, ".passed")) == (["c-two"], ["c-one"])
    page.get_by_role("searchbox").fill("zzzz")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_skill_in_no_cluster_comes_first_by_its_name_and_is_drawn_among_its_neighbours(
    report, visit
):
    near = [("lint", "refactor"), ("a-one", "refactor")]
    page = visit(report("variant refactor-go refactor-java", *FOUR, near=near))
    page.keyboard.type("/refactor\n")
    expect(rows(page).first).to_contain_text("In no cluster")
    expect(page.locator(".member .description")).to_be_visible()
    assert drawn(page, ".chosen") == ["refactor"]
    assert sorted(drawn(page, ".entry")) == ["a-one", "lint", "refactor"]
    page.keyboard.type("v0")
    assert {"a-one", "lint", "refactor"} <= set(drawn(page, ".entry"))
    assert len(drawn(page, "edge.outer")) == 2


def test_filters_live_in_the_address_and_can_be_reset(report, visit):
    page = visit(report(*FOUR, "related e f"))
    page.keyboard.press("s")
    page.locator("#verdicts").get_by_text("Related").click()
    page.get_by_label("Decision").select_option("undecided")
    expect(page).to_have_url(re.compile("status=undecided&hidden=related"))
    page.reload()
    expect(rows(page)).to_contain_text(["b-one", "c-one", "d-one"])
    assert len(drawn(page, ".tile")) == 3
    page.get_by_role("button", name="Reset").click()
    expect(rows(page)).to_have_count(5)


def test_an_owner_is_one_in_any_letter_case_and_meets_a_search_through_another_member(
    report, visit
):
    owners = "/a-one/ @Acme/Data\n/b-one/ @acme/data\n/c-one/ @acme/data\n/c-two/ @ACME/DATA\n"
    page = visit(report(*FOUR, files={"CODEOWNERS": owners}))
    menu = ["Everyone", "@acme/data (3 clusters)", "No owner (3 clusters)"]
    expect(page.locator("#owner option")).to_have_text(menu)
    page.locator("#owner").select_option("@acme/data")
    expect(rows(page)).to_have_count(3)
    page.get_by_role("searchbox").fill("a-two")
    expect(rows(page)).to_contain_text(["a-one, a-two"])


def test_a_threshold_equal_to_the_score_that_is_shown_keeps_the_cluster(report, visit):
    page = visit(report(*FOUR, near=[("x", "y")], score=0.3861))
    expect(rows(page).first.locator(".score")).to_have_text("0.39")
    page.get_by_role("slider").fill("0.39")
    expect(rows(page)).to_have_count(4)
    page.get_by_role("slider").fill("0.4")
    expect(rows(page)).to_have_count(0)


def test_the_legend_explains_dotted_edges(sample_page, visit):
    page = visit(sample_page)
    page.keyboard.press("Escape")
    best = next(c.score for c in api.detect(SAMPLE).clusters if "skills/loki-logs" in c.members)
    page.get_by_role("slider").fill(f"{round(best, 2):g}")
    assert drawn(page, "edge.weak")
    expect(page.locator("#legend")).to_contain_text("Below the threshold")


def test_the_list_keeps_its_place_when_the_details_are_closed(report, visit):
    page = visit(report(*FOUR))
    for key in ("/", "ArrowDown", "ArrowDown", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    expect_open(page, "c-one", "c-two")


@pytest.mark.parametrize("width", [1366, 1000, 390])
def test_the_details_scroll_by_key_after_j_and_can_still_be_closed(report, visit, width):
    page = visit(report(*FOUR), viewport={"width": width, "height": 600})
    page.keyboard.press("j")
    page.keyboard.press("PageDown")
    expect(page.locator("#name")).not_to_be_in_viewport()
    expect(page.get_by_role("button", name="Close details")).to_be_in_viewport()


def test_back_returns_from_a_neighbour_and_from_a_pasted_link(report, visit):
    page = visit(report(*FOUR, near=[("b-one", "d-one")]))
    page.keyboard.press("j")
    page.locator(".nearest").get_by_text("d-one").click()
    expect_open(page, "d-one", "d-two")
    page.go_back()
    expect_open(page, "b-one", "b-two")
    third = rows(page).nth(2).get_attribute("id").removeprefix("row-")
    page.evaluate(f"location.hash = '{third}'")
    expect_open(page, "c-one", "c-two")
    page.go_back()
    expect_open(page, "b-one", "b-two")


def test_back_closes_the_details_on_a_phone(report, visit):
    page = visit(report(*FOUR), viewport=PHONE)
    rows(page).nth(1).click()
    page.get_by_role("button", name="Accept").click()
    expect_open(page, "c-one", "c-two")
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    expect(rows(page).nth(1)).to_contain_text("accepted")


@pytest.mark.parametrize("fragment", ["#c-deadbeef", "#skill=gone", "#%E0%A4%A&threshold=x"])
def test_a_link_to_something_else_says_so(sample_page, visit, fragment):
    page = visit(sample_page, fragment)
    expect(page.locator("#detail h2")).to_have_text("Not in this report")
    expect(page.locator(".command")).to_have_count(0)


def test_the_list_has_room_in_a_low_window(report, visit):
    page = visit(report(*FOUR), viewport={"width": 640, "height": 400})
    expect(rows(page).nth(1)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Filters").click()
    rows(page).last.click()
    expect(page.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
