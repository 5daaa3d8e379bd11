"""FEEL's functions of strings."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import containers
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type, item_of
from purecore.importers.dmn.feel.library.forms import ANY, LIST, NUMBER, STRING, Form, constant_text, written
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.patterns import PatternError, compile_pattern, tree
from purecore.model.values import number_text

_ONE, _TWO = {"string": STRING}, {"string": STRING, "match": STRING}
_FROM = {"string": STRING, "start position": NUMBER}
_START, _INSIDE = "(if b > 0 then floor(b) - 1 else ceil(b))", ("abs(b) >= 1", "len(a) >= floor(abs(b))")
# A pattern that means the same in small letters: it has no escape such as `\D`, and no range such as `A-z`.
_CASELESS = re.compile(r"(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[^\\-]|\\[dsw\W])*")
_SPACES, _ESCAPE_OR_CLASS = r" \t\n\r", re.compile(r"\\.|\[(?:\\.|[^\\\]])*\]|\.")
# What XPath's escapes stand for, as they are written within a class. ECMAScript's and Java's take only ASCII.
_XPATH_CLASSES = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}", r"\w": r"\p{L}\p{M}\p{N}\p{S}", r"\W": r"\p{P}\p{Z}\p{C}"}
_PLAIN_PATTERN = re.compile(r"(?:[^\\.^$|?*+()\[\]{}]|\\[^\w\s])+")


def _pattern(body: Body, pattern: Term, flags: Term | None) -> str:
    text = constant_text(pattern, "a pattern")
    if flags is not None and flags.type.kind is not Kind.NULL and constant_text(flags, "a pattern's flags"):
        raise Untranslatable("a pattern with flags is not supported")
    # XPath, whose patterns FEEL has, gives these other meanings than ECMAScript does.
    if re.search(r"-\[|&&|\\[iIcC0]|\(\?[=!<]", text):
        raise Untranslatable(
            "a pattern that subtracts classes, has `\\i`, `\\c` or `\\0`, or looks around is not supported"
        )
    try:
        compile_pattern(text)
    except PatternError as error:
        raise Untranslatable(f"its pattern is not supported ({error.message.rstrip('.')})") from None
    text = _ESCAPE_OR_CLASS.sub(_with_xml_spaces, text)
    # Camunda's engine gives its patterns to Java.
    return text if body.is_camunda else _ESCAPE_OR_CLASS.sub(_with_xpath_classes, text)


def _with_xpath_classes(found: re.Match[str]) -> str:
    if (part := found[0]).startswith("["):
        return re.sub(r"\\.", lambda escape: _XPATH_CLASSES.get(escape[0], escape[0]), part)
    return r"[^\n\r]" if part == "." else f"[{_XPATH_CLASSES[part]}]" if part in _XPATH_CLASSES else part


def _with_xml_spaces(found: re.Match[str]) -> str:
    """XPath has only four white spaces, where ECMAScript has all of Unicode's."""
    if not (part := found[0]).startswith("["):
        return {r"\s": f"[{_SPACES}]", r"\S": f"[^{_SPACES}]"}.get(part, part)
    escapes = re.findall(r"\\.", part)
    if r"\S" in escapes and r"\s" in escapes:
        return part
    if r"\S" in escapes or re.search(r"\\s-[^\]]|[^\[^]-\\s", part):
        raise Untranslatable("a class of characters that has `\\S`, or a range from or to `\\s`, is not supported")
    return re.sub(r"\\.", lambda escape: _SPACES if escape[0] == r"\s" else escape[0], part)


def _matches(body: Body, text: Term, pattern: Term, flags: Term | None = None) -> Term:
    source = constant_text(pattern, "a pattern")
    if flags and flags.literal and flags.literal.value == "i" and source.isascii() and _CASELESS.fullmatch(source):
        small = _pattern(body, t.constant(source.lower()), None)
        return fill(body, "matches(lower(a), b)", Kind.BOOLEAN, a=text, b=t.constant(small))
    return fill(body, "matches(a, b)", Kind.BOOLEAN, a=text, b=t.constant(_pattern(body, pattern, flags)))


