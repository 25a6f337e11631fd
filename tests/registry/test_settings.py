import pytest

from helpers import commit, write
from skillmerge import api


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("skillmerge.toml", "[detect]\nmax-cluster-size = 4\n"),
        ("skillmerge.toml", "\ufeff[Detect]\r\nmax_cluster_size = 4\r\n"),
        ("pyproject.toml", "[project]\nname = 'x'\n[tool.skillmerge.detect]\nmax-cluster-size = 4"),
    ],
)
def test_settings_are_read_from_either_file(tmp_path, file, text):
    assert api.load(write(tmp_path, {file: text})).settings.detect.max_cluster_size == 4


def test_settings_at_the_top_of_the_repo_apply_to_a_folder_in_it(tmp_path):
    commit(write(tmp_path, {"skillmerge.toml": "[tokens]\nbudget = 9", "skills/x": ""}))
    assert api.load(tmp_path / "skills").settings.tokens.budget == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "Unknown key 'exlude'.*Did you mean 'exclude'"),
        ("[detect]\ncolour = 1", "Unknown key 'colour' in \\[detect\\]"),
        ("exclude = 'old'", "a list of strings"),
        ("[check]\naccuracy-floor = 90", "from 0 to 1"),
        ("[tokens]\nbudget = true", "a whole number"),
        ("exclude = [old]", "Invalid TOML"),
        ("```toml\nexclude = []\n```", "Remove the code fence"),
        ("\nmodel =\u00a0'x'", "no-break space on line 2"),
    ],
)
def test_a_wrong_setting_is_an_error_that_names_the_file(tmp_path, text, message):
    with pytest.raises(api.SkillmergeError, match=f"skillmerge.toml: .*{message}"):
        api.load(write(tmp_path, {"skillmerge.toml": text}))
