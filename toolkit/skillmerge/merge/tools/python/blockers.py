"""What would make a call through the merged function differ from the call that it replaces."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from skillmerge.merge.proposal import Blocker
from skillmerge.merge.tools.blockers import APART, differences, parameter_conflict
from skillmerge.merge.tools.python.function import DESCRIPTIVE, Function, python
from skillmerge.merge.tools.python.layout import meaning
from skillmerge.merge.tools.python.own_rules import own_rule_blockers
from skillmerge.merge.tools.python.signature import NONE, Shared, returned_code
from skillmerge.merge.tools.python.support import HELPER, OMITTED, has_helper
from skillmerge.merge.tools.wording import grouped
from skillmerge.registry.tools import former_tools
from skillmerge.registry.tools.python.modules import code_of
from skillmerge.registry.tools.python.parameters import Parameter
from skillmerge.registry.tools.python.source import PythonTool
from skillmerge.registry.tools.python.values import is_known
from skillmerge.text import one_line

_BY_HAND = "Merge these by hand."


def python_blockers(function: Function) -> Iterator[Blocker]:
    members = [python(member) for member in function.draft.members]
    tools = list(function.cases.values())
    if len({id(member.registration.block) for member in members}) > 1:
        places = ", ".join(f"{member.name} at {member.path}:{member.line}" for member in members)
        cause = f"They are not defined side by side, in one file and block: {places}."
        yield Blocker("scope", cause, "Move them together first.")
    for member in members:
        if member.name != function.draft.spec.name:
            yield from own_rule_blockers(member)
        if member.former_names:
            yield from _edited(function, member)
        elif fault := _fault(member, function):
            yield Blocker("signature", f"{member.name} {fault}.", _BY_HAND)
    yield from differences([(member.name, _settings(member)) for member in members], DESCRIPTIVE)
    wrappers = [(tool.name, _wrappers(tool)) for tool in tools]
    if len({own for _, own in wrappers}) > 1:
        yield Blocker("decorator", f"Their other decorators differ: {grouped(wrappers)}.", APART)
    for parameter in function.parameters:
        yield from _parameter_blockers(parameter)
    if not function.returns.agree:
        returned = grouped((tool.name, returned_code(tool) or "undeclared") for tool in tools)
        cause = f"No one return type keeps each result's shape: {returned}."
        yield Blocker("return-type", cause, APART)


def _settings(tool: PythonTool) -> dict[str, object]:
    readable = is_known(tool.options.get("annotations"))  # then they are compared hint by hint
    return {k: value for k, value in tool.options.items() if not (readable and k == "annotations")}


def _wrappers(tool: PythonTool) -> str:
    others = [d for d in tool.function.decorators if d is not tool.registration.decorator]
    return " ".join(f"@{meaning(code_of(d.decorator))}" for d in others) or "none"


def _fault(tool: PythonTool, function: Function) -> str:
    registration, node = tool.registration, tool.function
    module, declared, statement = registration.module, node.params, registration.statement
    if not registration.framework:
        return "is on a server whose library cannot be told from the source"
    if not (registration.function and registration.function.module is module):
        return "is defined in another file than the one that registers it"
    if registration.decorator and node.decorators[0] is not registration.decorator:
        return "has a decorator above its tool decorator, which would start to apply to its calls"
    if isinstance(statement, cst.SimpleStatementLine) and not (
        len(statement.body) == 1 and isinstance(statement.body[0], cst.Expr)
    ):
        return "is registered in a line that does more than that"
    if registration.reference != node.name.value or not is_known(tool.options.get("name")):
        return "is registered under a name that only running the code would tell"
    if "**" in tool.options:
        return "is registered with unpacked options"
    if declared.posonly_params or declared.star_kwarg or isinstance(declared.star_arg, cst.Param):
        return "takes positional-only or starred parameters"
    if any(parameter.name.value in ("self", "cls") for parameter in declared.params):
        return "is a method"
    if any(parameter.name == registration.reference for parameter in function.parameters):
        return "has the same name as a parameter, which would hide it"
    if (HELPER in module.names or OMITTED in module.names) and not has_helper(module):
        return f"is in a module that has a {HELPER} or {OMITTED} of its own"
    return ""


def _parameter_blockers(shared: Shared) -> Iterator[Blocker]:
    uses = [(shared.cases[case].name, use) for case, use in shared.uses.items()]
    if any(use.role == "injected" for _, use in uses):
        written = [(name, one_line(use.code)) for name, use in uses]
        if len(uses) < len(shared.cases) or len({code for _, code in written}) > 1:
            cause = (
                f"`{shared.name}` is injected, and not alike in all of them: {grouped(written)}."
            )
            yield Blocker("auth", cause, APART)
        elif "Resolve" in shared.first.code:
            cause = f"`{shared.name}` has a resolver, which would run before the case is known."
            yield Blocker("signature", cause, _BY_HAND)
        return
    by_alias = any(use.foreign for _, use in uses)
    types = [(name, _type_of(use, by_alias)) for name, use in uses]
    if len({spelled for _, spelled in types}) > 1:
        yield parameter_conflict(shared.name, types)
    elif not shared.uniform and "validate_default" in shared.first.checks:
        yield Blocker("signature", f"`{shared.name}` has its default validated.", _BY_HAND)


def _type_of(use: Parameter, by_alias: bool) -> str:
    """All that validation holds it to, since the old function will be called without any."""
    if use.role == "context":
        return "the context"
    if by_alias:
        return meaning(use.annotation)
    spelled = " | ".join(sorted(meaning(arm) for arm in use.arms if arm != NONE))
    spelled = re.sub(r"\b(List|Dict|Set|Tuple)\[", lambda old: old[0].lower(), spelled)
    checks = {k: code for k, code in use.checks.items() if k not in ("title", "examples")}
    extras = [*map(meaning, use.metadata), *(f"{k}={meaning(checks[k])}" for k in sorted(checks))]
    return f"{spelled} ({', '.join(extras)})" if extras else spelled


def _edited(function: Function, merged: PythonTool) -> Iterator[Blocker]:
    """A merged function is written anew, so it must hold nothing but what its cases give."""
    cases = former_tools(merged)
    if cases.keys() == merged.cases.keys():
        again = replace(function, draft=replace(function.draft, members=(merged,), cases=cases))
        if _structure(again.code) == _structure(code_of(merged.function)):
            return
    cause = f"{merged.name}, or a function that it calls, has been changed since the merge."
    yield Blocker("edited", cause, "Add the case by hand, so that the change is kept.")


def _structure(code: str) -> list[object]:
    try:
        node = ast.parse(code).body[0]
    except SyntaxError:
        return [code]
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    parts = [node.args, *node.body, *filter(None, [node.returns])]
    for call in (child for child in ast.walk(node.args) if isinstance(child, ast.Call)):
        call.keywords = [keyword for keyword in call.keywords if keyword.arg != "description"]
    return [len(node.decorator_list), *map(ast.dump, parts)]
