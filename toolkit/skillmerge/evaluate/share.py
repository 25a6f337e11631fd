"""Shares, changes in them, and their 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

_Z = 1.96


@dataclass(frozen=True, slots=True)
class Share:
    hits: float = 0  # a request tried on several surfaces counts in part on each
    total: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[float]) -> "Share":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, which holds for few requests and for shares near 0 or 1."""
        if not self.total:
            return None
        spread = _Z * sqrt(max(0, self.hits * (1 - self.hits / self.total)) + _Z**2 / 4)
        centre, scale = self.hits + _Z**2 / 2, self.total + _Z**2
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


@dataclass(frozen=True, slots=True)
class Change:
    """From one run to another over the same requests."""

    gained: int = 0
    lost: int = 0
    total: int = 0

    @classmethod
    def between(cls, before: Sequence[bool], after: Sequence[bool]) -> "Change":
        pairs = list(zip(before, after, strict=True))
        return cls(pairs.count((False, True)), pairs.count((True, False)), len(pairs))

    @property
    def value(self) -> float | None:
        return (self.gained - self.lost) / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Agresti and Min's for paired shares: half a request is added to each outcome."""
        if not self.total:
            return None
        size, net = self.total + 2, self.gained - self.lost
        spread = _Z * sqrt(self.gained + self.lost + 1 - net**2 / size)
        return max(-1.0, (net - spread) / size), min(1.0, (net + spread) / size)
