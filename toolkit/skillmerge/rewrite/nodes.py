"""Data as JSON, YAML, TOML and Python all have it, with the place of each part in its text."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(eq=False)
class Node:
    """A string's span is its content, without quotes; `outer` has them."""

    kind: Literal["string", "list", "mapping", "other"]
    start: int
    end: int
    outer: tuple[int, int]
    children: list["Node"] = field(default_factory=list)  # a mapping's keys and values alternate
    is_block: bool = False  # a YAML collection without brackets
    is_fixed: bool = False  # it has an anchor that other parts may repeat
    is_tuple: bool = False  # a Python tuple, which needs its comma when one entry is left
    label: str = ""  # the variable or argument that holds it, where no key does

    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=False))
