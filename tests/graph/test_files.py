"""The command, and the files that it writes."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import networkx
import pytest

from helpers import SAMPLE, commit, run, run_json, skill_text, write
from skillmerge import api

SUFFIXES = ["html", "svg", "graphml"]


def svg_text(file):
    return "".join(
        "".join(text.itertext()) for text in ElementTree.parse(file).iterfind(".//{*}text")
    )


def test_the_report_says_what_was_written(tmp_path):
    file = tmp_path / "Graph.SVG"
    found = run_json("detect", SAMPLE)
    assert run_json("graph", SAMPLE, "-o", file) == {
        "path": str(file),
        "format": "svg",
        "kind": "skill",
        "entries": len(found["skills"]),
        "clusters": len(found["clusters"]),
        "problems": 0,
    }
    assert "Open it in a browser" in " ".join(
        run("graph", SAMPLE, "-o", tmp_path / "a.html").stdout.split()
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("graph.png", "End the name in .html, .svg or .graphml"),
        ("graph", "The name has no suffix"),
        ("absent/graph.html", "The folder absent does not exist"),
        (".", "This is a folder"),
    ],
)
def test_a_bad_name_is_refused_before_the_registry_is_read(tmp_path, monkeypatch, output, message):
    monkeypatch.chdir(tmp_path)
    assert message in run("graph", "no-such-registry", "-o", output, code=2).stderr
    assert os.listdir() == []


def test_the_picture_names_every_member_of_every_cluster(tmp_path):
    survey = api.graph(SAMPLE, tmp_path / "graph.svg")
    text = svg_text(tmp_path / "graph.svg")
    assert len(survey.clusters) >= 3
    for cluster in survey.clusters:
        assert all(survey.registry.by_id[member].name in text for member in cluster.members)


def test_graphml_holds_every_skill_with_its_cluster_owner_and_weights(tmp_path):
    survey = api.graph(SAMPLE, tmp_path / "graph.graphml")
    graph = networkx.read_graphml(tmp_path / "graph.graphml")
    assert set(graph) == set(survey.registry.by_id)
    assert graph.nodes["skills/loki-logs"]["owners"] == "@acme/platform"
    assert len({(node["x"], node["y"]) for node in graph.nodes.values()}) == len(graph)
    cluster = survey.clusters[0]
    assert {graph.nodes[member]["cluster"] for member in cluster.members} == {cluster.id}
    assert all(graph.edges[pair.a, pair.b]["weight"] == pair.score for pair in cluster.pairs)


def test_markup_and_control_characters_stay_text_in_xml(hostile, tmp_path):
    root, markup = hostile
    run("graph", root, "-o", tmp_path / "graph.svg")
    run("graph", root, "-o", tmp_path / "graph.graphml")
    assert "logs<i>&'\\x02" in svg_text(tmp_path / "graph.svg")
    node = networkx.read_graphml(tmp_path / "graph.graphml").nodes["a<i>&'\\x02"]
    assert f"{markup} \\x07\\x1b" in node["description"]
    assert node["owners"] == "<b>team</b> \\x01"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_file_does_not_say_where_the_registry_is(sample, tmp_path, monkeypatch, suffix):
    write(sample, {"skills/broken/SKILL.md": b"\xff"})
    commit(sample)
    monkeypatch.chdir(sample)
    run("graph", "-o", tmp_path / f"graph.{suffix}")
    assert tmp_path.name not in (tmp_path / f"graph.{suffix}").read_text(encoding="utf-8")


def test_a_live_servers_command_stays_out_of_the_page(tmp_path):
    server = f"stdio:{sys.executable} {SAMPLE}/mcp/server.py --token=hunter2"
    assert run_json("graph", server, "-o", tmp_path / "graph.html")["entries"] > 0
    assert "hunter2" not in (tmp_path / "graph.html").read_text(encoding="utf-8")


def test_two_runs_write_the_same_bytes(tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "skillmerge", "graph", SAMPLE, "-o", f"{seed}.html"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "2.html").read_bytes()


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_tiny_registry_gives_valid_files(tmp_path, count):
    skills = {"poem": "Write a sonnet.", "vat": "Correct the tax on an invoice."}
    files = {f"{name}/SKILL.md": skill_text(name, skills[name], "") for name in [*skills][:count]}
    root = write(tmp_path / "registry", files | {"README.md": "Skills."})
    run("graph", root, "-o", tmp_path / "graph.svg")
    run("graph", root, "-o", tmp_path / "graph.graphml")
    assert f"No clusters among {count} skill" in svg_text(tmp_path / "graph.svg")
    assert len(networkx.read_graphml(tmp_path / "graph.graphml")) == count


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_graph_left_in_the_registry_does_not_fail_the_gate_after_a_merge(twins, suffix):
    root = twins()
    run("graph", root, "-o", root / f"graph.{suffix}")
    run("apply", root, "--all")
    assert len(api.load(root).entries) == 1
    run("check", root)
