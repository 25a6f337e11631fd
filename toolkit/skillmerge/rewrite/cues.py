"""Whether the words around a name mark it as a skill."""

import re
from dataclasses import dataclass

from skillmerge.rewrite.markup import Markup, code_span
from skillmerge.rewrite.namesakes import is_its_plugin, names_a_program
from skillmerge.rewrite.renames import Rename
from skillmerge.rewrite.scan import Hit, is_one_word
from skillmerge.rewrite.source import Source

BARE = "a bare word"
_IN_CODE = "in code"
_SOMETHING_ELSE = "may name something other than the skill"

_PLUGIN = re.compile(r"(?<![\w:.-])([\w-]+):$")
_SIGIL = re.compile(r"(?<![\w.:/~})>\]$@\\-])[/$@]$")
_JOINED_BEFORE = re.compile(r"[/\\#=]$|\w[.@]$")
_JOINED_AFTER = re.compile(r"[/\\.:@][\w*{<]|[/(=]")
_LINKS_AWAY = re.compile(r"[`*]*(?: skill)?\]\(<?https?:")
_LABEL_END = re.compile(r"[`*]*(?: skill)?\](?!\()")
_WRAPPING = "`*\"'“”‘’["
_SKILL_AFTER = re.compile(r"""[`*"'”’]*(?:\]\([^)]*\))? (?i:(?:agent |sub-?)?skill)\b(?!-)""")
_SKILL_BEFORE = re.compile(r"(?i)\bskills?(?: named| called)?\**:?\** $")
_SKILLS_LABEL = re.compile(
    r"(?i)\bskills?(?: \w+)?\**:\**(?:[ ,]|and|or|`[^`]+`|\([\w-]+ case\))*$"
)
_SKILLS_AFTER = re.compile(r"`\**(?:,? (?:and |or )?\**`[^`]+`\**)* skills\b")
_INDEFINITE = re.compile(r"(?i)\b(?:an?|your|their|my|any|of|\w+ing) $")
_SENDS_TO = re.compile(
    r"(?i)\b(?:see(?: also:?)?|use|invoke|load|(?:defers?|delegates?|routes?|hands? off) to) $"
)
_RUNS = re.compile(r"(?i)\b(?:run|use|invoke|type|call|try|prompt\"?:) $")
_ROUTE = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|cd|ls|mkdir|at|under|(?i:url|path|route):?) $")
_OTHER_NOUN = re.compile(
    r"[`*]* (?:agent|plugin|package|library|module|CLI|tool|binary|branch|label|tag|workflow|job"
    r"|directory|folder|file|repo|repository|service|server|container|image|namespace|bucket|index"
    r"|cluster|channel|team|page|endpoint|route|extension|action|flag|option|field|key|mode|profile"
    r"|template|chart|model|environment|recipe|app|project|script|pipeline)s?\b"
)
_CLAUSE_END = re.compile(r"[.,;)]| instead\b| for\b| or\b|$")
_ITEM_START = re.compile(r"\s*(?:[-*+]|\d+\.) +")
_ITEM_END = re.compile(r"[`*]*(?:\s*$|:| [-–—(])")
_ABOUT_SKILLS = re.compile(r"(?i)\bskills?\b")


@dataclass(frozen=True)
class Setting:
    """What kind of prose a name stands in."""

    markup: Markup | None = None  # None outside Markdown
    is_description: bool = False


def plugin_before(before: str) -> str:
    found = _PLUGIN.search(before[-80:]) if before.endswith(":") else None
    return found[1] if found else ""


