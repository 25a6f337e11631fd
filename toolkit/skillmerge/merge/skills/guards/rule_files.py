"""The files that hold lists of path patterns: finding them, reading them and editing an item."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal

from skillmerge.clients.project import settings_files
from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.paths import ancestors
from skillmerge.registry import Registry
from skillmerge.registry.codeowners import read_codeowners
from skillmerge.registry.patterns import Pattern, Rule, RuleList, escape, floats, line_end, lines_of
from skillmerge.registry.tree import Tree, read_rules

BOM = "\ufeff"
_LEFT_BEHIND = "# From {}, for files that other clones still have there"


def _never(effect: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What a list's rules mean. Each test is given a rule's effect."""

    code: str = "path-rule"  # of the blocker, when a rule cannot be carried over
    logic: Literal["owners", "ignore", "plain"] = "plain"
    whole: str = "/**"  # after a folder, for all that is in it
    may_widen: Callable[[Any], bool] = _never  # no harm is done if it covers more than it did
    may_narrow: Callable[[Any], bool] = _never
    protects: Callable[[Any], bool] = _never  # other clones' untracked files still need it
    withholds: Callable[[Any], bool] = _never  # so it cannot hold for half of a skill
    names_files: bool = True  # false for commands, which a new SKILL.md has nothing to do with
    is_data: bool = False  # in YAML or JSON, where paths are neither escaped nor anchored
    can_disown: bool = True  # a pattern with no owner means that there is none


OWNERS = Kind(code="owners", logic="owners", whole="/")
GIT_IGNORE = Kind(code="ignored-file", logic="ignore", protects=bool, withholds=bool)
_WITHHOLDING = Kind(logic="ignore", protects=bool, withholds=bool)
_LINT_IGNORE = Kind(logic="ignore", may_narrow=bool, may_widen=lambda ignores: not ignores)
ATTRIBUTES = Kind(
    code="attributes",
    protects=lambda words: any(w.startswith("filter=") and w != "filter=lfs" for w in words),
    withholds=lambda words: "export-ignore" in words,
)
# The effect is true where CI runs, or where something is denied.
_CI = Kind(may_widen=bool, may_narrow=lambda runs: not runs, is_data=True)
_PERMISSION = replace(_CI, protects=bool)
_COMMAND = replace(_PERMISSION, whole="/*", names_files=False)

_IGNORE_FILE = re.compile(r"\.(?:[\w-]+ignore|aiexclude)")
_KEEPS_OUT = re.compile(r"npm|docker|vscode|vercel|gcloud|helm|cursor|gemini|claude|codeium|\.ai")
_IGNORE_LINE = re.compile(r"(?!#)(!?)((?:\\.|[^\\])*?(?:\\.|[^\\ ]))( *)")
_ATTRIBUTE_LINE = re.compile(r'(\s*"?)(?![#!]|\[attr\])((?<=")[^"]+|[^\s"]\S*)(.*)')

_CI_FILE = re.compile(
    r"(?:^\.github/workflows/[^/]+|^\.gitlab/.+|\.gitlab-ci|azure-pipelines.*|bitbucket-pipelines)"
    r"\.ya?ml$"
)
_CI_KEYS = {"paths", "paths-ignore", "changes", "includePaths", "excludePaths"}
_ACTION_KEYS = {"filters", "files", "files_ignore"}  # of actions that filter by changed files
_SKIPPING_KEYS = {"paths-ignore", "exclude", "excludePaths", "files_ignore"}
_HAS_FILTER = re.compile(rf"""(?:{"|".join(_CI_KEYS | _ACTION_KEYS)})["']?:""")
_CI_ITEM = re.compile(r"""(["']?!?(?:\./)?)([^\s"'#][^"'#]*?)(["']?(?:\s+#.*)?\s*)""")
_LIST_MARK = re.compile(r"\s*(?:-\s+(?:[\w|]+:\s+)?)?")

_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|//.*|/\*(?s:.*?)\*/|[{}\[\],]')
_JSON_VERDICT = re.compile(r'\s*:\s*"(allow|ask|deny)"')
_JSON_COLON = re.compile(r"\s*:")
_DENYING_KEYS = {"deny", "ask", "exclude", "excludeTools"}
_ALLOWING_KEYS = {"allow", "allowed", "core", "coreTools"}
_FILE_RULE = re.compile(r'"(?:Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((.+)\)"')
_PATH_WORD = re.compile(r"""(?:[^\s"'()=:\\]|\\(?="))*[/*][^\s"'()=:\\]*""")
_PROJECT_FOLDER = r"""\$\{?\w+\}?/|\./"""
_MOST_ALTERNATIVES = 256


