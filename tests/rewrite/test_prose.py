import pytest

from helpers import skill_text
from rewriting import GUIDE, after, after_split, logs, reasons, rename, rewrite

MARKED = [
    ("Use the `loki-logs` skill.", "Use the `log-query` skill (loki case)."),
    ("Use the loki-logs skill.", "Use the log-query skill (loki case)."),
    ('Use the "loki-logs" skill.', 'Use the "log-query" skill (loki case).'),
    ("The `loki-logs` skill's steps.", "The `log-query` (loki case) skill's steps."),
    ("Try **`loki-logs`** first.", "Try **`log-query`** (loki case) first."),
    ("Type /loki-logs to start.", "Type /log-query (loki case) to start."),
    ("Run `/loki-logs api 1h`.", "Run `/log-query api 1h` (loki case)."),
    ("Ask $splunk-search for it.", "Ask $log-query (splunk case) for it."),
    ("Not for payments; use splunk-search.", "Not for payments; use log-query (splunk case)."),
    ("```\n/loki-logs api\n```", "```\n/log-query (loki case) api\n```"),
    ("Use the `video` skill.", "Use the `media` skill (film case)."),
    ("Run /video next.", "Run /media (film case) next."),
    ("Skills: `alerts`, `video`", "Skills: `alerts`, `media` (film case)"),
    ("## Related skills\n- **video**: clips", "## Related skills\n- **media** (film case): clips"),
    (
        "| Job | Skill |\n|-|-|\n| Clips | video |",
        "| Job | Skill |\n|-|-|\n| Clips | media (film case) |",
    ),
    ("[video](skills/video/SKILL.md)", "[media (film case)](skills/media/film/GUIDE.md)"),
    ("of a\nspan` and `loki-logs` skill", "of a\nspan` and `log-query` skill (loki case)"),
]


@pytest.mark.parametrize(("before", "expected"), MARKED)
def test_a_name_marked_as_a_skill_gains_its_case(before, expected):
    assert after("README.md", before) == expected
    assert after_split("README.md", before) == before


@pytest.mark.parametrize(
    "text",
    [
        "We keep loki-logs for a month.",
        "Upload the video.",
        "Set `video` to true.",
        "Editing is a video skill worth having.",
        "The page is at /video.",
        "GET /loki-logs",
        "The `loki-logs` bucket is full.",
        "Run `kubectl get pods -n loki-logs`.",
        "Run `npm run build:loki-logs`.",
        "See https://example.com/skills/loki-logs/SKILL.md",
        "The [loki-logs](https://example.com/theirs) skill",
        "Open loki-logs.json.",
        "Use [loki-logs] for it.",
        "Ask @acme/loki-logs.",
        "## The `loki-logs` skill",
        "```yaml\nbucket: `loki-logs`\n```",
        "1. Step\n   ```\n   echo `loki-logs`\n   ```",
        "Deny `Skill(loki-logs)`.",
        "## Formats\n- **video**: clips",
    ],
)
def test_a_name_that_may_mean_something_else_is_listed(text):
    assert len(reasons("README.md", text)) == 1


@pytest.mark.parametrize(
    "text",
    ["the `loki-logs-admin` skill", "the `my-loki-logs` skill", "skills/loki-logs2/x", "videos"],
)
def test_part_of_a_longer_name_is_no_mention(text):
    assert reasons("README.md", text) == []


def test_a_mention_has_its_file_and_line():
    (mention,) = rewrite({"docs/a.md": "One.\r\n\r\nA video.\r\n"}).mentions
    assert (mention.path, mention.line, mention.name) == ("docs/a.md", 3, "video")


def test_names_that_chain_or_contain_each_other_are_replaced_once():
    merges = [rename("skills/video", "a", "video-v2"), rename("skills/alerts", "b", "loki-logs")]
    text = "The `video` skill, the `alerts` skill, videography."
    expected = "The `video-v2` skill (a case), the `loki-logs` skill (b case), videography."
    assert after("README.md", text, [*merges, *logs()]) == expected


def test_a_plugins_command_is_rewritten():
    manifest = {".claude-plugin/plugin.json": '{"name": "ops"}'}
    assert after("README.md", "`/ops:video`", **manifest) == "`/ops:media` (film case)"


def test_a_name_that_is_also_a_program_needs_a_cue():
    files = {GUIDE: skill_text("loki-logs", body="pip install loki-logs\n")}
    assert after("README.md", "Needs `loki-logs`.", **files) == "Needs `loki-logs`."


def test_a_members_own_name_and_title_stay_unlisted():
    assert reasons(GUIDE, skill_text("loki-logs", body="# loki-logs\nAbout `loki-logs`.")) == []


def test_a_description_is_rewritten_in_its_own_style():
    text = "---\nname: alerts\ndescription: >\n  Pages people.\n  For clips, see video.\n---\n"
    assert after("skills/alerts/SKILL.md", text) == text.replace("video", "media (film case)")


def test_a_description_that_would_pass_the_limit_stays():
    text = skill_text("alerts", "é" * 1000 + ", or use loki-logs.")
    assert reasons("skills/alerts/SKILL.md", text) == [
        "the description would pass 1,024 characters"
    ]


def test_the_limit_counts_characters_not_bytes():
    text = skill_text("alerts", "é" * 900 + ", or use loki-logs.")
    assert "log-query (loki case)" in after("skills/alerts/SKILL.md", text)


def test_a_merged_skills_bookkeeping_stays():
    text = (
        "---\nname: ops\ndescription: Ops.\nmetadata:\n  merged-from: loki-logs, video\n"
        '  merged-cases: \'{"a": ["loki-logs", "../skills/loki-logs/SKILL.md"]}\'\n---\n'
        "- [a](a/GUIDE.md) (was loki-logs): Logs.\n"
    )
    assert reasons("skills/ops/SKILL.md", text) == []


def test_a_repeated_name_means_the_nearest_skill():
    text = "Use the `triage` skill."
    files = {f"{team}/skills/triage/SKILL.md": skill_text("triage") for team in "ab"}
    files |= dict.fromkeys(("a/README.md", "b/README.md", "README.md"), text)
    result = rewrite(files, [rename("a/skills/triage", "first", "support")])
    assert list(result.edited) == ["a/README.md"]
    assert [mention.path for mention in result.mentions] == ["README.md"]