def doubt(source: Source, hit: Hit, rename: Rename, setting: Setting) -> str:
    """Why a name may mean something other than the skill; nothing if it is marked as one."""
    before, after = source.around(hit.start, hit.end)
    plugin = plugin_before(before)
    before = before.removesuffix(f"{plugin}:") if plugin else before
    sigil = before[-1] if _SIGIL.search(before[-2:]) else ""
    before = before.removesuffix(sigil)
    if _JOINED_BEFORE.search(before[-2:]) or _JOINED_AFTER.match(after):
        return "part of another path or name"
    if _LINKS_AWAY.match(after):
        return "the text of a link to somewhere else"
    if before.rstrip("`*").endswith("[") and _LABEL_END.match(after):
        return "may be the label of a link"
    if source.is_test:
        return "in a test"
    if plugin and not is_its_plugin(source.moves, plugin, rename):
        return _SOMETHING_ELSE
    marked_at = hit.start - len(sigil) - (len(plugin) + 1 if plugin else 0)
    span = code_span(source.text, marked_at, hit.end)
    is_command = bool(plugin or sigil == "/")
    if span and (span[0] or (span[1] and not (is_command or sigil))):
        return _IN_CODE
    if not _is_marked(source, hit, rename, setting, (before, after), plugin or sigil):
        return _SOMETHING_ELSE if span or sigil else BARE
    if setting.markup and setting.markup.in_fence(hit.start):
        is_typed = is_command and not before.strip(" >$")
        return "" if is_typed or _SKILL_AFTER.match(after) else _IN_CODE
    if setting.markup and re.match(r"#{1,6} ", before):
        return "in a heading, which links may point at"
    return ""


def _is_marked(
    source: Source, hit: Hit, rename: Rename, setting: Setting, around: tuple[str, str], mark: str
) -> bool:
    before, after = around
    lead = before.rstrip(_WRAPPING)
    opening, lead = before[len(lead) :], lead[-40:]
    is_styled = any(opening.endswith(c) and after.startswith(c) for c in ("`", "**"))
    is_common = is_one_word(hit.name)
    is_prose = bool(setting.markup or setting.is_description)
    if _SKILL_AFTER.match(after):
        return bool(opening or not is_common or not _INDEFINITE.search(lead))
    if _OTHER_NOUN.match(after):
        return False
    if mark not in ("", "/", "$", "@"):
        return True
    if mark:
        is_run = bool(_RUNS.search(lead) or after.lstrip("`*").startswith(" command"))
        if is_common:
            return is_run and mark != "@" and (is_prose or source.path.endswith("openai.yaml"))
        return is_run or (is_prose and not _ROUTE.search(lead))
    if is_styled and (
        _SKILLS_LABEL.search(before.removesuffix(opening)) or _SKILLS_AFTER.match(after)
    ):
        return True
    if (opening or not is_common) and _SKILL_BEFORE.search(lead) and is_prose:
        return True
    if setting.markup and _is_index_entry(source, setting.markup, hit, lead, after):
        return True
    if source.is_code or source.is_own(rename):
        return False
    is_sent_to = bool(_SENDS_TO.search(lead))
    if is_common or names_a_program(source.moves, rename, hit.name):
        is_seen = is_sent_to and lead.lower().endswith("see ")
        return is_seen and (
            is_styled or (setting.is_description and bool(_CLAUSE_END.match(after)))
        )
    return is_styled or is_sent_to


def _is_index_entry(source: Source, markup: Markup, hit: Hit, lead: str, after: str) -> bool:
    """Whether the name heads an item in a list of skills, or fills a cell in their column."""
    if _ITEM_START.fullmatch(lead) and _ITEM_END.match(after):
        return bool(_ABOUT_SKILLS.search(markup.heading_above(hit.start)))
    if not (lead.rstrip().endswith(("|", ",", "`")) and re.match(r"[`*]*\s*(?:[|,]|$)", after)):
        return False
    start = source.line_span(hit.start)[0]
    column = source.text.count("|", start, hit.start)
    header = markup.table_header(start).split("|")
    if column >= len(header) or len(header) < 2:
        return False
    is_name = header[column].strip(" *").lower() == "name"
    return bool(_ABOUT_SKILLS.search(markup.heading_above(start) if is_name else header[column]))
