"""The text of a merged SKILL.md."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillmerge.merge.skills.draft import Draft
from skillmerge.merge.skills.keys import own_keys, shared_keys, shared_metadata
from skillmerge.merge.skills.yaml_text import Name, Text, dump, set_keys, set_metadata
from skillmerge.model import Case, Skill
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

_FENCE = re.compile(r"^[ \t>]*(`{3,}|~{3,})[ \t]*(\S*)", re.MULTILINE)
# These sentences are part of the stored format: `split` knows them from a person's own.
_READ_GUIDE = "Read your case's guide before acting; its paths are relative to its folder."
_READ_SECTION = "Follow the section below for your case."
_SEVERAL_OR_NONE = ("Follow several cases if the request needs them.", "Ask if none clearly fits.")


def document_of(data: bytes) -> Document:
    """A member's file, which has been read once already. A BOM stays in its head."""
    document = split_document(data.decode())
    assert document is not None
    return document


def merged_skill_text(draft: Draft, documents: Sequence[Document], owners: Sequence[str]) -> str:
    """`documents` are the members' files, with their references already rewritten."""
    host, spec = draft.members[0], draft.spec
    tags = dict.fromkeys(tag for member in draft.members for tag in member.tags)
    record = {
        "owners": ", ".join(owners),
        "tags": ", ".join(tags),
        "merged-from": ", ".join(draft.former_names),
    }
    if draft.cases:
        record["merged-cases"] = encode_cases(draft.cases)
        record["merged-layout"] = str(draft.layout)
        record["merged-core"] = ", ".join(draft.core)
    record["merged-format"] = FORMAT
    written = {key: Text(value) for key, value in record.items() if value}
    if spec.keep:
        yaml = set_metadata(documents[0].yaml, metadata_of(host.frontmatter), written)
        if spec.description != host.description:
            yaml = set_keys(yaml, {"description": Text(spec.description)})
        return with_yaml(documents[0], yaml)
    # What people wrote into a merged skill's frontmatter has no guide to live on in, so it stays.
    own = [own_keys(member) for member in reversed(draft.members) if member.cases]
    keys = {
        "description": Text(spec.description),
        **{key: value for edited, _ in own for key, value in edited.items() if value},
        **shared_keys(draft.members),
    }
    kept = {key: value for _, edited in own for key, value in edited.items() if value}
    metadata = {**shared_metadata(draft.members), **kept, **written}
    body = _body(draft, documents)
    if host.cases:
        return _edited(replace(documents[0], body=body), host, spec.name, keys, metadata)
    return f"---\n{dump({'name': Name(spec.name), **keys, 'metadata': metadata})}---\n{body}"


def _edited(
    document: Document, host: Skill, name: str, keys: dict[str, Any], metadata: dict[str, Any]
) -> str:
    """A merged skill's file with only the keys that differ set, so that its comments stay."""
    was, old = host.frontmatter, metadata_of(host.frontmatter)
    keys = {"name": Name(name), **keys}
    yaml = set_metadata(document.yaml, old, _changes(old, metadata))
    yaml = set_keys(yaml, _changes(was, {**keys, "metadata": was["metadata"]}))
    text = with_yaml(document, yaml)
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in document.head else text


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {key: new.get(key) for key in (*old, *new) if new.get(key) != old.get(key)}


def with_yaml(document: Document, yaml: str) -> str:
    before, _, after = document.head.rpartition(document.yaml)
    return before + yaml + after + document.body


def added_text(body: str, cases: Sequence[Case]) -> str:
    """What people have written into a merged skill's body, outside its branch and its cases."""
    body = body.replace("\r\n", "\n")
    for case in cases:
        if section := find_section(body, case.name):
            opening, closing = section_marks(case.name)
            before, after = body[: section[0]], body[section[1] :].removeprefix(closing)
            body = before[: before.rindex(opening.partition("\n")[0])] + _past_fence(after)
    names = {case.name for case in cases}
    for line in reversed(branch_lines(body)):
        if line["case"] in names:
            body = body[: line.start()] + body[line.end() + 1 :]
    for sentence in (_READ_GUIDE, _READ_SECTION, *_SEVERAL_OR_NONE):
        body = re.sub(r"\s+".join(map(re.escape, sentence.split())) + " *", "", body, count=1)
    body = re.sub(r"\A\s*# .*", "", body)  # the title, whatever the skill is called by now
    return re.sub(r"\n{3,}", "\n\n", body).strip("\n")


def _body(draft: Draft, documents: Sequence[Document]) -> str:
    host, name = draft.members[0], draft.spec.name
    if host.cases:
        body = re.sub(
            rf"(?m)^# {re.escape(host.name)}(?=\r?$)", f"# {name}", documents[0].body, count=1
        )
    else:
        intro = " ".join((_READ_SECTION if draft.inline else _READ_GUIDE, *_SEVERAL_OR_NONE))
        body = f"# {name}\n\n{intro}\n"
    lines = "".join(f"\n{branch_line(c, draft.inline)}" for c in draft.cases[len(host.cases) :])
    if last := branch_lines(body)[: len(host.cases)][-1:]:
        body = body[: last[0].end()] + lines + body[last[0].end() :]
    else:
        body += f"{lines}\n"
    for index, (member, document) in enumerate(zip(draft.members, documents, strict=True)):
        if member.cases and index:
            if added := added_text(document.body, member.cases):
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