def _width(node: tree.Node) -> int | None:
    """The length of every match, if they all have one."""
    match node:
        case tree.Sequence(parts) | tree.Choice(parts):
            widths = [width for part in parts if (width := _width(part)) is not None]
            if len(widths) < len(parts) or (isinstance(node, tree.Choice) and len(set(widths)) > 1):
                return None
            return sum(widths) if isinstance(node, tree.Sequence) else widths[0]
        case tree.Repeat(item, least, most):
            return width * least if least == most and (width := _width(item)) is not None else None
    return 1 if isinstance(node, tree.Chars) else None


def _pieces(body: Body, text: Term, pattern: str) -> Term:
    """FEEL's match is the first that a greedy search finds. That is surely the longest if it has one choice."""
    compiled = compile_pattern(pattern)
    parts = compiled.tree.items if isinstance(compiled.tree, tree.Sequence) else (compiled.tree,)
    choices = 0
    for part, following in zip(parts, (*parts[1:], None), strict=True):
        if _width(part) is None:
            if not (isinstance(part, tree.Repeat) and _width(part.item)):
                choices = 2
            elif not _must_stop(part.item, following):
                choices += 1
    if choices > 1 or re.search(r"(?<!\\)[*+?}]\?", pattern) or compiled.matches(""):
        raise Untranslatable("replacing or splitting is supported only by a simple pattern")
    return fill(body, "pieces(a, b)", _strings(), a=text, b=t.constant(pattern))


def _must_stop(repeated: tree.Node, following: tree.Node | None) -> bool:
    following = following.item if isinstance(following, tree.Repeat) and following.min else following
    if not (isinstance(repeated, tree.Chars) and isinstance(following, tree.Chars)):
        return False
    return not any(low <= end and start <= high for low, high in repeated.ranges for start, end in following.ranges)


def _strings() -> Type:
    return containers.list_type(Slot(Type(Kind.STRING)))


def _unescaped(pattern: str) -> Term:
    return t.constant(re.sub(r"\\(.)", r"\1", pattern))


def _replace(body: Body, text: Term, pattern: Term, replacement: Term, flags: Term | None = None) -> Term:
    old = _pattern(body, pattern, flags)
    new = constant_text(replacement, "a replacement")
    if re.search(r"\\|\$(?!0(?!\d))", new):
        raise Untranslatable("a replacement may refer only to `$0`")
    if _PLAIN_PATTERN.fullmatch(old) and "$" not in new:
        return fill(body, "replace(a, b, c)", Kind.STRING, a=text, b=_unescaped(old), c=replacement)
    each = 'replace(b, "$0", a[i])' if "$" in new else "b"
    joined = f'join(list(if i % 2 == 0 then a[i] else {each} for i in range(len(a))), "")'
    return fill(body, joined, Kind.STRING, a=_pieces(body, text, old), b=replacement)


def _split(body: Body, text: Term, delimiter: Term) -> Term:
    if _PLAIN_PATTERN.fullmatch(pattern := _pattern(body, delimiter, None)):
        return fill(body, "split(a, b)", _strings(), a=text, b=_unescaped(pattern))
    return fill(body, "list(a[i] for i in range(0, len(a), 2))", _strings(), a=_pieces(body, text, pattern))


def _join(body: Body, whole: Term, delimiter: Term | None = None) -> Term:
    if whole.items == []:
        return t.constant("")
    body.lessons.require(item_of(whole.type).type, "`string join`", Kind.STRING)
    if delimiter is None or delimiter.type.kind is Kind.NULL:
        delimiter = t.constant("")
    body.lessons.require(delimiter.type, "`string join`", Kind.STRING)
    present = body.shared(body.guarded(delimiter))
    between = Term(t.conditional(t.connected("and", present.guards), present.value, t.constant("").value), present.type)
    return fill(body, "join(a, b)", Kind.STRING, a=containers.without_nulls(body, whole, or_null=False), b=between)


