"""A server's own rules for one tool, such as `mcp.disable(names={"wipe"})` or an allow list."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from skillmerge.merge.proposal import Blocker
from skillmerge.registry.tools.python.modules import Module, code_of
from skillmerge.registry.tools.python.source import PythonTool

# A name as a whole string, or used as the object that version 2 of FastMCP puts in its place.
_SINGLED_OUT = re.compile(r"""(?<=["'])[\w.-]+(?=["'])|\b\w+(?=\.(?:disable|enable|fn)\b)""")


def own_rule_blockers(tool: PythonTool) -> Iterator[Blocker]:
    registration = tool.registration
    module = registration.module
    home = module.others.get(tool.server.rpartition(":")[0], module)  # where the server is made
    for where in dict.fromkeys((module, home)):
        count = _counts(where)[tool.name]
        if count and where is module:
            own = map(code_of, {registration.statement, tool.function})
            count -= _SINGLED_OUT.findall("\n".join(own)).count(tool.name)
        if count > 0:
            cause = f"{where.path} singles out {tool.name} by name, perhaps to guard or disable it."
            yield Blocker("permission-rule", cause, "That would stop matching; see to it first.")


@lru_cache(maxsize=16)
def _counts(module: Module) -> Counter[str]:
    text = module.files.data(module.path).decode(module.tree.encoding)
    return Counter(_SINGLED_OUT.findall(text))
