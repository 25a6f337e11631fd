"""How a merged SKILL.md reads for variants, duplicates and umbrellas."""

from helpers import skill_text, snapshot, write
from merging import merge, merged, pair, refusal
from skillmerge import api

INSTALL = "## Install\n\nFetch the archive, unpack it and put the binary on your path.\n\n"
TESTS = "## Tests\n\nWrite each check beside its module, then run them all in watch mode.\n\n"
BUNDLE = "## Bundling\n\nGive the entry points and a target; minify only for production builds.\n"
SPACES = '## "Workspaces" for $1\n\nList member packages under one root manifest.\n'


def buns(root, runtime):
    full = f"# Bun\n\n{INSTALL}{TESTS}{BUNDLE}"
    files = {
        "bun/SKILL.md": skill_text("bun", "Use Bun to run JavaScript.", full),
        "bun-runtime/SKILL.md": skill_text("bun-runtime", "Run JavaScript with Bun.", runtime),
    }
    return write(root, files)


def test_the_title_spells_products_as_the_members_do(tmp_path):
    files = {
        f"{name}/SKILL.md": skill_text(name, f"Plan changes with Terraform on {cloud}.")
        for name, cloud in (("a", "Spring Boot and C#"), ("b", "GCP"))
    }
    name = "plan-springboot-csharp-or-gcp-changes"
    merge(write(tmp_path, files), "a,b", name)
    assert "# Plan Spring Boot C# or GCP Changes\n" in merged(tmp_path, name).body


def test_duplicates_lead_with_the_fuller_guide_and_point_to_what_it_lacks(tmp_path):
    before = snapshot(buns(tmp_path, f"# Runtime\n\n{INSTALL}{SPACES}"))
    merge(tmp_path, "bun-runtime,bun", "bun", **{"as": "duplicate"})
    skill = merged(tmp_path, "bun")
    assert [case.former_name for case in skill.cases] == ["bun", "bun-runtime"]
    assert "Follow the first guide" in skill.body and "Pick" not in skill.body
    assert skill.cases[1].when == "Only here: \"'Workspaces' for \\$1\"."
    api.split(tmp_path, "bun")
    assert snapshot(tmp_path) == before


def test_keep_is_suggested_with_what_would_go(tmp_path):
    write(buns(tmp_path, f"{INSTALL}{TESTS}Pin it.\n"), {"bun-runtime/notes.md": "Mine."})
    outcome = merge(tmp_path, "bun,bun-runtime", "bun", **{"as": "duplicate"})
    assert '--keep bun would drop only: 1 line of bun-runtime ("Pin it.") and notes.md.' in str(
        outcome.merged[0].notes
    )


def test_keep_is_not_suggested_where_much_would_go(tmp_path):
    outcome = merge(buns(tmp_path, SPACES), "bun,bun-runtime", "bun", **{"as": "duplicate"})
    assert "--keep" not in str(outcome.merged[0].notes)


def test_an_umbrella_speaks_of_tasks(tmp_path):
    before = snapshot(pair(tmp_path))
    merge(tmp_path, **{"as": "umbrella"})
    assert "Each task below" in merged(tmp_path).body
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_members_that_different_clients_load_do_not_merge(tmp_path):
    files = {
        ".claude/skills/a/SKILL.md": skill_text("a"),
        ".cursor/skills/b/SKILL.md": skill_text("b"),
    }
    assert list(refusal(write(tmp_path, files), "a,b")) == ["client-folder"]


def test_a_description_with_numbered_clauses_reads_back(tmp_path):
    told = "Plan {}. Use when (1) Starting projects (a vision), (2) Planning {} (tasks)."
    files = {f"{n}/SKILL.md": skill_text(n, told.format(n, n)) for n in ("features", "releases")}
    merge(write(tmp_path, files), "features,releases", "plan")
    assert "  " not in merged(tmp_path, "plan").description
