"""A live server's address, and how it may be shown. Keys are passed in commands and URLs alike."""

import re
from dataclasses import dataclass, field, fields
from itertools import takewhile

from skillmerge.registry.catalogue import Registry

_HIDDEN = "..."
_PLAIN_WORD = re.compile(r"[a-z@/._-]+|[^=@:]+\.(?:py|[cm]?[jt]s|sh|jar)['\"]?")
_OPTION = re.compile(r"-(?![my]$).*")  # what follows `python -m` and `npx -y` is the server's name
_PLAIN_SEGMENT = re.compile(r"[a-z._-]*|v\d+")


@dataclass(frozen=True, kw_only=True, eq=False)
class LiveRegistry(Registry):
    """Its `source`, which reports and errors show, is only a label."""

    address: str = field(repr=False)

    @classmethod
    def of(cls, registry: Registry) -> "LiveRegistry":
        if isinstance(registry, cls):
            return registry
        own = {part.name: getattr(registry, part.name) for part in fields(registry)}
        own["source"] = server_label(registry.source)
        return cls(**own, address=registry.source)


def server_label(address: str) -> str:
    """The program and its script, or the host and the plain start of the path. Dots end it."""
    if address.startswith("stdio:"):
        return _command_label(address)
    scheme, _, rest = address.partition("//")
    host, *path = re.split(r"[?#]", re.sub(r"^[^/]*@", "", rest))[0].split("/")
    label = "/".join([f"{scheme}//{host}", *takewhile(_PLAIN_SEGMENT.fullmatch, path)])
    return label if label == address else f"{label}/{_HIDDEN}"


def _command_label(address: str) -> str:
    words = address.removeprefix("stdio:").split()
    shown = words[:1] if words and "=" not in words[0] else []
    if shown:
        shown += takewhile(lambda w: _PLAIN_WORD.fullmatch(w) and not _OPTION.match(w), words[1:])
    return address if shown == words else f"stdio:{' '.join([*shown, _HIDDEN])}"
