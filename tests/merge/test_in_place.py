"""Members whose scripts depend on their place stay there, and the scripts keep running."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from helpers import commit, skill_text, snapshot, write
from merging import LOKI, MERGED, SPLUNK, merge, merged, pair, refusal
from skillmerge import api

PATHLIB = "from pathlib import Path\n"
CLIMBER = {f"{LOKI}/scripts/q.sh": 'cat "$(dirname "$0")/../../shared/data.txt"\n'}
KIBANA = {"skills/kibana-logs/SKILL.md": skill_text("kibana-logs", "Browse logs in Kibana.")}

# Each prints a file. They lie in a member's scripts/, and are run from the top of the repo.
SELF_CONTAINED = {
    "a.py": PATHLIB + "print((Path(__file__).resolve().parent.parent / 'data.txt').read_text())",
    "b.py": "import os\nhere = os.path.dirname(os.path.abspath(__file__))\n"
    "print(open(os.path.join(here, '../data.txt')).read())",
    "c.sh": 'cat "$(dirname "$0")/../data.txt"',
    "r.sh": "cat > /dev/null << 'END'\nimport a from '../pages/a'\nEND\ncat README.md",
    "d.py": "print(open('README.md').read())",
}
TIED = {
    "e.py": PATHLIB + "here = Path(__file__).resolve().parent\n"
    "print((here.parents[1] / 'shared' / 'data.txt').read_text())",
    "f.py": PATHLIB + "print((Path(__file__).resolve().parents[3] / 'README.md').read_text())",
    "g.py": "from os.path import abspath, dirname, join\n"
    "print(open(join(dirname(dirname(dirname(abspath(__file__)))), 'shared/data.txt')).read())",
    "h.py": "import os\nprint(open(os.path.join(os.path.dirname(__file__), '..', '..', "
    "'shared', 'data.txt')).read())",
    "i.py": PATHLIB + "top = Path(__file__).resolve()\nfor _ in range(3):\n    top = top.parent\n"
    "print((top / 'shared/data.txt').read_text())",
    "j.py": PATHLIB + "print(Path(__file__).resolve().parent.parent.name)",
    "k.py": PATHLIB + "print((Path('skills') / 'splunk-logs' / 'data.txt').read_text())",
    "l.py": "import os\nprint(os.path.abspath(__file__).split(os.sep)[-4])",
    "m.sh": 'HERE="$(cd "$(dirname "$0")" && pwd)"\nSKILL="$(dirname "$HERE")"\n'
    'cat "$SKILL/../shared/data.txt"',
    "n.sh": 'cd "$(dirname "$0")"\ncd ..\ncd ..\ncat shared/data.txt',
    "o.sh": 'cat "${0%/*/*/*}/shared/data.txt"',
    "p.sh": "cat skills/loki-logs/data.txt",
    "q.py": "import os, sys\nup = os.path.dirname\n"
    "print(open(up(up(up(os.path.abspath(sys.argv[0])))) + '/shared/data.txt').read())",
}
DATA = {f"{folder}/data.txt": folder for folder in (LOKI, SPLUNK, "skills/shared")}


def layout_with(root, files):
    return api.diff(pair(root, DATA | files), api.Selection(merge=[["loki-logs", "splunk-logs"]]))


def outputs(root):
    """What each script prints, by its file's name. One that fails raises."""
    scripts = [path for path in root.rglob("*") if path.suffix in (".py", ".sh")]
    return {
        path.name: subprocess.check_output(
            [sys.executable, "-BS", path] if path.suffix == ".py" else ["sh", path], cwd=root
        )
        for path in scripts
    }


@pytest.mark.parametrize("name", [*SELF_CONTAINED, *TIED])
def test_only_a_script_that_may_leave_its_folder_keeps_members_in_place(tmp_path, name):
    outcome = layout_with(tmp_path, {f"{LOKI}/scripts/{name}": (SELF_CONTAINED | TIED)[name]})
    assert outcome.merged[0].layout == ("in-place" if name in TIED else "guides")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{LOKI}/run.js", "require('../shared/util')"),
        (f"{LOKI}/scripts/run.mjs", "path.dirname(path.dirname(import.meta.dirname))"),
        (f"{LOKI}/run.ps1", "Split-Path $PSScriptRoot -Parent"),
        (f"{LOKI}/Makefile", "include ../shared/rules.mk"),
        (f"{LOKI}/tsconfig.json", '{"extends": "../shared/data.txt"}'),
        (f"{LOKI}/steps.md", 'Run `sh "$SKILL_DIR/../shared/setup.sh"`.'),
        ("skills/kibana-logs/run.py", "load(SKILLS / 'loki-logs' / 'data.txt')"),
        ("job.py", "for n in names:\n    load(ROOT / 'skills' / n / 'data.txt')"),
        ("job.py", "for n in ['loki-logs']:\n    home = f'skills/{n}'\n    load(home, 'data.txt')"),
        ("Makefile", "S := skills\nall:\n\tfor s in loki-logs; do cat $(S)/$$s/data.txt; done"),
        ("all.sh", 'ALL="loki-logs splunk-logs"; for s in $ALL; do cat skills/$s/data.txt; done'),
        ("Makefile", "all:\n\tcat skills/*/data.txt"),
        (".github/workflows/ci.yml", "run: cat skills/${{ matrix.skill }}/data.txt"),
    ],
)
def test_other_ways_to_depend_on_a_place(tmp_path, path, text):
    assert layout_with(tmp_path, KIBANA | {path: text}).merged[0].layout == "in-place"


