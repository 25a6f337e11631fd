"""The text of a merged SKILL.md."""

import re
from collections.abc import Sequence

from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import shared_keys, shared_metadata
from skillmerge.merge.skills.yaml_text import Text, dump, set_keys, set_metadata
from skillmerge.model import Case
from skillmerge.registry.frontmatter import Document, split_document
from skillmerge.registry.merged import (
    FORMAT,
    branch_line,
    branch_lines,
    encode_cases,
    find_section,
    section_marks,
)
from skillmerge.registry.skill_file import metadata_of

_NOT_A_PLAIN_STRING = re.compile(r"\d.*|y|n|yes|no|on|off|true|false|null")
_FENCE = re.compile(r"^[ \t>]*(`{3,}|~{3,})[ \t]*(\S*)", re.MULTILINE)
# These sentences are part of the stored format: `split` knows them from a person's own.
_SEVERAL_OR_NONE = "Follow several cases if the request needs them. Ask if none clearly fits."
_GUIDES_INTRO = (
    "Read your case's guide before acting; its paths are relative to its folder. "
    + _SEVERAL_OR_NONE
)
_INLINE_INTRO = f"Follow the section below for your case. {_SEVERAL_OR_NONE}"


def document_of(data: bytes) -> Document:
    """A member's file, which has been read once already. A BOM stays in its head."""
    document = split_document(data.decode())
    assert document is not None
    return document


def merged_skill_text(draft: Draft, documents: Sequence[Document], owners: Sequence[str]) -> str:
    """`documents` are the members' files, with their references already rewritten."""
    host, spec = draft.members[0], draft.spec
    tags = dict.fromkeys(tag for member in draft.members for tag in member.tags)
    metadata = {
        "owners": ", ".join(owners),
        "tags": ", ".join(tags),
        "merged-from": ", ".join(draft.former_names),
    }
    if draft.cases:
        metadata["merged-cases"] = encode_cases(draft.cases)
        metadata["merged-layout"] = str(draft.layout)
    metadata["merged-format"] = FORMAT
    written = {key: Text(value) for key, value in metadata.items() if value}
    if spec.keep:
        yaml = set_metadata(documents[0].yaml, metadata_of(host.frontmatter), written)
        if spec.description != host.description:
            yaml = set_keys(yaml, {"description": Text(spec.description)})
        return with_yaml(documents[0], yaml)
    # A merged skill's own frontmatter has no guide to live on in, so all of it stays.
    own = host.frontmatter if host.cases else {}
    keys = {
        "description": Text(spec.description),
        **{k: v for k, v in own.items() if k not in ("name", "description", "allowed-tools")},
        **shared_keys(draft.members),
    }
    keys["metadata"] = {**shared_metadata(draft.members), **metadata_of(own), **written}
    name = f'"{spec.name}"' if _NOT_A_PLAIN_STRING.fullmatch(spec.name) else spec.name
    return f"---\nname: {name}\n{dump(keys)}---\n{_body(draft, documents)}"


def with_yaml(document: Document, yaml: str) -> str:
    before, _, after = document.head.rpartition(document.yaml)
    return before + yaml + after + document.body


def added_text(body: str, name: str, cases: Sequence[Case]) -> str:
    """What people have written into a merged skill's body, outside its branch and its cases."""
    body = body.replace("\r\n", "\n")
    for case in cases:
        if section := find_section(body, case.name):
            opening, closing = section_marks(case.name)
            before, after = body[: section[0]], body[section[1] :].removeprefix(closing)
            body = before[: before.rindex(opening.partition("\n")[0])] + _past_fence(after)
    generated = {f"# {name}", _GUIDES_INTRO, _INLINE_INTRO, *(m[0] for m in branch_lines(body))}
    kept = "\n".join(line for line in body.split("\n") if line not in generated)
    return re.sub(r"\n{3,}", "\n\n", kept).strip("\n")


def _body(draft: Draft, documents: Sequence[Document]) -> str:
    host, name = draft.members[0], draft.spec.name
    if host.cases:
        body = re.sub(
            rf"(?m)^# {re.escape(host.name)}(?=\r?$)", f"# {name}", documents[0].body, count=1
        )
    else:
        body = f"# {name}\n\n{_INLINE_INTRO if draft.inline else _GUIDES_INTRO}\n"
    lines = "".join(f"\n{branch_line(c, draft.inline)}" for c in draft.cases[len(host.cases) :])
    if last := branch_lines(body)[: len(host.cases)][-1:]:
        body = body[: last[0].end()] + lines + body[last[0].end() :]
    else:
        body += f"{lines}\n"
    for index, (member, document) in enumerate(zip(draft.members, documents, strict=True)):
        if member.cases and index:
            if added := added_text(document.body, member.name, member.cases):
                body += f"\nFor {', '.join(case.name for case in member.cases)}:\n\n{added}\n"
            for case in member.cases:
                if section := find_section(document.body, case.name):
                    body += _section(case.name, document.body[slice(*section)])
        elif draft.inline and (joining := draft.case_of(member)):
            body += _section(joining.name, document.body)
    return body


def _section(case: str, text: str) -> str:
    opening, closing = section_marks(case)
    return f"\n{opening}{text}{closing}{_open_fence(text)}"


def _open_fence(text: str) -> str:
    """The line that closes a code fence left open, which would swallow the next case."""
    fences = _FENCE.findall(text)
    if fences[1::2] == [(mark, "") for mark, _ in fences[::2]]:
        return ""  # they pair up plainly, which spares the parser
    from markdown_it import MarkdownIt

    last = MarkdownIt().disable("inline").parse(f"{text}\n\nend")[-1]
    return f"{last.markup}\n" if last.type == "fence" else ""


def _past_fence(text: str) -> str:
    return re.sub(r"\A(`{3,}|~{3,})\n", "", text)
