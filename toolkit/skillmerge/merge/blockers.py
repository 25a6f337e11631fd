"""Why a merge is refused, and what lifts each refusal."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Self


class Lift(Enum):
    ALLOW = auto()  # a person may accept the harm
    SIMULATION = auto()  # only `tokens` and `eval` may look past it
    NOTHING = auto()  # there is nothing to write, so not even a simulation can go on


class BlockerCode(StrEnum):
    lift: Lift

    def __new__(cls, code: str, lift: Lift = Lift.SIMULATION) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.lift = code, lift
        return member

    # Frontmatter and bodies
    BEHAVIOUR = "behaviour"
    UNKNOWN_KEY = "unknown-key", Lift.ALLOW
    SHELL_INJECTION = "shell-injection"
    PLACEHOLDER = "placeholder", Lift.ALLOW
    RUN_TOKENS = "run-tokens", Lift.ALLOW

    # Who gets the skill, and where it comes from
    PLUGINS = "plugins", Lift.ALLOW
    OWN_PLUGIN = "own-plugin"
    SURFACE = "surface", Lift.ALLOW
    CLIENT_FOLDER = "client-folder", Lift.ALLOW
    MIRROR = "mirror", Lift.ALLOW
    PERMISSION_RULE = "permission-rule", Lift.ALLOW
    SIGNED = "signed", Lift.ALLOW
    GENERATED = "generated", Lift.ALLOW

    # Code and links that depend on a member
    READS_SKILL_FILE = "reads-skill-file", Lift.ALLOW
    NAMED_IN_CODE = "named-in-code", Lift.ALLOW
    IN_PLACE = "in-place"
    BROKEN_LINK = "broken-link"
    UNPARSABLE = "unparsable"

    # What a path stood for
    OWNERS = "owners"
    IGNORED_FILE = "ignored-file"
    ATTRIBUTES = "attributes"
    PATH_RULE = "path-rule", Lift.ALLOW
    SYMLINK = "symlink", Lift.ALLOW
    FILE_MODE = "file-mode", Lift.ALLOW
    PRIVATE_FILE = "private-file"

    # The state of the repo
    NAME_TAKEN = "name-taken", Lift.NOTHING
    FILE_CLASH = "file-clash", Lift.NOTHING
    PARENT = "parent"
    EXTERNAL = "external", Lift.NOTHING
    UNREADABLE = "unreadable", Lift.NOTHING
    LAYOUT = "layout", Lift.NOTHING
    MISSING_GUIDE = "missing-guide", Lift.NOTHING
    CONFLICT = "conflict"
    SPARSE_CHECKOUT = "sparse-checkout"
    STALE_PLAN = "stale-plan"
    VERIFICATION = "verification"

    # Tools
    SERVER = "server", Lift.NOTHING
    LIVE = "live"
    NAME = "name", Lift.NOTHING
    AUTH = "auth"
    DECORATOR = "decorator"
    SIGNATURE = "signature"
    SCOPE = "scope"
    SCHEMA = "schema"
    PARAMETER_TYPE = "parameter-type"
    RETURN_TYPE = "return-type"
    CASE_PARAMETER = "case-parameter"
    EDITED = "edited"


LIFTABLE = tuple(code for code in BlockerCode if code.lift is Lift.ALLOW)


@dataclass(frozen=True)
class Blocker:
    code: BlockerCode
    cause: str
    remedy: str

    @property
    def liftable(self) -> bool:
        return self.code.lift is Lift.ALLOW

    def is_lifted_by(self, allow: Collection[str]) -> bool:
        return self.liftable and self.code in allow

    @property
    def advice(self) -> str:
        return self.remedy + (f" Or accept it with --allow {self.code}." if self.liftable else "")