def _string(body: Body, source: Term) -> Term:
    kind, amount = source.type.kind, source.literal and source.literal.value
    if kind in (Kind.STRING, Kind.NULL):
        return source
    if body.lessons.guessing:
        body.lessons.kind(source.type, Type(Kind.STRING))
    if isinstance(amount, Decimal) and str(amount) != number_text(amount):
        raise Untranslatable("engines differ over the `string` of a number with trailing zeros")
    if kind not in (Kind.NUMBER, Kind.BOOLEAN, Kind.DATE):
        raise Untranslatable(f"`string` is not supported on {kind}")
    return fill(body, "text(a)", Kind.STRING, a=source)


def _number(body: Body, source: Term, *separators: Term) -> Term:
    if source.type.kind is Kind.NUMBER:
        return source
    for each in separators:
        body.lessons.require(each.type, "`number`", Kind.STRING)
    given = [None if each.type.kind is Kind.NULL else constant_text(each, "a separator") for each in separators]
    grouping, point = given or (None, None)
    if grouping not in (None, " ", ",", ".") or point not in (None, ",", ".") or (point and point == grouping):
        raise Mismatch("`number` does not take these separators")
    for old, new in ((grouping, ""), (point, ".")):
        if old and old != new:
            source = fill(body, "replace(a, b, c)", Kind.STRING, a=source, b=t.constant(old), c=t.constant(new))
    digits = """number(if matches(a, '^-?[.]') then replace(a, ".", "0.") else a)"""
    return fill(body, digits, Kind.NUMBER, "matches(a, '^-?([0-9]+|[0-9]*[.][0-9]+)$')", a=source)


_MATCHING = {"input": STRING, "pattern": STRING}
_REPLACING = {**_MATCHING, "replacement": STRING}
FUNCTIONS: Mapping[str, Sequence[Form]] = {
    "string length": [written(_ONE, Kind.NUMBER, "len(a)")],
    "upper case": [written(_ONE, None, "upper(a)")],
    "lower case": [written(_ONE, None, "lower(a)")],
    "trim": [written(_ONE, None, "trim(a)")],
    "contains": [written(_TWO, Kind.BOOLEAN, "contains(a, b)")],
    "starts with": [written(_TWO, Kind.BOOLEAN, "starts_with(a, b)")],
    "ends with": [written(_TWO, Kind.BOOLEAN, "ends_with(a, b)")],
    "substring": [
        written(_FROM, None, f"slice(a, {_START}, null)", *_INSIDE),
        written(
            {**_FROM, "length": NUMBER},
            None,
            "if b > 0 then slice(a, floor(b) - 1, floor(b) - 1 + floor(c)) "
            "else slice(slice(a, ceil(b), null), 0, floor(c))",
            *_INSIDE,
            "c >= 1",
        ),
    ],
    "substring before": [written(_TWO, None, 'if b != "" and contains(a, b) then split(a, b)[0] else ""')],
    "substring after": [written(_TWO, None, 'if b == "" then a else join(slice(split(a, b), 1, null), b)')],
    "matches": [Form(_MATCHING, _matches), Form({**_MATCHING, "flags": ANY}, _matches)],
    "replace": [Form(_REPLACING, _replace), Form({**_REPLACING, "flags": ANY}, _replace)],
    "split": [Form({"string": STRING, "delimiter": STRING}, _split)],
    "string join": [Form({"list": LIST}, _join), Form({"list": LIST, "delimiter": ANY}, _join)],
    "string": [Form({"from": ANY}, _string)],
    "number": [
        Form({"from": (*STRING, *NUMBER)}, _number),
        Form({"from": STRING, "grouping separator": ANY, "decimal separator": ANY}, _number),
    ],
}
