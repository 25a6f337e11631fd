import json

from tokenizers import Tokenizer, models, pre_tokenizers

from helpers import run, run_json, skill_text, snapshot, write


def test_resident_body_and_bundled_tokens_are_counted_apart(tmp_path):
    files = {
        "a/SKILL.md": skill_text("a", "x" * 37, body="y" * 80),
        "a/notes.md": "z" * 400,
        "a/logo.png": b"\x89PNG\0",
        "a/b/SKILL.md": skill_text("b", extra="disable-model-invocation: true\n", body="y" * 8),
        "a/b/notes.md": "z" * 40,
    }
    report = run_json("tokens", write(tmp_path, files))
    assert [list(skill.values()) for skill in report["skills"]] == [
        ["a", "a", 10, 20, 100, 1],
        ["a/b", "b", 0, 2, 10, 0],
    ]
    assert (report["resident"], report["body"], report["bundled"]) == (10, 22, 110)
    assert "an estimate" in run("tokens", tmp_path).stdout


def test_a_budget_a_surface_and_a_client_can_each_be_passed(shop):
    write(shop, {"long/SKILL.md": skill_text("long", "x" * 1100)})
    report = run_json("tokens", shop, "--budget", 100, "--context-window", 20_000)
    assert report["over_budget"]
    assert {name: s["over"] for name, s in report["surfaces"].items()} == {
        "pager": True,
        "desk": False,
    }
    assert [(c["client"], c["tokens"], c["over"]) for c in report["clients"][:2]] == [
        ("Claude Code", 200, True),
        ("Codex", 400, False),
    ]


def test_a_simulated_merge_costs_what_the_real_one_does(shop):
    merge = ("--merge", "loki-logs,splunk-logs", "--into", "logs")
    untouched = snapshot(shop)
    simulated = run_json("tokens", shop, *merge)["after"]
    assert "Before" in run("tokens", shop, *merge).stdout
    assert snapshot(shop) == untouched
    run("apply", shop, *merge)
    assert simulated["skills"] == run_json("tokens", shop)["skills"]


def test_a_tool_costs_its_schema(tmp_path):
    schema = {"type": "object", "properties": {"q": {"description": "x" * 400}}}
    tools = [{"name": "find", "description": "Find.", "inputSchema": schema}]
    file = write(tmp_path, {"tools.json": json.dumps({"tools": tools})}) / "tools.json"
    assert 100 < run_json("tokens", file)["resident"] < 140


def test_a_real_tokenizer_counts_without_its_own_truncation(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(4)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    write(tmp_path, {"s/a/SKILL.md": skill_text("a", "Two words.", body="word " * 9)})
    report = run_json("tokens", tmp_path / "s", "--tokenizer", tmp_path / "tokenizer.json")
    assert (report["resident"], report["body"], report["estimate"]) == (3, 9, False)


def test_a_missing_tokenizer_is_explained(shop):
    result = run("tokens", shop, "--tokenizer", shop / "none.json", code=2)
    assert "The tokenizer cannot be loaded" in result.stderr


def test_a_limit_is_shown_beside_the_total(tmp_path):
    write(tmp_path, {"a/SKILL.md": skill_text("a", "x" * 37)})
    assert "Budget: 10 of 4 tokens, 6 over." in run("tokens", tmp_path, "--budget", 4).stdout


def test_the_wrong_folder_is_not_an_empty_catalogue(tmp_path):
    write(tmp_path, {"main.c": ""})
    for command in ("tokens", "resident", "eval"):
        assert "No skills or tools were found" in run(command, tmp_path, code=2).stderr


def test_the_model_that_is_named_finds_the_merges(shop):
    missing = shop / "no-model"
    assert "no-model" in run("tokens", shop, "--all", "--model", missing, code=2).stderr
