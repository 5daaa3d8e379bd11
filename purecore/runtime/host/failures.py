"""An exception as a reply."""

from __future__ import annotations

import opcode
import re
import traceback
from itertools import dropwhile
from pathlib import Path
from types import TracebackType
from typing import Any

from purecore.runtime.host.values import plain
from purecore.runtime.observing import Rejected

Message = dict[str, Any]

_HERE = str(Path(__file__).parent)
# How Python, and what is written in C, turn down a call with too many, too few or misnamed arguments.
_UNBOUND = re.compile(
    r"\b(?:takes|requires|expected|missing)\b[\w\s-]*\barguments?\b|(?:unexpected|invalid) keyword argument"
    r"|multiple values for|given by name|positional-only arguments passed"
)


class Absent(Exception):
    """The target lacks what was asked for."""


def summary(error: BaseException) -> str:
    """Its type and message, and any notes. A syntax error's lines of source, which come first, are indented."""
    return "".join(dropwhile(lambda line: line.startswith(" "), traceback.format_exception_only(error))).strip()


def rejection(error: BaseException, *, is_type_error: bool = False) -> Message:
    if isinstance(error, Rejected):
        said = plain({"parameter": error.parameter, "code": error.code, "message": error.message})
    else:
        said = {"message": summary(error), "type_error": is_type_error}
    return {"rejected": said, **_raised(error)}


def crashed(error: BaseException) -> Message:
    return {"error": summary(error), **_raised(error)}


def _raised(error: BaseException) -> Message:
    return {"classes": [each.__name__ for each in type(error).__mro__[:-1]], "traceback": traceback_text(error)}


def traceback_text(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith((_HERE, "<frozen"))]
    place = f'  File "{error.filename}", line {error.lineno}\n' if isinstance(error, SyntaxError) else ""
    return ("".join(traceback.format_list(theirs[-8:])) + place).rstrip()


def own_traceback(error: BaseException) -> TracebackType | None:
    """From the first frame of the target's own code."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_code.co_filename.startswith(_HERE):
        entry = entry.tb_next
    return entry


def is_unbound(error: BaseException) -> bool:
    return _is_pythons_own(error) and _UNBOUND.search(str(error)) is not None


def mixes_numbers(error: BaseException) -> bool:
    return _is_pythons_own(error) and "'decimal.Decimal'" in str(error) and "'float'" in str(error)


def _is_pythons_own(error: BaseException) -> bool:
    """A `TypeError` that no `raise` statement made."""
    if type(error) is not TypeError or (entry := error.__traceback__) is None:
        return False
    while entry.tb_next is not None:
        entry = entry.tb_next
    return opcode.opname[entry.tb_frame.f_code.co_code[entry.tb_lasti]] != "RAISE_VARARGS"