def test_code_that_only_walks_the_skill_files_is_no_reason_to_stay(tmp_path):
    files = {"lint.py": "for n in names:\n    lint(ROOT / 'skills' / n / 'SKILL.md')"}
    assert layout_with(tmp_path, files).merged[0].layout == "guides"


@settings(max_examples=10, phases=[Phase.generate])
@given(
    homes=st.dictionaries(
        st.sampled_from([*SELF_CONTAINED, *TIED]), st.sampled_from([LOKI, SPLUNK]), max_size=3
    ),
    name=st.sampled_from(["log-query", "loki-logs"]),
    body=st.sampled_from(["Step.\n", "Look up $ARGUMENTS.\n"]),
)
def test_scripts_print_the_same_after_a_merge_and_a_split(tmp_path_factory, homes, name, body):
    files = {f"{home}/scripts/{n}": (SELF_CONTAINED | TIED)[n] for n, home in homes.items()}
    files["README.md"] = "Read me."
    files["job.py"] = "print(open('skills/loki-logs/data.txt').read())"
    root = pair(tmp_path_factory.mktemp("scripts"), DATA | files, loki_body=body)
    before, printed = snapshot(root), outputs(root)
    merge(root, name=name)
    assert outputs(root) == printed
    assert {path.read_text() for path in root.glob("skills/**/scripts/*")} <= set(files.values())
    api.split(root, name)
    assert snapshot(root) == before


@pytest.mark.parametrize("name", ["log-query", "loki-logs"])
def test_only_skill_md_is_renamed(tmp_path, name):
    before = snapshot(pair(tmp_path, DATA | CLIMBER))
    merge(tmp_path, name=name)
    after = snapshot(tmp_path)
    for folder in (LOKI, SPLUNK):
        assert after[f"{folder}/GUIDE.md"] == before.pop(f"{folder}/SKILL.md")
    assert after.items() >= before.items()
    skill = merged(tmp_path, name)
    assert "(../splunk-logs/GUIDE.md)" in skill.body and all(c.member for c in skill.cases)
    assert api.check(tmp_path).errors == ()


def test_references_lead_to_the_guide_or_to_the_merged_skill(tmp_path):
    files = {
        "README.md": f"[Loki]({LOKI}/SKILL.md) has [a script]({LOKI}/scripts/q.sh).\n",
        ".claude-plugin/plugin.json": f'{{"name": "x", "skills": ["./{LOKI}", "./{SPLUNK}"]}}',
    }
    before = snapshot(pair(tmp_path, CLIMBER | files, loki_body="Run {baseDir}/scripts/q.sh.\n"))
    merge(tmp_path)
    assert (tmp_path / "README.md").read_text() == files["README.md"].replace("SKILL", "GUIDE")
    assert f'["./{MERGED}"]' in (tmp_path / ".claude-plugin/plugin.json").read_text()
    assert "{baseDir}/../loki-logs/scripts/q.sh" in (tmp_path / LOKI / "GUIDE.md").read_text()
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_text_that_must_be_inline_leaves_its_files_in_place(tmp_path):
    before = snapshot(pair(tmp_path, CLIMBER, loki_body="Run ${CLAUDE_SKILL_DIR}/scripts/q.sh\n"))
    merge(tmp_path)
    assert "Run ${CLAUDE_SKILL_DIR}/../loki-logs/scripts/q.sh" in merged(tmp_path).body
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "text", [PATHLIB + "(Path(__file__).parent.parent / 'SKILL.md').read_text()", "cat ../SKILL.md"]
)
def test_a_script_that_opens_its_own_skill_file_blocks_liftably(tmp_path, text):
    pair(tmp_path, {f"{LOKI}/scripts/q": text, f"{SPLUNK}/q.py": "# see ./SKILL.md\n"})
    assert refusal(tmp_path)["reads-skill-file"].startswith(f"{LOKI}/scripts/q ")
    assert merge(tmp_path, allow="[reads-skill-file]").merged


def test_keep_does_not_delete_what_a_script_uses(tmp_path):
    pair(tmp_path, DATA | {f"{LOKI}/q.sh": "cat ../splunk-logs/data.txt"})
    assert "q.sh" in refusal(tmp_path, keep="loki-logs")["broken-link"]


