"""The stored form of a merged skill, and reading its cases back."""

import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SKILL_BYTES
from skillmerge.model import Case, Skill
from skillmerge.registry.skill_file import metadata_of, parse_skill
from skillmerge.registry.tree import Tree
from skillmerge.text import one_line
from skillmerge.yamlio import as_list

FORMAT = "1"
GUIDE = "GUIDE.md"
INLINE_HEAD = "FRONTMATTER.md"  # an inline case's old frontmatter, in the case's folder
BOOKKEEPING_KEYS = ("merged-from", "merged-cases", "merged-layout", "merged-core", "merged-format")

_BRANCH_LINE = re.compile(
    r"^[-*+] +\[?\*{0,2}(?P<case>[a-z0-9-]+)\*{0,2}(?:\]\([^)\n]*\))?\s+\(was\s+.*?\):\s+"
    r"(?P<when>[^\r\n]*(?:\r?\n +(?![-*+] |\d+\. |```)\S[^\r\n]*)*)",  # a formatter may wrap it
    re.MULTILINE,
)
_ARGUMENT = re.compile(r"(?<!\\)\$(?=ARGUMENTS|\d)")
_CASE_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def former_id(skill_id: str, case: Case) -> str:
    """The id that a case had as a skill."""
    return posixpath.normpath(f"{skill_id}/../{case.former_folder}")


def core_cases(skill: Skill) -> list[str]:
    """The cases that were in the core tier when they were merged."""
    return as_list(metadata_of(skill.frontmatter).get("merged-core"))


def branch_line(case: Case, inline: bool) -> str:
    target = f"#case-{case.name}" if inline else f"{case.name}/{GUIDE}"
    line = f"- [{case.name}]({target}) (was {case.former_name}): {case.when}"
    # What was inert in a description would run, or expand, in a body.
    return _ARGUMENT.sub(r"\\$", line.replace("!`", "! `").replace("```!", "``` !"))


def branch_lines(body: str) -> list[re.Match[str]]:
    """The lines of the branch, each with its `case` and its `when`."""
    return list(_BRANCH_LINE.finditer(body))


def section_marks(case: str) -> tuple[str, str]:
    """The text before and after an inline case's body."""
    return f"<!-- case: {case} -->\n## Case: {case}\n", f"\n<!-- end case: {case} -->\n"


def find_section(text: str, case: str) -> tuple[int, int] | None:
    """Where an inline case's body starts and ends in `text`, whatever its line ends."""
    found = re.search(
        rf"<!-- case: {case} -->\r?\n(?:\s*## Case: {case}\r?\n)?"
        rf"(.*?)\r?\n<!-- end case: {case} -->",
        text,
        re.DOTALL,
    )
    return found.span(1) if found else None


def encode_cases(cases: Iterable[Case]) -> str:
    """`metadata.merged-cases`: JSON, because metadata values must be strings."""
    return json.dumps(
        {
            case.name: [case.former_name, f"{case.former_folder}/{case.former_file}"]
            for case in cases
        },
        ensure_ascii=False,
    )


def with_cases(skill: Skill, tree: Tree, folder: str) -> Skill:
    """`skill` with its cases read, if it is a merged one. `folder` is its path in the tree."""
    metadata = metadata_of(skill.frontmatter)
    if "merged-cases" not in metadata:
        return skill
    if metadata.get("merged-format", FORMAT) != FORMAT:
        cause = f"Merged in format {metadata['merged-format']}, and this version reads {FORMAT}"
        raise SkillmergeError(cause, remedy="Upgrade skillmerge.")
    inline = metadata.get("merged-layout") == "inline"
    when = {line["case"]: one_line(line["when"]) for line in reversed(branch_lines(skill.body))}
    cases = tuple(
        replace(
            case,
            when=when.get(case.name, ""),
            member=_read_member(skill, case, inline, tree, folder),
        )
        for case in _decode_cases(metadata["merged-cases"])
    )
    return replace(skill, cases=cases, inline=inline)


def _decode_cases(stored: object) -> list[Case]:
    try:
        cases = []
        for name, (former_name, former_path) in json.loads(str(stored)).items():
            folder, file = former_path.rsplit("/", 1)
            if not (_CASE_NAME.fullmatch(name) and isinstance(former_name, str)):
                raise ValueError(name)
            cases.append(
                Case(name=name, former_name=former_name, former_folder=folder, former_file=file)
            )
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        remedy = 'Restore it as JSON: {"case": ["old-name", "old-folder/SKILL.md"]}.'
        raise SkillmergeError("metadata.merged-cases is damaged", remedy=remedy) from error
    return cases


def _read_member(skill: Skill, case: Case, inline: bool, tree: Tree, folder: str) -> Skill | None:
    file = f"{case.name}/{INLINE_HEAD if inline else GUIDE}"
    path = f"{folder}/{file}".lstrip("/")
    section = find_section(skill.body, case.name) if inline else (0, 0)
    is_behind_a_link = not tree.under(folder)
    if section is None or not (path in tree.files or is_behind_a_link):
        return None
    try:
        data = tree.read(path, MAX_SKILL_BYTES) + skill.body[slice(*section)].encode()
        return parse_skill(data, f"{skill.id}/{file}".removeprefix("./"), case.former_name)[0]
    except SkillmergeError:
        return None  # `check` reports the case, and merging or splitting refuses it
