import pytest

from helpers import skill_text, write
from skillmerge import api
from skillmerge.merge.naming import case_names


def suggested(root, members, others=()):
    write(root, {f"{name}/SKILL.md": skill_text(name) for name in (*members, *others)})
    return api.diff(root, api.Selection(merge=[members])).merged[0].name


@pytest.mark.parametrize(
    ("members", "name"),
    [
        (["convert-pdf-to-md", "convert-word-to-md"], "convert-to-md"),
        (["deploy-to-aws", "deploy-to-gcp"], "deploy"),
        (["loki-logs", "splunk-search", "kibana-log-search"], "log-search"),
        (["lint", "lint-strict"], "lint"),
        (["migrate-java8-to-java11", "migrate-java11-to-java17"], "migrate-java"),
        (["claude-review-web", "claude-review-api"], "review-web"),
    ],
)
def test_the_name_is_what_members_share(tmp_path, members, name):
    assert suggested(tmp_path, members) == name


def test_a_lone_word_is_joined_by_one_that_every_description_has(tmp_path):
    names = ["qa-env-reset", "reset-staging"]
    write(tmp_path, {f"{n}/SKILL.md": skill_text(n, "Wipes an environment.") for n in names})
    assert api.diff(tmp_path, api.Selection(merge=[names])).merged[0].name == "env-reset"


def test_a_taken_name_gives_way_to_the_most_referenced_member(tmp_path):
    write(tmp_path, {"x/SKILL.md": skill_text("x", body="Then use `deploy-gcp`.")})
    assert suggested(tmp_path, ["deploy-aws", "deploy-gcp"], ["deploy"]) == "deploy-gcp"


@pytest.mark.parametrize(
    ("names", "cases"),
    [
        (["convert-pdf-to-md", "convert-word-to-md"], ["pdf", "word"]),
        (["lint", "lint-strict"], ["general", "strict"]),
        (["reset-staging", "sandbox-reset", "qa-refresh"], ["staging", "sandbox", "qa-refresh"]),
        (["review-scripts", "review-docs"], ["review-scripts", "docs"]),
        (["scripts", "tools"], ["scripts-2", "tools"]),
        (["Ahrefs Automation", "Über Automation"], ["ahrefs", "uber"]),
        (["GitHub Trending", "HuggingFace Trending"], ["github", "huggingface"]),
        (["日志", "记录"], ["general", "case"]),
    ],
)
def test_a_case_is_the_name_less_what_all_share(names, cases):
    assert case_names(names) == cases


@pytest.mark.parametrize("name", ["Logs", "a--b", "../x", "x" * 65, "claude-logs"])
def test_an_illegal_name_is_a_usage_error(tmp_path, name):
    write(tmp_path, {f"{n}/SKILL.md": skill_text(n) for n in "ab"})
    with pytest.raises(api.SkillmergeError, match="The name") as raised:
        api.diff(tmp_path, api.Selection(merge=[["a", "b"]], into=[name]))
    assert raised.value.exit_code == 2