@dataclass(frozen=True)
class Found:
    """One list. Git's and other nested files are read as one, the nearest file last."""

    kind: Kind
    rules: RuleList


class RuleFiles:
    def __init__(self, registry: Registry, tree: Tree) -> None:
        self._registry = registry
        self._tree = tree
        self._texts: dict[str, str] = {}
        self._nested: dict[tuple[str, ...], Found] = {}

    def over(self, paths: Iterable[str]) -> Iterator[Found]:
        """Every list that may speak of `paths`."""
        yield from self._single
        by_name = defaultdict(list)
        for folder in sorted({up for path in paths for up in ancestors(path)}, key=len):
            for name in self._nested_names:
                if self._exists(file := posixpath.join(folder, name)):
                    by_name[name].append(file)
        for name in self._nested_names:
            if (key := (name, *by_name[name])) not in self._nested:
                self._nested[key] = self._read_nested(name, by_name[name])
            yield self._nested[key]

    def text(self, file: str) -> str:
        """Without its BOM. Bytes that are not UTF-8 come back as they were."""
        if file not in self._texts:
            try:
                outside = os.path.isabs(file)
                data = read_rules(file) if outside else self._tree.read(file, MAX_SETTINGS_BYTES)
            except SkillmergeError:
                data = b""  # so it is to whatever else reads it
            self._texts[file] = data.decode(errors="surrogateescape").removeprefix(BOM)
        return self._texts[file]

    def _exists(self, file: str) -> bool:
        is_gits = file.endswith((".gitignore", ".gitattributes"))  # read even when ignored
        return file in self._tree.files or (is_gits and bool(self._tree.mode(file)))

    @cached_property
    def _nested_names(self) -> list[str]:
        names = (posixpath.basename(p) for p in self._tree.paths if p.endswith(("ignore", "lude")))
        return sorted({".gitignore", ".gitattributes", *filter(_IGNORE_FILE.fullmatch, names)})

    def _read_nested(self, name: str, files: list[str]) -> Found:
        own = list(map(str, self._tree.own_rule_files.get(name, ())))
        if name == ".gitattributes":  # unlike its ignore rules, a clone's attributes win
            kind, files = ATTRIBUTES, [*own[:1], *files, *own[1:]]
        else:
            other = _WITHHOLDING if _KEEPS_OUT.search(name) else _LINT_IGNORE
            kind, files = GIT_IGNORE if name == ".gitignore" else other, [*own, *files]
        return Found(kind, RuleList([r for f in files for r in line_rules(kind, f, self.text(f))]))

    @cached_property
    def _single(self) -> list[Found]:
        found = []
        for owners in read_codeowners(self._tree, self._registry.prefix).files:
            for section in owners.sections.values():
                kind = replace(OWNERS, can_disown=not section.has_defaults)
                found.append(Found(kind, RuleList(section.owning)))
                found.append(Found(replace(OWNERS, logic="plain"), RuleList(section.excluding)))
        lists = _Lists()
        for path in self._tree.paths:
            if (
                path.endswith("ml")
                and _CI_FILE.search(path)
                and _HAS_FILTER.search(self.text(path))
            ):
                _read_ci(path, self.text(path), lists)
        for path in settings_files(self._registry):
            if path.endswith((".json", ".jsonc")):
                _read_permissions(path, self.text(path), str(self._tree.root), lists)
        return found + [Found(key[0], RuleList(rules)) for key, rules in lists.rules.items()]


def line_rules(kind: Kind, file: str, text: str) -> Iterator[Rule]:
    """The rules of an ignore file or an attributes file."""
    base, newline = "" if os.path.isabs(file) else posixpath.dirname(file), line_end(text)
    for start, line in lines_of(text):
        if found := (_ATTRIBUTE_LINE if kind is ATTRIBUTES else _IGNORE_LINE).fullmatch(line):
            before, written, after = found.groups()
            anywhere = floats(written) and not file.endswith(".dockerignore")
            yield Rule(
                file=file,
                start=start,
                before=before,
                written=written,
                after=after,
                separator=newline,
                base=base,
                pattern=Pattern.parse(written, base, floats=anywhere, recursive=False),
                effect=tuple(after.lstrip('"').split()) if kind is ATTRIBUTES else not before,
            )


@dataclass
class _Lists:
    rules: dict[tuple[Kind, Hashable], list[Rule]] = field(default_factory=dict)

    def add(self, kind: Kind, name: Hashable, rule: Rule) -> None:
        self.rules.setdefault((kind, name), []).append(rule)


