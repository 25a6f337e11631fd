import pytest

from helpers import commit, git, write
from skillmerge.registry.codeowners import CodeOwners, OwnersFile, read_codeowners
from skillmerge.registry.tree import locate, open_tree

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


def read(text):
    return CodeOwners((OwnersFile("CODEOWNERS", "", text),))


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
    assert read(GITHUB).of(path) == owners


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("skills/b/SKILL.md", ("@base", "@writers")),
        ("skills/a/SKILL.md", ("@base", "@a")),
        ("skills/drafts/x.md", ("@base",)),
    ],
)
def test_on_gitlab_every_section_decides(path, owners):
    assert read(GITLAB).of(path) == owners


def test_a_pattern_of_many_stars_is_answered():
    rules = f"*{'a*' * 40}b @name\n/{'**/a/' * 30}b @path\n"
    assert read(rules).of("a/" * 60 + "a" * 200) == ()


@pytest.mark.parametrize("sign", [None, ".gitlab-ci.yml", "git@gitlab.example.com:a/b.git"])
def test_a_file_at_the_root_is_read_as_the_repos_host_does(tmp_path, sign):
    commit(write(tmp_path, {"CODEOWNERS": "/skills/a @a\nb/c/ @c\n"}))
    if sign and "@" in sign:
        git(tmp_path, "remote", "add", "origin", sign)
    elif sign:
        write(tmp_path, {sign: ""})
    owners = read_codeowners(open_tree(*locate(tmp_path)))
    found = owners.of("skills/a/x"), owners.of("skills/b/c/x")
    assert found == (((), ("@c",)) if sign else (("@a",), ()))


def test_each_host_reads_its_first_file(tmp_path):
    files = {
        ".github/CODEOWNERS": "* @hub",
        "docs/CODEOWNERS": "* @unread",
        ".bitbucket/CODEOWNERS": '@@@Team @x\n* @"Two Words" @space/group:random(2)',
    }
    owners = read_codeowners(open_tree(write(tmp_path, files), None))
    assert owners.of("a") == ("@hub", '@"Two Words"', "@space/group:random(2)")
