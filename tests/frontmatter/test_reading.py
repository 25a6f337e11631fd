import pytest

from skillmerge.errors import SkillmergeError
from skillmerge.registry.skill_file import parse_skill

HEAD = "---\nname: a\ndescription: Do it.\n---\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"<!-- Licence -->\n{HEAD}", "starts on line 2"),
        (f"```markdown\r\n{HEAD}```\n", "starts on line 2"),
        ("# Title\n\n```yaml\nname: a\n```\n", "starts on line 3"),
        ("---\nname: a\ndescription: Do it.\n", "never ends"),
        ("Prose.\n\n---\n\nMore prose.\n", "No frontmatter"),
    ],
)
def test_frontmatter_that_cannot_be_found_is_explained(text, cause):
    with pytest.raises(SkillmergeError, match=cause):
        parse_skill(text.encode(), "a/SKILL.md", "a")


@pytest.mark.parametrize("description", ['">"', "'|-'"])
def test_a_description_with_no_word_is_warned_of(description):
    text = HEAD.replace("Do it.", description)
    assert "tells an agent nothing" in parse_skill(text.encode(), "a/SKILL.md", "a")[1][0]