def _read_ci(file: str, text: str, lists: _Lists) -> None:
    recursive = "azure-pipelines" in file
    for name, keys, start, end, separator in _ci_items(text):
        mark = _LIST_MARK.match(text, start, end)
        if not (mark and (item := _CI_ITEM.fullmatch(text, mark.end(), end))):
            continue
        for alternative in _alternatives(item[2]):
            glob = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", alternative)  # `**.md`
            deep = recursive or bool(re.search(r"[^/]\*\*$", glob))
            rule = Rule(
                file=file,
                start=start,
                before=mark[0] + item[1],
                written=item[2],
                after=item[3],
                separator=separator,
                base="",
                pattern=Pattern.parse(glob, "", floats=False, recursive=deep),
                effect=("!" in item[1]) == bool(_SKIPPING_KEYS.intersection(keys)),
            )
            lists.add(_CI, (file, name), rule)


def _ci_items(text: str) -> Iterator[tuple[Hashable, Sequence[str], int, int, str]]:
    """Each item of a path filter: its list, the keys above it, its span and its separator."""
    newline = line_end(text)
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|[\r\n\x85\u2028\u2029]", text))]
    for holder, keys, scalar in _filter_scalars(text):
        marks = (scalar.start_mark, scalar.end_mark)
        start, end = (
            min(starts[min(m.line, len(starts) - 1)] + m.column, len(text)) for m in marks
        )
        if scalar.style == "|":
            name = start
            for offset, line in list(lines_of(text[start:end]))[1:]:
                if line.rstrip().endswith(":"):
                    name = start + offset
                else:
                    can_repeat = line.lstrip().startswith("-") or ": " not in line
                    span = start + offset, start + offset + len(line)
                    yield name, keys, *span, newline * can_repeat
            continue
        line_start = starts[scalar.start_mark.line]
        if holder.is_list and holder.is_flow:
            yield holder, keys, start, end, _comma(text, start)
        elif holder.is_list and text[line_start:start].strip() == "-":
            rest = re.compile(r"[^\r\n]*").match(text, end)
            yield holder, keys, line_start, rest.end() if rest else end, newline
        else:
            yield start, keys, start, end, ""


@dataclass(eq=False)
class _Holder:
    """A YAML list or mapping that is being read."""

    is_list: bool = True
    is_flow: bool = False
    anchor: str | None = None
    key: str | None = None  # whose value comes next


def _filter_scalars(text: str) -> list[tuple[_Holder, Sequence[str], Any]]:
    """Read as events, which are quick and expand no alias."""
    import yaml

    found: dict[Any, tuple[_Holder, Sequence[str], Any]] = {}
    anchored: dict[str | None, list[tuple[_Holder, Any]]] = defaultdict(list)
    stack = [_Holder()]
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            holder = stack[-1]
            if isinstance(event, yaml.CollectionStartEvent):
                is_list = isinstance(event, yaml.SequenceStartEvent)
                stack.append(_Holder(is_list, bool(event.flow_style), event.anchor))
            elif isinstance(event, yaml.CollectionEndEvent):
                stack.pop()
                stack[-1].key = None
            elif isinstance(event, yaml.NodeEvent) and not holder.is_list and holder.key is None:
                holder.key = getattr(event, "value", "")
            elif isinstance(event, yaml.NodeEvent):
                is_alias = isinstance(event, yaml.AliasEvent)
                scalars = anchored[event.anchor] if is_alias else [(holder, event)]
                keys = [outer.key for outer in stack if outer.key]
                is_input = keys[-2:-1] == ["with"] and keys[-1] in _ACTION_KEYS
                if is_input or _is_filter(keys):
                    found |= {scalar: (its, keys, scalar) for its, scalar in scalars}
                if holder.anchor and not is_alias:
                    anchored[holder.anchor] += scalars
                holder.key = None
    except (yaml.YAMLError, UnicodeError):
        return []  # CI cannot read it either
    return list(found.values())


def _is_filter(keys: Sequence[str]) -> bool:
    return bool(_CI_KEYS.intersection(keys[-2:])) and keys[-1] in {*_CI_KEYS, "include", "exclude"}


def _alternatives(written: str) -> list[str]:
    """`a/{b,c}` is `a/b` and `a/c`."""
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", written)
    choices = [piece.split(",") if n % 2 else [piece] for n, piece in enumerate(pieces)]
    every = zip(range(_MOST_ALTERNATIVES), product(*choices), strict=False)
    return ["".join(choice) for _, choice in every]


