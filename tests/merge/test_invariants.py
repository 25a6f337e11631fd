"""Whatever the registry, a merge loses nothing, and every way back restores it."""

import posixpath
import re
import shutil
from urllib.parse import unquote

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from helpers import commit, git, skill_text, snapshot, write
from skillmerge import api

NAMES = ["rapid", "rapid-v2", "api", "api-docs", "log-tail"]
PARENTS = ["skills", "ops/deep/skills", "teams/my team"]
QUICK = settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes


@st.composite
def registries(draw):
    folders = {name: f"{draw(st.sampled_from(PARENTS))}/{name}" for name in NAMES}
    files = {"README.md": "".join(f"- [docs](<{f}/SKILL.md>)\n" for f in folders.values())}
    rules = ["* @all"]
    for name, folder in folders.items():
        other = draw(st.sampled_from(NAMES))
        lines = [
            f"[other](<{posixpath.relpath(folders[other], folder)}/SKILL.md>)",
            f"[top](<{posixpath.relpath('README.md', folder)}>)",
            "[notes](references/notes.md)",
            f"Then use the `{other}` skill.",
            "```sh\n# not a heading\n```",
            "Ünïcode, rapidly.",
        ]
        body = "\n\n".join([f"Only {name} says this.", *draw(st.lists(st.sampled_from(lines)))])
        text = skill_text(name, body=body + draw(st.sampled_from(["", "\n"])))
        text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
        files[f"{folder}/SKILL.md"] = draw(st.sampled_from(["", "\ufeff"])) + text
        files[f"{folder}/references/notes.md"] = f"Notes of {name}. [Back](../SKILL.md)\n"
        files[f"{folder}/data.bin"] = b"\0" + draw(st.binary(max_size=4))
        if draw(st.booleans()):
            rules.append("/" + folder.replace(" ", "\\ ") + f"/ @{name}")
    rules += draw(st.sampled_from([[], ["*.bin @data"], ["**/references/ @docs"]]))
    members = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True))
    name = draw(st.sampled_from(["merged", members[0]]))
    layout = draw(st.sampled_from(["guides", "inline", "in-place"]))
    return files | {"CODEOWNERS": "\n".join(rules) + "\n"}, folders, members, name, layout


def dead_links(root):
    return [
        (file, target)
        for file in root.rglob("*.md")
        for target in re.findall(r"\]\(<?([^)>#]+)>?[)#]", file.read_text())
        if not (file.parent / unquote(target)).exists()
    ]


@QUICK
@given(case=registries())
def test_a_merge_keeps_its_invariants(tmp_path_factory, case):
    files, folders, members, name, layout = case
    scratch = tmp_path_factory.mktemp("merge")
    root, plan = write(scratch / "repo", files), scratch / "plan.yaml"
    plan.write_text(f"merges:\n- name: {name}\n  members: {members}\n  layout: {layout}\n")
    commit(root)
    before, owners = snapshot(root), api.load(root).codeowners
    patched = shutil.copytree(root, scratch / "patched")

    outcome = api.apply(root, api.Selection(plan=plan))
    after, registry = snapshot(root), api.load(root)
    git(patched, "apply", stdin=outcome.patch)
    assert snapshot(patched) == after
    assert dead_links(root) == []
    skill = registry.find(name)
    assert sorted(case.former_name for case in skill.cases) == sorted(members)
    for case in skill.cases:
        old, new = folders[case.former_name], posixpath.normpath(f"{skill.id}/{case.folder}")
        assert f"Only {case.former_name} says this." in case.member.body
        assert after[f"{new}/data.bin"] == before[f"{old}/data.bin"]
        for file in ("data.bin", "references/notes.md"):
            assert registry.codeowners.of(f"{new}/{file}") == owners.of(f"{old}/{file}")
    assert not api.apply(root, api.Selection(plan=plan)).changes

    api.split(root, name)
    assert dead_links(root) == []
    restored = snapshot(root)
    for path in before:
        if any(path.startswith(f"{folders[member]}/") for member in members):
            assert restored[path] == before[path]
    api.undo(root)
    api.undo(root)
    assert snapshot(root) == before


@QUICK
@given(case=registries(), data=st.data())
def test_merging_merged_skills_leaves_no_dead_name_or_path(tmp_path_factory, case, data):
    files, _, _, _, layout = case
    root = write(tmp_path_factory.mktemp("cycles"), files)
    before, live = snapshot(root), list(NAMES)
    for step in range(data.draw(st.integers(2, 4))):
        members = data.draw(st.permutations(live))[:2]
        earlier = [member for member in members if member not in NAMES]
        name = data.draw(st.sampled_from([f"merged-{step}", *earlier]))
        own = layout if layout == "inline" else data.draw(st.sampled_from(["guides", "in-place"]))
        api.apply(root, api.Selection(merge=[members], into=[name], layout=own))
        live = [name, *(other for other in live if other not in members)]
        texts = "".join(file.read_text() for file in root.rglob("*.md"))
        assert set(re.findall(r"`([\w-]+)` skill", texts)) <= set(live)
        assert dead_links(root) == []
    for name in set(live) - set(NAMES):
        api.split(root, name)
    restored = snapshot(root)
    del before["CODEOWNERS"], restored["CODEOWNERS"]
    assert restored == before
