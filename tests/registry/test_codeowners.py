import pytest

from skillmerge.registry.codeowners import CodeOwners

GITHUB = """\
* @all
/skills/ @skills  # and not @comment
/skills/a/ @a
/skills/open/
docs/* @docs
/my\\ skills/ @space
**/scripts @security
*.lock @deps
"""
GITLAB = """\
/skills/ @base
[Docs][2] @writers
*.md
!/skills/drafts/
^[docs]
/skills/a/ @a
"""


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("README.md", ("@all",)),
        ("skills/b/SKILL.md", ("@skills",)),
        ("skills/a/SKILL.md", ("@a",)),
        ("skills/ab/SKILL.md", ("@skills",)),
        ("skills/open/SKILL.md", ()),
        ("docs/a.md", ("@docs",)),
        ("docs/deep/a.md", ("@all",)),
        ("my skills/a.md", ("@space",)),
        ("skills/a/scripts/run.sh", ("@security",)),
        ("skills/a/x.lock", ("@deps",)),
    ],
)
def test_on_github_the_last_matching_rule_decides(path, owners):
    assert CodeOwners("CODEOWNERS", "", GITHUB).of(path) == owners


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("skills/b/SKILL.md", ("@base", "@writers")),
        ("skills/a/SKILL.md", ("@base", "@a")),
        ("skills/drafts/x.md", ("@base",)),
    ],
)
def test_on_gitlab_every_section_decides(path, owners):
    assert CodeOwners("CODEOWNERS", "", GITLAB).of(path) == owners


def test_a_pattern_of_many_stars_is_answered():
    rules = f"*{'a*' * 40}b @name\n/{'**/a/' * 30}b @path\n"
    assert CodeOwners("CODEOWNERS", "", rules).of("a/" * 60 + "a" * 200) == ()
