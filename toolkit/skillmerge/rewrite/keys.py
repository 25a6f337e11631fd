"""What the keys above a value say about it. Keys are in lower case, with `_` between words."""

import posixpath
import re

from skillmerge.registry.packaging import is_manifest
from skillmerge.rewrite.scan import is_one_word
from skillmerge.rewrite.source import Source

Keys = tuple[str, ...]

_SKILLS = re.compile(
    r"(?:^|_)(?:sub)?skills?"
    r"(?:_(?:names?|ids?|slugs?|refs?|list|set|paths?|dirs?|folders?|files?|used|order|map"
    r"|(?:to|for|in|by|with)_\w+|\w+ed))?$"
)
_RELATION = re.compile(
    r"depends(_on)?|dependencies|requires|related(_to)?|see_also|uses|extends|preload|next|chain"
    r"|(pin_)?(core|deferred)|pinned|(in|ex)cludes?|expected|(pairs|works|conflicts)_with"
    r"|prerequisites|(en|dis)abled|allow(ed)?|deny|always|members|optional|required"
)
_IDENTITY = re.compile(r"name|id|slug|ref|(\w+_)?(dir|directory|folder|path)|source|location|file")
_WORKING_FOLDER = re.compile(r"cwd|work(ing)?_?dir(ectory)?|context")
_OTHER_THINGS = re.compile(
    r"(?:^|_)(tags?|keywords?|categor\w+|labels?|topics?|triggers?|plugins?|agents?|tools?"
    r"|packages?|services?|aliases|commands?|branches|needs|jobs)$"
)
_WITHHOLDS = re.compile(r"exclu|disab|deny|denied|block|ignor|skip|forbid")
CORE_TIERS = ("core", "pin_core")
_CATALOGUE_FILE = re.compile(r"(?i)skill|surface|tier")


def spelled(key: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key[:200])).lower().strip("_")


def guard(keys: Keys) -> str | None:
    """Why a value is for a person to change: "" when that needs no telling, None if it is not."""
    key = keys[-1] if keys else ""
    if key.startswith("merged_") and keys[-2:-1] == ("metadata",):
        return ""
    if key == "skill_overrides":
        return "a setting that would apply to every case"
    if key == "matcher" and "hooks" in keys:
        return "a hook's matcher, which would apply to every case"
    return None


def is_about_skills(keys: Keys) -> bool:
    """Whether the key names skills, or is the name or path of an entry under one that does."""
    if keys and _SKILLS.search(keys[-1]):
        return True
    return len(keys) > 1 and bool(_IDENTITY.fullmatch(keys[-1]) and _SKILLS.search(keys[-2]))


def holds_skill_paths(source: Source, keys: Keys, in_list: bool) -> bool:
    if keys and _WORKING_FOLDER.fullmatch(keys[-1]):
        return False
    in_manifest = is_manifest(source.path)
    is_one_folder = source.is_code and not in_list  # code goes on to join its files to it
    return not is_one_folder and (in_manifest or is_about_skills(keys) or (in_list and not keys))


def holds_skill_names(source: Source, keys: Keys, name: str, siblings: list[str]) -> bool:
    """`siblings` are all the strings of its list, if it is in one."""
    if is_about_skills(keys):
        return True
    key = keys[-1] if keys else ""
    if _OTHER_THINGS.search(key) or source.is_test:
        return False
    is_catalogue = bool(_CATALOGUE_FILE.search(posixpath.basename(source.path)))
    is_under_skills = any(_SKILLS.search(key) or key in ("surfaces", "tiers") for key in keys)
    if siblings and (is_under_skills or (is_catalogue and not keys)) and not is_one_word(name):
        return True
    if _RELATION.fullmatch(key):
        is_eval = key == "expected" and ("eval" in source.path or source.path.endswith("l"))
        in_frontmatter = source.path.lower().endswith(".md")
        if (
            is_catalogue
            or is_under_skills
            or ((is_eval or in_frontmatter) and not is_one_word(name))
        ):
            return True
    if key.endswith("depends_on"):
        return False  # Compose's services
    known = [sibling for sibling in siblings[:50] if source.moves.is_skill_name(sibling)]
    is_telling = len(known) > 2 or not all(map(is_one_word, known))
    return len(known) > 1 and is_telling and len(known) * 4 >= len(siblings[:50]) * 3


def withholds(keys: Keys) -> bool:
    """Whether a list takes skills away, so that a new name in it takes every case away."""
    return bool(keys and _WITHHOLDS.search(keys[-1]))
