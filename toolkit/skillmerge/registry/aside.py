"""Skills that no agent sees beside the live ones, and that therefore collide with none of them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SETTINGS_BYTES
from skillmerge.model import Aside, AsideKind, Skill
from skillmerge.paths import ancestors
from skillmerge.registry.catalogue import Registry

LOCK_FILE = "skills-lock.json"

_ARCHIVE = re.compile(r"(?:skills?[-_])?(?:archived?|archives|deprecated|retired|attic)")
_ARCHIVE_IF_HIDDEN = re.compile(r"old|legacy|disabled|trash|removed|backups?")
_FIXTURE = re.compile(r"(?:\w+[-_])?(?:fixtures?|testdata)")
_OWN_TEMPLATE = re.compile(r"(?:skill[-_])?template(?:[-_]skill)?")
# In a folder of skills, these may as well name a subject: `skills/tests/run-jest`.
_MAYBE_A_SUBJECT = {
    **dict.fromkeys(("test", "tests", "evals"), AsideKind.FIXTURE),
    **dict.fromkeys(("template", "templates", "example", "examples"), AsideKind.TEMPLATE),
}
_LANGUAGE = r"ar|bn|de|es|fa|fr|he|hi|id|ja|jp|ko|nl|pl|pt|ru|sv|th|tr|uk|vi|zh|cn"
_LOCALE = re.compile(rf"(?:{_LANGUAGE})(?:[-_](?:[a-z]{{2}}|han[st]))?|it[-_]it")
_LANGUAGE_SUFFIX = re.compile(r"(?i)[-_.](?:(?:zh|ja|ko)(?:[-_][a-z]{2})?|pt-br)$")
_DOCS_FOLDERS = frozenset(("doc", "docs", "i18n", "l10n", "locale", "locales", "translations"))
_OUTPUT_FOLDERS = frozenset(("dist", "build", "out", "generated", "providers", "adapters"))
_GENERATED = re.compile(r"(?i)<!--[^>]{0,200}\b(?:auto-?generated|generated (?:by|from))\b")
_MOSTLY = 0.8
_TELLING_DESCRIPTION = 40  # characters; shorter ones are shared by accident


def aside_by_place(registry: Registry, folders: Collection[str]) -> dict[str, Aside]:
    """Those of the skills' `folders` that their paths set aside, so that they need not be read."""
    is_generated = registry.matcher(registry.settings.generated)
    known, home = set(folders), registry.folder.name
    kinds = {place: _kind_of_place(place, known, home) for place in set(map(_place, folders))}
    aside = {
        folder: Aside(folder, kind)
        for folder in folders
        if (kind := AsideKind.TEMPLATE if _is_template(folder) else kinds[_place(folder)])
    }
    if len(aside) == len(known):
        aside = {}  # nothing else is here, so these are the catalogue
    aside |= {a.id: a for a in _translations(known - aside.keys())}
    aside |= {f: Aside(f, AsideKind.COPY) for f in folders if _is_adapter(registry, f)}
    aside |= {f: Aside(f, AsideKind.INSTALLED) for f in _installed(registry, folders)}
    aside |= {f: Aside(f, AsideKind.GENERATED) for f in folders if is_generated(f)}
    is_live = registry.matcher(registry.settings.live)
    return {folder: found for folder, found in aside.items() if not is_live(folder)}


def altered_copies(registry: Registry, skills: Sequence[Skill]) -> list[Aside]:
    """The copies that are not byte for byte their source. Those that are, are its mirrors."""
    is_mirror = registry.matcher(registry.settings.mirrors)
    is_live = registry.matcher(registry.settings.live)
    held = Counter(_place(id) for s in skills for id in (s.id, *s.mirrors))
    if len(held) < 2:
        return []
    derived = {s.id for s in skills if is_mirror(s.id) or _is_derived(_place(s.id))}
    ranked = sorted(skills, key=lambda s: (s.id in derived, is_mirror(s.id), -held[_place(s.id)]))
    twins = [(skill, source) for skill, source in _twins(ranked) if not is_live(skill.id)]
    alike = {skill.id for skill, source in twins if _is_nearly(source, skill)}
    copied = Counter(map(_place, [*alike, *(m for s in skills for m in s.mirrors)]))

    def is_copy(skill: Skill) -> bool:
        in_a_copied_folder = copied[_place(skill.id)] >= max(3, _MOSTLY * held[_place(skill.id)])
        return (
            skill.id in derived or _is_marked(skill) or (skill.id in alike and in_a_copied_folder)
        )

    return [
        Aside(skill.id, AsideKind.GENERATED, source.id)
        if _is_marked(skill)
        else Aside(skill.id, AsideKind.COPY, source.id, _has_drifted(source, skill))
        for skill, source in twins
        if is_copy(skill)
    ]


def _kind_of_place(place: str, skill_folders: Collection[str], home: str) -> AsideKind | None:
    above = place.lower().split("/")
    for depth, segment in enumerate(above):
        word = segment.strip("._")
        hidden = word != segment
        if _ARCHIVE.fullmatch(word) or (hidden and _ARCHIVE_IF_HIDDEN.fullmatch(word)):
            return AsideKind.ARCHIVE
        if _FIXTURE.fullmatch(word):
            return AsideKind.FIXTURE
        if word in _MAYBE_A_SUBJECT:
            parent = "/".join(place.split("/")[:depth])
            in_a_skill = any(path in skill_folders for path in ancestors(parent))
            if hidden or in_a_skill or "skills" not in (home.lower(), *above[:depth]):
                return _MAYBE_A_SUBJECT[word]
    return None


