"""Random rules, with git as the judge, for files that exist and files that do not yet."""

import random
import subprocess

import pytest

from helpers import commit, git, write
from merging import LOKI, MERGED, SPLUNK, merge, pair
from skillmerge import api
from skillmerge.errors import RefusedError

STARTS = [
    *("", "**/", "/skills/", "skills/*/", "skills/**/", "skills/*-logs/", "skills/lo*/", "*/*/"),
    *(f"/{LOKI}/", f"{LOKI}/", f"/{SPLUNK}/", f"{SPLUNK}/**/", "**/loki-logs/", "skills/*/*/"),
]
ENDS = ["a.key", "*.key", "data/", "data/*", "data/**", "data/*.key", "*/a.key", "b.py", "*.py"]
WHOLE = ["**", "*", "SKILL.md", "*.md", ""]
LATER = [
    f"{a}{b}" for a in ("", "data/", "x/", "x/data/", "data/x/") for b in ("a.key", "b.py", "c")
]
CHOICES = [{}, {}, {"name": "loki-logs"}, {"layout": "in-place"}, {"layout": "inline"}]


def random_rules(chance):
    def patterns(ends):
        made = (chance.choice(STARTS) + chance.choice(ends) for _ in range(chance.randint(2, 5)))
        return [pattern for pattern in made if pattern]

    return {
        ".gitignore": [chance.choice(["", "", "!"]) + pattern for pattern in patterns(ENDS)],
        ".gitattributes": [
            f"{pattern} {chance.choice(['mark', '-mark', 'kind=a', 'kind=b mark'])}"
            for pattern in patterns(ENDS + WHOLE)
        ],
        "CODEOWNERS": [
            f"{pattern} {chance.choice(['@a', '@b', '@c', ''])}"
            for pattern in patterns(ENDS + WHOLE)
        ],
    }


def verdicts(root, folders, text):
    """Whether each file is ignored, its attributes and its owners."""
    paths = [f"{folder}/{name}" for folder in folders for name in (*LATER, text)]
    asked = "".join(f"{path}\0" for path in paths).encode()
    command = ["git", "check-ignore", "--no-index", "-z", "--stdin"]
    ignored = subprocess.run(command, cwd=root, input=asked, capture_output=True).stdout.decode()
    values = git(root, "check-attr", "-z", "--stdin", "mark", "kind", stdin=asked).split("\0")[2::3]
    owners = api.load(root).codeowners
    return [
        (path in ignored.split("\0"), values[2 * n : 2 * n + 2], set(owners.of(path)))
        for n, path in enumerate(paths)
    ]


def holds(root, seed):
    """Whether the merge went through. If it did, and after a split, every verdict is as it was."""
    chance = random.Random(seed)
    rules, choice = random_rules(chance), chance.choice(CHOICES)
    commit(pair(root, {file: "\n".join(lines) + "\n" for file, lines in rules.items()}))
    before = verdicts(root, [LOKI, SPLUNK], "SKILL.md")
    try:
        merge(root, **choice)
    except RefusedError:
        return False
    merged = f"skills/{choice['name']}" if "name" in choice else MERGED
    in_place = choice.get("layout") == "in-place"
    folders = [LOKI, SPLUNK] if in_place else [f"{merged}/loki", f"{merged}/splunk"]
    (text,) = (file.name for file in (root / folders[1]).iterdir())
    assert verdicts(root, folders, text) == before, (seed, rules)
    if chance.random() < 0.5:
        commit(root)
    api.split(root, merged)
    assert verdicts(root, [LOKI, SPLUNK], "SKILL.md") == before, (seed, rules)
    return True


def test_every_verdict_holds_through_a_merge_and_a_split(tmp_path):
    merged = [holds(tmp_path / str(seed), seed) for seed in (*range(19), 280)]
    assert sum(merged) >= 10


@pytest.mark.parametrize("name", ["log-query", "all-logs"])
def test_verdicts_hold_when_a_merged_skill_is_merged_again(tmp_path, name):
    rules = {
        ".gitignore": f"skills/*/a.key\n/{LOKI}/data/\n",
        ".gitattributes": f"skills/*/*.py mark\n{SPLUNK}/** kind=a\n**/SKILL.md kind=b\n",
        "CODEOWNERS": f"* @a\n/{LOKI}/ @b\n/skills/*/data/ @c\n/skills/elk/ @d\n*.py @e\n",
    }
    write(
        pair(tmp_path, rules),
        {"skills/elk/SKILL.md": "---\nname: elk\ndescription: Elk.\n---\nGo.\n"},
    )
    commit(tmp_path)
    before = verdicts(tmp_path, [LOKI, SPLUNK, "skills/elk"], "SKILL.md")
    merge(tmp_path)
    commit(tmp_path)
    merge(tmp_path, "log-query,elk", name=name)
    cases = [f"skills/{name}/{case}" for case in ("loki", "splunk", "elk")]
    assert verdicts(tmp_path, cases, "GUIDE.md") == before
    api.split(tmp_path, name)
    assert verdicts(tmp_path, [LOKI, SPLUNK, "skills/elk"], "SKILL.md") == before
