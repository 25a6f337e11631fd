"""Parsing with LibCST, whose parser would overflow the stack, and end the process, on deep code."""

import ast
import re
import warnings
from functools import lru_cache

import libcst as cst

from skillmerge.errors import SkillmergeError

TOO_DEEP = "Python is nested too deeply"
_LONGEST_CHAIN = 2000  # operators or brackets in one line


@lru_cache(maxsize=64)
def parse(data: bytes) -> cst.Module:
    if _is_too_deep(data):
        raise SkillmergeError(TOO_DEEP, remedy="Simplify it.")
    try:
        return cst.parse_module(data)
    except cst.ParserSyntaxError as error:
        cause = f"Invalid Python near line {error.raw_line}"
        raise SkillmergeError(cause, remedy="Correct its syntax.") from error
    except (SyntaxError, ValueError, cst.CSTValidationError) as error:
        raise SkillmergeError(f"Invalid Python: {error}", remedy="Correct it.") from error


def _is_too_deep(data: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except (RecursionError, MemoryError):
        return True
    except (SyntaxError, ValueError) as error:  # perhaps only newer than this Python
        chains = (len(re.findall(rb"[-+*/|&.(\[{]", line)) for line in data.split(b"\n"))
        return "too many" in str(error) or max(chains) > _LONGEST_CHAIN
    return False
