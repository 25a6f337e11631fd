"""Checks of a merge on disk. They use none of skillmerge, so they share none of its faults."""

import os
import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from pathspec import GitIgnoreSpec

PARSER = MarkdownIt("commonmark").enable("table")


@dataclass(frozen=True)
class Member:
    name: str
    folder: str
    file: str
    merged: str  # the merged skill's folder
    case: str  # its case's folder


def snapshot(root):
    """Each file's mode and content, and each folder's mode."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".skillmerge"]
        for name in folders + files:
            path = Path(folder, name)
            content = path.read_bytes() if name in files else None
            found[path.relative_to(root).as_posix()] = (path.lstat().st_mode, content)
    return found


def new_places(before, after, members):
    """For each file, the files that should now hold its content."""
    places = {path: [path] for path, (_, content) in before.items() if content is not None}
    for member in members:
        for path in places:
            if path.startswith(f"{member.folder}/"):
                places[path] = [member.case + path.removeprefix(member.folder)]
        guide = f"{member.case}/GUIDE.md"
        inline = [f"{member.case}/FRONTMATTER.md", f"{member.merged}/SKILL.md"]
        places[member.file] = [guide] if guide in after else inline
    return places


def words(data):
    return Counter(re.findall(rb"[a-z0-9]+", data.lower()))


def lost_text(before, after, places, members):
    """A member's file may lose only the words of members' names and paths."""
    spelled = " ".join(f"{member.name} {member.file}" for member in members)
    may_go = words(spelled.encode())
    folders = tuple(f"{member.folder}/" for member in members)
    for old, new in places.items():
        if any(path not in after for path in new):
            yield f"{old} is gone"
        elif before[old][0] != after[new[0]][0]:
            yield f"{old} changed mode"
        elif old.startswith(folders):
            text, kept = before[old][1], b"".join(after[path][1] for path in new)
            if lost := set(words(text) - words(kept)) - set(may_go):
                yield f"{old} lost {sorted(lost)[:5]}"
            if text.count(b"\n") > kept.count(b"\n"):
                yield f"{old} lost lines"


def count_broken_links(files, path):
    count = 0
    for block in PARSER.parse(files[path][1].decode("utf-8-sig", "replace")):
        for token in block.children or ():
            address = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if re.match(r"[\w+.-]+:|//|[#?]|$", address):
                continue
            target = posixpath.join(posixpath.dirname(path), unquote(urlsplit(address).path))
            target = posixpath.normpath(target).lstrip("/")
            count += target not in files and target not in (".", "")
    return count


def new_broken_links(before, after, places, members):
    names = [posixpath.basename(member.folder).encode() for member in members]
    allowed = Counter({f"{member.merged}/SKILL.md": 0 for member in members})
    for old, new in places.items():
        may_break = new != [old] or any(name in before[old][1] for name in names)
        if old.lower().endswith(".md") and may_break and new[-1] in after:
            allowed[new[-1]] += count_broken_links(before, old)
    for path, count in allowed.items():
        if count_broken_links(after, path) > count:
            yield f"{path} has a new broken link"


def owners_in(files):
    """GitHub's rule: the last line that matches decides."""
    places = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
    text = next((files[path][1].decode() for path in places if path in files), "")
    lines = filter(None, (line.partition("#")[0].split() for line in text.splitlines()))
    rules = [(GitIgnoreSpec.from_lines([line[0]], backend="simple"), line[1:]) for line in lines]
    return lambda path: next((set(o) for spec, o in rules[::-1] if spec.match_file(path)), set())


def changed_owners(before, after, places, members):
    old_owners, new_owners = owners_in(before), owners_in(after)
    for old, new in places.items():
        if old_owners(old) != new_owners(new[0]):
            yield f"{old} changed owners"
    for member in members:
        if not old_owners(member.file) <= new_owners(f"{member.merged}/SKILL.md"):
            yield f"the owners of {member.name} do not own the merged SKILL.md"


def merge_faults(before, after, members):
    places = new_places(before, after, members)
    checks = (lost_text, new_broken_links, changed_owners)
    return [fault for check in checks for fault in check(before, after, places, members)]


def split_faults(before, after, members):
    folders = tuple(f"{member.folder}/" for member in members)
    paths = sorted(path for path in before.keys() | after.keys() if path.startswith(folders))
    return [f"split does not restore {p}" for p in paths if before.get(p) != after.get(p)]


def run_cost(before, after, member):
    """What a run reads, the merged body and its guides, over the old SKILL.md, in characters."""
    merged = after[f"{member.merged}/SKILL.md"][1].decode()
    body = re.split(r"(?m)^---\s*$\n", merged, maxsplit=2)[2]
    attached = re.findall(r'(?m)^@"\$\{CLAUDE_SKILL_DIR\}/(.*)"', body)
    paths = [posixpath.normpath(f"{member.merged}/{path}") for path in attached]
    guides = [after.get(path, (0, b""))[1] for path in paths or [f"{member.case}/GUIDE.md"]]
    return len(body + b"".join(guides).decode()) / len(before[member.file][1].decode())