def test_copies_and_links_find_their_guides(tmp_path):
    pair(pair(tmp_path, CLIMBER) / ".codex", CLIMBER)
    (tmp_path / ".claude/skills").mkdir(parents=True)
    for member in ("loki-logs", "splunk-logs"):
        os.symlink(f"../../skills/{member}", tmp_path / ".claude/skills" / member)
    before = snapshot(tmp_path)
    merge(tmp_path)
    for place in (".claude/skills", ".codex/skills"):
        assert os.path.isfile(
            os.path.normpath(tmp_path / place / "log-query/../loki-logs/GUIDE.md")
        )
        assert (tmp_path / place / "log-query/SKILL.md").is_file()
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_a_case_that_joins_later_may_stay_in_place_alone(tmp_path):
    climber = {"skills/kibana-logs/q.sh": "cat ../shared/data.txt"}
    before = snapshot(pair(tmp_path, KIBANA | DATA | climber))
    merge(tmp_path)
    merge(tmp_path, "log-query,kibana-logs", "all-logs")
    folders = [case.folder for case in merged(tmp_path, "all-logs").cases]
    assert folders == ["loki", "splunk", "../kibana-logs"]
    api.split(tmp_path, "all-logs")
    assert snapshot(tmp_path) == before


def test_check_sees_a_guide_that_is_gone(tmp_path):
    merge(pair(tmp_path, CLIMBER))
    (tmp_path / SPLUNK / "GUIDE.md").unlink()
    assert "../splunk-logs/GUIDE.md, which is missing" in str(api.check(tmp_path).errors)


@pytest.mark.parametrize(("parent", "stays"), [(".claude", True), (".", False)])
def test_a_rule_on_paths_keeps_in_place_only_skills_that_travel_together(tmp_path, parent, stays):
    rule = {".claude/settings.local.json": '{"permissions": {"deny": ["Read(**/loki-logs/key*)"]}}'}
    pair(tmp_path / parent, {f"{LOKI}/key.txt": "x"})
    commit(write(tmp_path, rule | {".gitignore": "settings.local.json\n"}))
    if stays:
        assert merge(tmp_path).merged[0].layout == "in-place"
    else:
        assert refusal(tmp_path)


def test_code_that_no_layout_keeps_working_blocks(tmp_path):
    code = 'home = ROOT / "skills" / "loki-logs"\nread(home / "SKILL.md")\n'
    assert "job.py" in refusal(pair(tmp_path, {"job.py": code}))["named-in-code"]


def test_paths_in_a_scripts_help_do_not_tie_it(tmp_path):
    script = (
        '"""Reads ../media/a.png, as in `python skills/loki-logs/scripts/q.py`."""\n'
        "print('Usage: q.py skills/loki-logs/data.txt')\n"
        "parser.add_argument('x', help='such as ../../notes')\n"
    )
    assert layout_with(tmp_path, {f"{LOKI}/scripts/q.py": script}).merged[0].layout == "guides"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("lint.sh", 'for d in skills/*/; do [ -f "$d/SKILL.md" ] || echo Missing SKILL.md; done'),
        ("README.md", "Install one with `npx skills add acme/ops --skill alerts`."),
        (
            "plugins/ops/plugin.json",
            '{"name": "ops", "skills": ["./skills/loki-logs", "./skills/splunk-logs"]}',
        ),
    ],
)
def test_folders_stay_only_on_request_where_each_needs_a_skill_file(tmp_path, path, text):
    pair(tmp_path, DATA | CLIMBER | {path: text})
    assert path in refusal(tmp_path)["in-place"]
    merge(tmp_path, layout="in-place")
    assert (tmp_path / LOKI / "GUIDE.md").exists()


@pytest.mark.parametrize("path", ["tests/test_skills.py", "other/build.py"])
def test_neither_tests_nor_code_that_cannot_find_the_registry_tie_it(tmp_path, path):
    pair(tmp_path / "catalogue", DATA)
    write(tmp_path, {path: 'open(f"skills/{name}/data.txt")  # ' + "catalogue" * ("test" in path)})
    commit(tmp_path)
    assert merge(tmp_path / "catalogue").merged[0].layout == "guides"


def test_a_code_sample_that_climbs_does_not_tie_it(tmp_path):
    sample = {f"{LOKI}/notes.md": '    source "${BATS_TEST_DIRNAME}/../lib/util.sh"\n'}
    assert layout_with(tmp_path, sample).merged[0].layout == "guides"


def test_nothing_in_this_repo_blocks_the_sample():
    proposals = api.detect(Path(__file__).parents[2] / "sample_registry").proposals.values()
    assert {(p.layout, p.blockers) for p in proposals} == {("guides", ())}
