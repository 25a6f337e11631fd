"""Text in a body that a client acts on only while it stands in SKILL.md."""

import re
from collections.abc import Iterator, Sequence

from skillmerge.merge.proposal import Blocker
from skillmerge.model import Skill
from skillmerge.yamlio import as_list

_SHELL_INJECTION = re.compile(r"!(?<!\S!)`[^`\n]+`|(?:```|~~~)![ \t]*$", re.MULTILINE)
_EXPANDED = re.compile(r"\$(?<!\\\$)ARGUMENTS\b|\$\{CLAUDE_[A-Z_]+\}")
_POSITIONAL = re.compile(r"\$(?<!\\\$)\d\b(?![.,]\d)")
_OTHER = re.compile(r"\$\{user_config\.\w+\}|@(?<!\S@)(?:\.\.?/)?[\w/-]+\.(?:md|json|ya?ml|txt)\b")
_LINK_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]+)\]:[ \t]*(\S+)", re.MULTILINE)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def expanded_placeholder(skill: Skill) -> str:
    """The first placeholder that would stay literal in a guide, if there is one."""
    if found := _EXPANDED.search(skill.body):
        return found[0]
    names = " ".join(as_list(skill.frontmatter.get("arguments"))).split()
    return next((f"${name}" for name in names if f"${name}" in skill.body), "")


def shell_injection_blockers(skill: Skill) -> Iterator[Blocker]:
    if found := _SHELL_INJECTION.search(skill.body):
        yield Blocker(
            "shell-injection",
            f"{skill.name} runs a command as it loads ({found[0][:50]}). In a guide it would "
            "never run, and inline it would run for every case.",
            "Turn it into a step that tells the agent to run the command.",
        )


def link_label_blockers(inlined: Sequence[Skill]) -> Iterator[Blocker]:
    """In one file the first definition of a label wins, for every case."""
    first: dict[str, tuple[Skill, str]] = {}
    for skill in inlined:
        for label, target in _LINK_DEFINITION.findall(_CODE.sub("", skill.body)):
            other, its = first.setdefault(label.casefold(), (skill, target))
            # The same relative path is another file in each case.
            if other is not skill and (its != target or "://" not in target):
                cause = f"{other.name} and {skill.name} both define the link label [{label}]."
                yield Blocker("layout", cause, "Rename one, since inline cases share a file.")


def placeholder_notes(skill: Skill, inline: bool) -> Iterator[str]:
    thinks_harder = "ultrathink" in skill.body
    if inline:
        if thinks_harder:
            yield f"'ultrathink' in {skill.name} will apply to every case."
        return
    found = _OTHER.findall(skill.body) + ["ultrathink"] * thinks_harder
    if _POSITIONAL.search(skill.body):
        takes_arguments = "argument-hint" in skill.frontmatter
        found += _POSITIONAL.findall(skill.body if takes_arguments else _CODE.sub("", skill.body))
    if found:
        shown = ", ".join(list(dict.fromkeys(found))[:5])
        yield f"In the guide of {skill.name}, these are plain text and will not expand: {shown}."
