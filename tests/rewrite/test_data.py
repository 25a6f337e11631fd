import pytest

from rewriting import GUIDE, LOKI, after, after_split, reasons, rewrite, tree_of
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.rewrite import find_unparsable


@pytest.mark.parametrize(
    ("path", "before", "expected"),
    [
        ("a.yaml", "skills: [loki-logs, x, 'splunk-search']", "skills: [log-query, x]"),
        (
            "a.yaml",
            '\ufeff# 😀\r\nskills:\r\n  - "loki-logs"  # one\r\n  - splunk-search # two\r\nb: no',
            '\ufeff# 😀\r\nskills:\r\n  - "log-query"  # one\r\n  # two\r\nb: no',
        ),
        ("a.yaml", "skills:\n- log-query\n- loki-logs", "skills:\n- log-query"),
        ("a.yaml", "skill: &s video\n---\nskill: video", "skill: &s media\n---\nskill: media"),
        (
            "a.yaml",
            "skills:\n  - path: skills/loki-logs\n  - path: skills/splunk-search\n",
            "skills:\n  - path: skills/log-query\n",
        ),
        ("a.yaml", "skills:\n  loki-logs: on\n  splunk-search: on\n", "skills:\n  log-query: on\n"),
        (
            "surfaces.yaml",
            "surfaces:\n  ide:\n    include: [video]",
            "surfaces:\n  ide:\n    include: [media]",
        ),
        (
            "tiers.yaml",
            "deferred:\n  loki-logs: rare\n  x: rare\ncore:\n  splunk-search: daily\n",
            "deferred:\n  x: rare\ncore:\n  log-query: daily\n",
        ),
        (
            "a.md",
            "---\nskills: loki-logs, splunk-search, x\n---\n",
            "---\nskills: log-query, x\n---\n",
        ),
        (
            "a.md",
            "---\ndescription: a: b\ndepends-on:\n  - loki-logs\n---\n",
            "---\ndescription: a: b\ndepends-on:\n  - log-query\n---\n",
        ),
        (
            ".claude-plugin/plugin.json",
            '{"skills": [\n\t"./skills/loki-logs/",\n\t"./skills/splunk-search/"\n]}',
            '{"skills": [\n\t"./skills/log-query/"\n]}',
        ),
        (
            "a.json",
            '{"skills": [\n  "loki-logs", // one\n  "splunk-search", /* two */\n]}',
            '{"skills": [\n  "log-query", // one\n  /* two */\n]}',
        ),
        ("a.json", '{"skills":["loki-logs","splunk-search"]}', '{"skills":["log-query"]}'),
        (
            "a.jsonl",
            '{"expected_skill": "video"}\n\n{"a": 1}\n',
            '{"expected_skill": "media"}\n\n{"a": 1}\n',
        ),
        ("skillmerge.toml", "pin-core = ['video']  # x\n", "pin-core = ['media']  # x\n"),
        ("a.py", 'SKILLS = ("loki-logs", "splunk-search")', 'SKILLS = ("log-query",)'),
        ("a.py", 'SKILLS = "loki-logs", "x", "splunk-search"', 'SKILLS = "log-query", "x"'),
        ("a.py", "\ufeffé = run(skills={'video'})\r\n", "\ufeffé = run(skills={'media'})\r\n"),
        ("a.py", 'SKILLS = [A / "loki-logs", A / "splunk-search"]', 'SKILLS = [A / "log-query"]'),
        ("a.py", 'DEFAULT_SKILL = "video"', 'DEFAULT_SKILL = "media"'),
        ("jobs.yaml", "prompt: /loki-logs api", "prompt: /log-query (loki case) api"),
        ("a.md", "---\rskills: [video]\r---\r\0", "---\rskills: [media]\r---\r\0"),
        (
            "a.py",
            '# coding: latin-1\nskills = "é", "video"',
            '# coding: latin-1\nskills = "é", "media"',
        ),
        ("a.py", 'for skill in ["video"]: pass', 'for skill in ["media"]: pass'),
        ("a.py", 'A = ["loki-logs", "alerts"]', 'A = ["log-query", "alerts"]'),
        (
            "a.py",
            'load_skill("video")  # the video skill',
            'load_skill("media")  # the media skill (film case)',
        ),
    ],
)
def test_a_listed_skill_becomes_the_new_one_once(path, before, expected):
    assert after(path, before) == expected


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ('Path("skills") / "video" / "a"', 'Path("skills") / "media" / "film" / "a"'),
        (
            "ROOT / 'skills' / 'video' / 'SKILL.md'",
            "ROOT / 'skills' / 'media' / 'film' / 'GUIDE.md'",
        ),
        ('SKILLS_DIR / "video" / name', 'SKILLS_DIR / "media" / "film" / name'),
        ('os.path.join(root, "skills", "video")', 'os.path.join(root, "skills", "media", "film")'),
        ('Path("skills/video") / "SKILL.md"', 'Path("skills/media/film") / "GUIDE.md"'),
        ('f"{root}/skills/video/{name}"', 'f"{root}/skills/media/film/{name}"'),
    ],
)
def test_a_path_joined_in_python_follows_its_file(before, expected):
    assert after("a.py", before) == expected
    assert after_split("a.py", before) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("compose.yaml", "services:\n  a:\n    depends_on: [loki-logs, splunk-search]"),
        ("a.yaml", "tags: [loki-logs, video, alerts]"),
        ("a.yaml", "# loki-logs\nformats: [video, audio]"),
        ("a.yaml", "skills:\n  loki-logs: on\n  splunk-search: off\n"),
        ("marketplace.json", '{"plugins": [{"name": "loki-logs"}]}'),
        ("settings.json", '{"permissions": {"deny": ["Skill(loki-logs)"]}}'),
        ("settings.json", '{"skillOverrides": {"loki-logs": "off", "splunk-search": "off"}}'),
        ("settings.json", '{"hooks": {"Skill": [{"matcher": "the loki-logs skill"}]}}'),
        ("requests.jsonl", '{"request": "Use the video skill", "expected": ["video"]}'),
        ("requests.csv", "Title\r\nrequest;Expected\r\nUse skills/video/SKILL.md;video"),
        (
            f"{LOKI}/evals/evals.json",
            '{"skill_name": "loki-logs", "expected_skill": "splunk-search"}',
        ),
        (GUIDE, "---\nname: loki-logs\nrelated-skills: [splunk-search]\n---\n"),
        ("a.py", 'OUT / "video" / "a.mp4"'),
        ("a.py", 'app.get("/loki-logs")'),
        ("a.py", 'SKILL = "video"\nscript = ROOT / SKILL / "run.sh"'),
        ("a.py", 'if skill == "loki-logs": a()\nelif skill == "splunk-search": b()'),
        ("a.py", 'first_skill, second_skill = "loki-logs", "splunk-search"'),
        ("a.py", 'KINDS = ["video", "audio"]'),
    ],
)
def test_a_value_that_is_for_a_person_to_change_is_listed(path, text):
    assert reasons(path, text)