def _is_template(folder: str) -> bool:
    return bool(_OWN_TEMPLATE.fullmatch(_name(folder).lower().strip("._")))


def _translations(folders: Collection[str]) -> Iterator[Aside]:
    """Skills in a language's folder, if they have namesakes outside or lie among the docs."""
    by_locale: dict[str, list[str]] = defaultdict(list)
    locales = {place: _locale_folder(place) for place in set(map(_place, folders))}
    for folder in sorted(folders, key=lambda folder: (_is_derived(_place(folder)), folder)):
        by_locale[locales[_place(folder)]].append(folder)
    plain = by_locale.pop("", [])
    sources = {_name(folder): folder for folder in reversed(plain)}
    for locale, held in by_locale.items():
        twins = [sources.get(_name(folder), "") for folder in held]
        if any(twins) or (plain and not _DOCS_FOLDERS.isdisjoint(locale.lower().split("/"))):
            yield from (
                Aside(f, AsideKind.TRANSLATION, t) for f, t in zip(held, twins, strict=True)
            )
    for folder in plain:
        if (source := _LANGUAGE_SUFFIX.sub("", folder)) != folder and source in folders:
            yield Aside(folder, AsideKind.TRANSLATION, source)


def _locale_folder(place: str) -> str:
    return next((path for path in ancestors(place) if _LOCALE.fullmatch(_name(path).lower())), "")


def _is_adapter(registry: Registry, folder: str) -> bool:
    """Whether its SKILL.md only links a command or a subagent into another client's folder."""
    if (
        not _is_derived(_place(folder))
        or not (file := registry.folder / folder / "SKILL.md").is_symlink()
    ):
        return False
    return file.exists() and file.resolve().name.lower() != "skill.md"


def _installed(registry: Registry, folders: Collection[str]) -> Iterator[str]:
    """An installer writes what a lock file lists into the clients' folders beside it."""
    locked: dict[str, Collection[str]] = {}
    for folder in folders:
        if "." not in f"{registry.prefix}{_place(folder)}":
            continue
        *above, name = registry.tree_path(folder).split("/")
        if len(above) >= 2 and above[-2].startswith("."):
            lock = "/".join([*above[:-2], LOCK_FILE])
            if lock not in locked:
                locked[lock] = _locked_names(registry, lock)
            if name in locked[lock]:
                yield folder


def _locked_names(registry: Registry, lock: str) -> Collection[str]:
    if lock not in registry.tree.files:
        return ()
    try:
        skills = json.loads(registry.tree.read(lock, MAX_SETTINGS_BYTES))["skills"]
        return {name for name, entry in skills.items() if entry.get("sourceType") != "local"}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SkillmergeError(
            "The lock file cannot be read, so installed skills cannot be told from your own",
            path=lock,
            remedy="Restore it from version control, or install the skills again.",
        ) from error


def _twins(ranked: Sequence[Skill]) -> Iterator[tuple[Skill, Skill]]:
    """Each skill with the first in another folder that has its name or its very description."""
    shared = Counter((_place(skill.id), skill.description) for skill in ranked)
    first: dict[str, Skill] = {}
    for skill in ranked:
        keys = [skill.name, _name(skill.id)]
        is_own = shared[_place(skill.id), skill.description] == 1  # and so no placeholder
        if is_own and len(skill.description) >= _TELLING_DESCRIPTION:
            keys.append(skill.description)
        earlier = (first[k] for k in keys if k in first and _place(first[k].id) != _place(skill.id))
        if source := next(earlier, None):
            yield skill, source
        else:  # a copy of a member stays a copy once that member is merged
            first |= {key: skill for key in (*keys, *skill.former_names) if key not in first}


def _place(folder: str) -> str:
    return folder.rpartition("/")[0]


def _name(folder: str) -> str:
    return folder.rpartition("/")[2]


@lru_cache(maxsize=1024)
def _is_derived(place: str) -> bool:
    """Whether builds and installers put skills there, and people mostly do not."""
    above = place.lower().split("/")
    outer = above[: above.index("skills")] if "skills" in above else above
    return any(part.startswith(".") or part in _OUTPUT_FOLDERS for part in outer)


def _is_marked(skill: Skill) -> bool:
    return bool(_GENERATED.search(skill.body, 0, 1000))


def _is_nearly(source: Skill, copy: Skill) -> bool:
    if copy.name in source.former_names:
        return True
    wanted, found = ({*map(str.strip, s.body.splitlines())} - {""} for s in (source, copy))
    return source.description == copy.description and len(wanted & found) >= _MOSTLY * len(wanted)


def _has_drifted(source: Skill, copy: Skill) -> bool:
    """Frontmatter and line ends may differ by client; what the agent is told may not."""
    return (source.description, source.body.split()) != (copy.description, copy.body.split())
