"""An unquoted value is text. This finds those that were meant as something else."""

from __future__ import annotations

import json
import re
from collections.abc import Container

from purecore.grammar.codes import SyntaxCode
from purecore.grammar.lexing.input_values import PLAIN_NUMBER
from purecore.grammar.lexing.literals import QUOTED, shown
from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.lines import InputLine
from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.parser import parse_expression
from purecore.model.logic.functions import ENV, FIRST_FUNCTIONS
from purecore.model.source.diagnostics import Code, Diagnostic, Edit, Fix
from purecore.semantics.suite.codes import SuiteCode

_CONSTANTS = {
    **dict.fromkeys(("True", "TRUE"), "true"),
    **dict.fromkeys(("False", "FALSE"), "false"),
    **dict.fromkeys(("None", "NULL", "Null", "nil", "undefined"), "null"),
}
_VALUE = rf"{PLAIN_NUMBER}|{QUOTED}|true|false|null|\[.*\]|\{{.*\}}"
_CURLY = re.compile(r"[“”„‘‚«](.*)[“”‘’»\"']|[\"'](.*)[”’]|[“„](.*)")
_COMMENT = re.compile(rf"(?P<value>.*?)\s+(?://|/\*)(?P<rest>.*)|(?P<plain>{_VALUE})\s*(?:--\s|//|/\*)(?P<after>.*)")
_NEXT_INPUT = re.compile(r"\s*(?:[,;]|\sand\s)\s*(?=[^\W\d]\w*\s+=\s|[^\W\d]\w*=)")
_PUNCTUATED = re.compile(rf"({_VALUE})\s*[;,]|=\s*(.+)")
_OTHER_NUMBER = re.compile(r"-?\.[0-9]+|−[0-9.]+|-?[0-9]+(?:_[0-9]{3})+|-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_CALLS = frozenset({*FIRST_FUNCTIONS, ENV, "Decimal", "Date", "int", "str", "float", "now", "today", "uuid"})
_LONGEST_READ = 1000
_AS_TEXT = "If it is meant as text, put it in quotes."


def misreading(cell: InputLine, names: Container[str], *, is_typed_text: bool) -> Diagnostic | None:
    """`names` are those that the scenario knows. `is_typed_text` says that a declared type takes the text."""
    text, span = cell.written
    if cell.value != text or len(text) > _LONGEST_READ:
        return None

    def found(message: str, meant: str, code: Code = SuiteCode.MISREAD_VALUE) -> Diagnostic:
        fix = Fix(f"Change to `{meant.strip()}`" if meant.isprintable() else "Split the line", (Edit(span, meant),))
        return Diagnostic(code, message, span, help=_AS_TEXT, fix=fix)

    if text in _CONSTANTS:
        return found(f"`{text}` would be read as text. Did you mean `{_CONSTANTS[text]}`?", _CONSTANTS[text])
    if curly := _CURLY.fullmatch(text):
        inner = next(part for part in curly.groups() if part is not None)
        return found("Curly quotes would become part of the value.", json.dumps(inner, ensure_ascii=False))
    if comment := _COMMENT.fullmatch(text):
        value, remark = comment["value"] or comment["plain"], comment["rest"] or comment["after"] or ""
        quoted = value if re.fullmatch(_VALUE, value) else json.dumps(value, ensure_ascii=False)
        message = "A comment starts with `#`, so this one would become part of the value."
        return found(message, f"{quoted}  # {remark.removesuffix('*/').strip()}")
    # `a=1;b=2` and `CN=Ana, O=Shop` are values that people really pass.
    if len(parts := _NEXT_INPUT.split(text)) > 1 and "=" not in parts[0] and _are_inputs(parts):
        return found("Each input has a line of its own.", f"{span.source.line_ending}Input ".join(parts))
    if punctuated := _PUNCTUATED.fullmatch(text):
        if punctuated[1] or re.fullmatch(_VALUE, punctuated[2]) or text[1].isspace():
            mark = text[-1] if punctuated[1] else "="
            return found(f"The `{mark}` would make this text.", punctuated[1] or f" {punctuated[2]}")
    elif _OTHER_NUMBER.fullmatch(text) and not is_typed_text:
        meant = re.sub(r"^(-?)\.", r"\g<1>0.", re.sub("[,_]", "", text).replace("−", "-"))
        return found(f"`{text}` is read as text. As a number it is `{meant}`.", meant, SyntaxCode.MALFORMED_VALUE)
    return _worked_out(cell, names)


def _are_inputs(parts: list[str]) -> bool:
    return all(" = " in part for part in parts[1:]) or re.fullmatch(_VALUE, parts[0]) is not None


def _worked_out(cell: InputLine, names: Container[str]) -> Diagnostic | None:
    text, span = cell.written
    is_name = text in names and text != cell.name.text
    if not (is_name or re.search(r"[.(\[{`]|\s[-+*/%]\s|\w\*\w", text)) or not (node := parse_expression(cell.written)):
        return None
    parts = list(walk(node))
    read = [each.name.text for each in parts if isinstance(each, nodes.Name)]
    hint = f"Write it where it is used, as in `Run action({text})`. {_AS_TEXT}"
    message = f"An input holds a plain value, so {shown(text)} would be read as text."
    quoting = Fix("Put it in quotes", (Edit(span, json.dumps(text, ensure_ascii=False)),))
    if read and all(name in names and name != cell.name.text for name in read):
        code = SyntaxCode.MALFORMED_VALUE if is_name else SuiteCode.MISREAD_VALUE
        return Diagnostic(code, message, span, help=hint, fix=quoting)
    is_call = isinstance(node, nodes.Call) and node.function.text in _CALLS
    is_sum = isinstance(node, nodes.Binary) and re.search(r"\s[+*]\s|\*", text) and not read
    if is_call or is_sum:
        return Diagnostic(SyntaxCode.MALFORMED_VALUE, message, span, help=hint, fix=quoting)
    return None