def test_a_request_file_is_listed_once_for_each_name():
    (reason,) = reasons("requests.jsonl", '{"expected": "video"}\n' * 3)
    assert reason.endswith("(3 lines)")


def test_a_list_that_withholds_skills_stays_in_force_and_is_reported():
    result = rewrite({"a.yaml": "disabled_skills: [video]"})
    assert result.edited["a.yaml"].data == b"disabled_skills: [media]"
    assert "every case" in result.mentions[0].reason


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", "skills:\r\n  - x\r\n  - loki-logs\r\n  - splunk-search\r\n"),
        ("a.yaml", "skills: [loki-logs, splunk-search]"),
        ("a.md", "---\nskills: loki-logs, splunk-search\n---\n"),
        ("plugin.json", '{"skills": [\n  "./skills/loki-logs",\n  "./skills/splunk-search"\n]}'),
        ("a.py", 'SKILLS = [\n    "loki-logs",\n    "splunk-search",\n]\n'),
    ],
)
def test_a_split_expands_an_entry_to_every_member(path, text):
    assert after_split(path, text) == text


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.json", '{"skills": ["loki-logs"', "Invalid JSON at line 1"),
        ("a.yaml", "a: 1\nskills: [video\nb: }", "Invalid YAML at line 3"),
        ("a.py", 'print "loki-logs"\n' + "1+" * 50_000 + "1", "Invalid Python"),
        ("a.py", 'print "skills/video/a"', "Invalid Python at line 1"),
        ("a.json", b'{"a": "caf\xe9", "skills": ["loki-logs"]}', "not UTF-8"),
        ("a.json", '{"skills": ["loki-logs"]}'.encode("utf-16"), "not UTF-8"),
        ("a.json", "[" * 100_000 + '"loki-logs"', "nested"),
        ("a.yaml", "[" * 100_000 + "loki-logs", "nest"),
        ("a.json", '["loki-logs"]' + " " * MAX_REFERRER_BYTES, "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_that_names_a_member_is_unparsable(path, data, cause):
    result = rewrite({path: data})
    assert not result.edited
    assert cause in result.unparsable[0].cause
    assert find_unparsable(tree_of({path: data}), ["loki-logs", "video"]) == result.unparsable


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"skills": ["alerts"'),
        ("a.json", '{"title": "A video of it"'),
        ("a.yaml", "# was loki-logs\n{{ if }}: ["),
        ("tests/fixtures/a.json", '{"skills": ["loki-logs"'),
        (f"{LOKI}/scripts/a.py", 'print "loki-logs"'),
        ("a.py", 'type Name = str\nSKILLS = ["loki-logs"]'),
        ("a.yaml", "a: !Ref b\nskills: [loki-logs]"),
    ],
)
def test_a_file_that_can_do_no_harm_blocks_nothing(path, text):
    assert not rewrite({path: text}).unparsable
    assert not find_unparsable(tree_of({path: text}), ["loki-logs", "video"])