def _read_permissions(file: str, text: str, root: str, lists: _Lists) -> None:
    folder = posixpath.dirname(file)
    base = re.sub(r"(?:^|/)\.[^/]+(?:/copilot)?$", "", folder)
    here = posixpath.join(root, base, "")
    home = here.replace(os.path.expanduser("~"), "~", 1)
    lead = re.compile(rf"/?{re.escape(here)}|{re.escape(home)}|{_PROJECT_FOLDER}|\*+/?|")
    for keys, start, item, denies in _permission_items(text):
        if "skill" in keys or item.startswith(('"Skill(', '"mcp__')):
            continue  # rules on names are another guard's
        on_files = _FILE_RULE.fullmatch(item)
        spans = [on_files.span(1)] if on_files else [w.span() for w in _PATH_WORD.finditer(item)]
        spans = [(a, b) for a, b in spans if item[a:b].strip("*")]
        for begin, end in spans:
            found = lead.match(item, begin, end)
            taken = found[0] if found and not (on_files and "*" in found[0]) else ""
            written = item[begin + len(taken) : end]
            if on_files:
                glob, anywhere = written, floats(written) and not taken
            else:  # in a command, and for opencode, a star crosses slashes
                anywhere = "*" in taken
                glob = "*" * taken.endswith("*") + re.sub(r"(?<=/)\*(?=/)", "*/**", written)
            rule = Rule(
                file=file,
                start=start,
                before=item[: begin + len(taken)],
                written=written,
                after=item[end:],
                separator=_comma(text, start) if len(spans) == 1 else "",
                base=base,
                pattern=Pattern.parse(glob, base, floats=anywhere, recursive=True),
                effect=denies,
            )
            is_command = not on_files and not {"read", "edit"}.intersection(keys)
            kind = (
                _COMMAND if is_command else replace(_PERMISSION, whole="/**" if on_files else "/*")
            )
            lists.add(kind, (file, keys, item[:begin], rule.after), rule)


def _permission_items(text: str) -> Iterator[tuple[tuple[str, ...], int, str, bool]]:
    """Each rule in JSON settings: the keys above it, its start, its text, whether it withholds."""
    keys: list[str] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in "{[":
            keys.append("")
        elif token[0] in "}]":
            keys = keys[:-1]
        elif token[0][0] == '"' and keys:
            above = tuple(filter(None, keys[:-1]))
            if "permission" in above and (verdict := _JSON_VERDICT.match(text, token.end())):
                yield above, token.start(), token[0] + verdict[0], verdict[1] != "allow"
            elif _JSON_COLON.match(text, token.end()):
                keys[-1] = token[0][1:-1]
            elif above and not keys[-1] and above[-1] in _DENYING_KEYS | _ALLOWING_KEYS:
                yield above, token.start(), token[0], above[-1] in _DENYING_KEYS


def _comma(text: str, start: int) -> str:
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    return ", " if indent.strip() else f",{line_end(text)}{indent}"


def with_items(text: str, items: Mapping[Rule, Sequence[str]]) -> str:
    """`text` with each of these rules replaced by its items, which may be none."""
    for rule in sorted(items, key=lambda rule: -rule.start):
        head, tail = text[: rule.start], text[rule.start + len(rule.text) :]
        if not items[rule]:
            gap = r"\s*,\s*" if "," in rule.separator else r"\r?\n"
            if following := re.match(gap, tail):
                tail = tail[following.end() :]
            else:
                head = re.sub(rf"(?:{gap})\Z", "", head)
        text = head + rule.separator.join(items[rule]) + tail
    return text


def with_left_rules(kind: Kind, top: str, file: str, text: str) -> str:
    """`top`, the file at the repo's root, with what `file` protects in its own folder."""
    everywhere = {rule.text for rule in line_rules(kind, "", top) if floats(rule.written)}
    lines = [
        f"{rule.before}/{escape(rule.base)}/{'**/' * floats(rule.written)}"
        f"{rule.written.lstrip('/')}{rule.after}"
        for rule in line_rules(kind, file, text)
        if kind.protects(rule.effect) and rule.text not in everywhere
    ]
    opening = [top] if top else []
    return line_end(top).join([*opening, _LEFT_BEHIND.format(file), *lines, ""]) if lines else top


def without_left_rules(top: str, file: str) -> str:
    heading, folder = _LEFT_BEHIND.format(file), escape(posixpath.dirname(file))
    block = rf'{re.escape(heading)}\r?\n(?:"?/{re.escape(folder)}/.*\n)*'
    return re.sub(rf"\r?\n{block}|\A{block}(?:\r?\n)?", "", top)
