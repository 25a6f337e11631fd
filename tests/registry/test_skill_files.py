import pytest

from helpers import skill_text, write
from skillmerge import api
from skillmerge.limits import MAX_SKILL_BYTES

DESCRIPTION = "Query logs. Use when: a service fails."
CLEAN = f'---\nname: logs\ndescription: "{DESCRIPTION}"\n---\n# Logs\n\nSteps.\n'


def read(tmp_path, content, file="SKILL.md"):
    return api.load(write(tmp_path, {f"logs/{file}": content}))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN,
        CLEAN.replace("---\n", "--- \n"),
        CLEAN.replace('"', ""),
        CLEAN.replace('"', "").replace("\n", "\r\n"),
        CLEAN.replace('"', "").replace(" Use", "\n  Use"),
        CLEAN.replace(f'"{DESCRIPTION}"', ">\n  Query logs.\n  Use when: a service fails."),
        CLEAN.replace(f'"{DESCRIPTION}"', "|-\n  Query logs.\n  Use when: a service fails."),
        CLEAN.replace("name: logs\n", ""),
        CLEAN.replace("name:", "Name:").replace("description:", "DESCRIPTION:"),
        CLEAN.replace("name: logs\n", "name: logs\nargument-hint: [service] [since]\n"),
        CLEAN.replace("name: logs\n", "name: logs\nowner: @acme/sre\n"),
    ],
)
def test_an_untidy_file_gives_the_same_skill_as_a_clean_one(tmp_path, content):
    registry = read(tmp_path, content)
    (skill,) = registry.skills
    assert (skill.id, skill.name, skill.description) == ("logs", "logs", DESCRIPTION)
    assert skill.body == "# Logs\n\nSteps.\n"
    assert registry.problems == ()


@pytest.mark.parametrize("file", ["skill.md", "SKILL.MD", "Skill.md"])
def test_the_file_name_has_any_letter_case(tmp_path, file):
    assert read(tmp_path, CLEAN, file).skills[0].path == f"logs/{file}"


def test_a_repair_is_warned_of(tmp_path):
    (warning,) = read(tmp_path, CLEAN.replace('"', "")).warnings
    assert warning.path == "logs/SKILL.md" and "quotes" in warning.message


def test_a_description_cut_by_a_comment_is_warned_of(tmp_path):
    registry = read(tmp_path, "---\ndescription: Post to #alerts now\n---\n")
    assert registry.skills[0].description == "Post to"
    assert "' #'" in registry.warnings[0].message


def test_three_hyphens_inside_a_value_do_not_end_the_frontmatter(tmp_path):
    assert read(tmp_path, skill_text("logs", "One --- two")).skills[0].description == "One --- two"


ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Only a body\n", "No frontmatter"),
        ("", "No frontmatter"),
        ("---\nname: logs\n---\n", "No description"),
        ("---\nname: logs\ndescription:\n  a: b\n---\n", "not text"),
        ("---\nmetadata:\n\towner: a\n---\n", "Indent line 3 with spaces"),
        ("---\n- a\n---\n", "not a mapping"),
        ("---\nname: logs\nstray line\ndescription: x\n---\n", "Invalid YAML at line"),
        ("---\ndescription: x\n disable-model-invocation: true\n---\n", "Invalid YAML"),
        ("---\ndescription: x\ndescription: y\n---\n", "set twice"),
        (CLEAN.replace("Query", "Caf\xe9").encode("cp1252"), "Line 3 is not UTF-8"),
        (skill_text("logs", extra=ALIASES), "aliases expand"),
        (skill_text("logs", extra=f"a: {'[' * 200}{']' * 200}\n"), "nested more than"),
        (skill_text("logs", body="x" * MAX_SKILL_BYTES), "over the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_unreadable_file_is_a_problem_and_the_run_goes_on(tmp_path, content, cause):
    write(tmp_path, {"fine/SKILL.md": skill_text("fine")})
    registry = read(tmp_path, content)
    assert [skill.name for skill in registry.skills] == ["fine"]
    (problem,) = registry.problems
    assert problem.path == "logs/SKILL.md" and cause in problem.message


def test_owners_and_tags_are_read_wherever_teams_put_them(tmp_path):
    extra = "author: Data team\ntags: [a, b]\nmetadata:\n  owner: sre\n  tags: b, c\n"
    (skill,) = read(tmp_path, skill_text("logs", extra=extra)).skills
    assert (skill.owners, skill.tags) == (("Data team", "sre"), ("a", "b", "c"))
