"""What the gate answers."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from skillmerge.check.rules import Rule
from skillmerge.model import Entry
from skillmerge.registry import Registry


@dataclass(frozen=True, order=True)
class Place:
    path: str  # relative to the registry
    line: int = 1
    name: str = ""  # of what is defined there

    @classmethod
    def of(cls, entry: Entry) -> "Place":
        return cls(entry.path, entry.line, entry.name)

    @classmethod
    def of_file(cls, registry: Registry, file: Path, line: int = 1) -> "Place":
        return cls(Path(os.path.relpath(file, registry.folder)).as_posix(), line)


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: Rule
    place: Place
    message: str
    remedy: str = ""
    subjects: tuple[str, ...]  # the ids or names that it is about
    related: tuple[Place, ...] = ()
    evidence: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()  # for a collision: all that one merge would take, by label
    doubtful: bool = False  # an apply may have left it so on purpose, so it fails nothing

    @property
    def fails(self) -> bool:
        return self.rule.fails and not self.doubtful

    @property
    def level(self) -> str:
        return "error" if self.fails else "notice"

    @property
    def advice(self) -> str:
        return f"{self.message} {self.remedy}".strip()

    @property
    def fingerprint(self) -> str:
        """The same from run to run, whatever the lines, scores and wording."""
        identity = json.dumps([self.rule, *sorted(self.subjects)])
        return hashlib.sha256(identity.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Findings:
    registry: Registry
    findings: tuple[Finding, ...]  # errors first
    accepted: int = 0  # colliding pairs that the baseline lists
    unchanged: int = 0  # other colliding pairs that are as they were at the base

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.fails)

    @property
    def notices(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.fails)

    @property
    def passed(self) -> bool:
        return not self.errors
