"""Reads FEEL. A name may hold blanks, keywords and even operators, so the parser is told which names exist."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from copy import copy
from decimal import Context
from typing import TypeVar

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import nodes as f

_Item = TypeVar("_Item")

_BLANKS = re.compile(r"(?:[\s\u200b\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?")
_STRING = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|U(0[0-9a-fA-F]{5}|10[0-9a-fA-F]{4})|([nrt"'\\]))""")
_WORD = re.compile(r"(?:[^\W\d]|\?)[\w?\u0300-\u036f]*")
_NEXT_WORD = re.compile(r"[ \t]+([\w\u0300-\u036f]+)")
_QUOTED_NAME = re.compile(r"`([^`]+)`")
_KEY = re.compile(r"[^:{},\"]+")
_STARTS_OPERAND = re.compile(r"""\s*[-\w"'@(`.{]""")

_CONSTANTS = {"true": True, "false": False, "null": None}
_KEYWORDS = {"and", "or", "then", "else", "in", "between", "instance", "satisfies", "return"}
_NAMES_WITH_KEYWORDS = ("date and time", "years and months duration", "days and time duration")
_COMPARATORS = ("<=", ">=", "!=", "<", ">", "=")
_MOST_DIGITS = 100
_DECIMAL128 = Context(prec=34)


class Vocabulary:
    """The names that a model declares, by their first word and the longest first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_start: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
        self._hidden: frozenset[str] = frozenset()
        for name in sorted({*names, *_NAMES_WITH_KEYWORDS}, key=lambda name: (-len(name), name)):
            if (start := _WORD.match(name)) and start.end() < len(name):
                spelling = r"\s+".join(map(re.escape, name.split())) + r"(?!(?<=\w)\w)"
                self._by_start.setdefault(start[0], []).append((name, re.compile(spelling)))

    def without(self, names: Iterable[str]) -> Vocabulary:
        narrower = copy(self)
        narrower._hidden = frozenset(names)
        return narrower

    def longest(self, first_word: str, text: str, start: int) -> tuple[str, int] | None:
        for name, spelling in self._by_start.get(first_word, ()):
            if name not in self._hidden and (found := spelling.match(text, start)):
                return name, found.end()
        return None


def parse_expression(text: str, vocabulary: Vocabulary) -> f.Node:
    parser = _Parser(text, vocabulary)
    return parser.finish(parser.expression())


def parse_tests(text: str, vocabulary: Vocabulary) -> f.Tests:
    parser = _Parser(text, vocabulary)
    if parser.at == len(text) or (parser.take("-") and parser.at == len(text)):
        return f.Tests(())
    parser.move(0)
    if parser.take("not") and parser.take("("):
        tests = parser.items(parser.expression, ")")
        if tests and parser.at == len(text):
            return f.Tests(tests, negated=True)
    parser.move(0)
    found = [parser.expression()]
    while parser.take(","):
        found.append(parser.expression())
    return parser.finish(f.Tests(tuple(found)))


class _Parser:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.vocabulary = vocabulary
        self.move(0)

    def move(self, to: int) -> None:
        blanks = _BLANKS.match(self.text, to)
        self.at = blanks.end() if blanks else to

    def take(self, *symbols: str) -> str:
        for symbol in symbols:
            if self.text.startswith(symbol, self.at):
                word = _WORD.match(self.text, self.at)
                if word is None or word[0] == symbol:
                    self.move(self.at + len(symbol))
                    return symbol
        return ""

    def read(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.move(found.end())
        return found

    def need(self, *symbols: str) -> str:
        if not (found := self.take(*symbols)):
            raise self.stuck(f"`{symbols[0]}`")
        return found

    def stuck(self, wanted: str) -> Untranslatable:
        rest = " ".join(self.text[self.at : self.at + 24].split())
        return Untranslatable(f"this is not FEEL, which needs {wanted} at {f'`{rest}`' if rest else 'the end'}")

    def finish(self, result: _Item) -> _Item:
        if self.at < len(self.text):
            raise self.stuck("an operator")
        return result

    def items(self, item: Callable[[], _Item], closing: str) -> tuple[_Item, ...]:
        if self.take(closing):
            return ()
        found = [item()]
        while self.take(","):
            found.append(item())
        self.need(closing)
        return tuple(found)

    def chain(self, operand: Callable[[], f.Node], *operators: str) -> f.Node:
        left = operand()
        while operator := self.take(*operators):
            left = f.Operation(operator, left, operand())
        return left

    def expression(self) -> f.Node:
        return self.chain(lambda: self.chain(self.comparison, "and"), "or")

    def comparison(self) -> f.Node:
        if operator := self.take(*_COMPARATORS):
            return f.Comparison(operator, self.sum())
        left = self.sum()
        if operator := self.take(*_COMPARATORS):
            left = f.Operation(operator, left, self.sum())
            while operator := self.take("=", "!="):
                left = f.Operation(operator, left, self.sum())
            return left
        if self.take("between"):
            low = self.sum()
            self.need("and")
            return f.In(left, (f.Interval(low, self.sum(), True, True),))
        if self.take("in"):
            return f.In(left, self.tests_after_in())
        if self.take("instance"):
            self.need("of")
            return f.InstanceOf(left, self.type_name())
        return left

    def tests_after_in(self) -> tuple[f.Node, ...]:
        if self.take("("):
            first = self.expression()
            if self.take(".."):
                return (self.interval(first, includes_low=False),)
            return (first, *self.items(self.expression, ")")) if self.need(")", ",") == "," else (first,)
        operator = self.take(*_COMPARATORS)
        return (f.Comparison(operator, self.sum()) if operator else self.sum(),)

    def sum(self) -> f.Node:
        return self.chain(lambda: self.chain(lambda: self.chain(self.signed, "**"), "*", "/"), "+", "-")

    def signed(self) -> f.Node:
        if self.take("-"):
            return f.Negative(self.signed())
        node = self.atom()
        while True:
            if not self.text.startswith("..", self.at) and self.take("."):
                node = f.Path(node, self.name())
            # A `[` with nothing after it closes an interval, as in `[1..5[`.
            elif _STARTS_OPERAND.match(self.text, self.at + 1) and self.take("["):
                node = f.Filter(node, self.expression())
                self.need("]")
            elif self.take("("):
                node = self.call(node)
            else:
                return node

    def atom(self) -> f.Node:
        if number := self.read(_NUMBER):
            if len(number[0]) > _MOST_DIGITS:
                raise Untranslatable(f"a number has more than {_MOST_DIGITS} digits")
            amount = _DECIMAL128.create_decimal(number[0])
            return f.Constant(int(amount) if number[0].isdigit() else amount)
        if self.text.startswith(('"', "'"), self.at):
            return f.Constant(self.string())
        if self.take("@"):
            return f.Temporal(self.string())
        if self.take("{"):
            return f.Context(self.items(self.entry, "}"))
        if opening := self.take("(", "[", "]"):
            return self.bracketed(opening)
        if not self.has_long_name() and (keyword := self.take("if", "some", "every", "for", "function", *_CONSTANTS)):
            return self.after_keyword(keyword)
        name = self.name()
        return self.call(name) if self.take("(") else f.Name(name)

    def bracketed(self, opening: str) -> f.Node:
        if opening == "[" and self.take("]"):
            return f.ListOf(())
        first = self.expression()
        if self.take(".."):
            return self.interval(first, includes_low=opening == "[")
        if opening != "[":
            self.need(")" if opening == "(" else "..")
            return first
        return f.ListOf((first, *self.items(self.expression, "]")) if self.need("]", ",") == "," else (first,))

    def interval(self, low: f.Node, *, includes_low: bool) -> f.Node:
        return f.Interval(low, self.sum(), includes_low, self.need("]", ")", "[") == "]")

    def after_keyword(self, keyword: str) -> f.Node:
        if keyword in _CONSTANTS:
            return f.Constant(_CONSTANTS[keyword])
        if keyword == "if":
            condition = self.expression()
            self.need("then")
            consequent = self.expression()
            self.need("else")
            return f.If(condition, consequent, self.expression())
        if keyword == "function":
            self.need("(")
            parameters = self.items(lambda: (self.name(), self.type_name() if self.take(":") else ""), ")")
            if self.take("external"):
                raise Untranslatable("an `external` function is not written in FEEL")
            return f.Function(parameters, self.expression())
        return self.iteration() if keyword == "for" else self.quantified(keyword)

    def type_name(self) -> str:
        name = self.name()
        while self.take("."):
            name += f".{self.name()}"
        if name in ("list", "context", "range", "function") and self.text.startswith("<", self.at):
            raise Untranslatable(f"the type `{name}<...>` is not supported")
        return name

    def iteration(self) -> f.Node:
        variable = self.name()
        self.need("in")
        source = self.sum()
        last = self.sum() if self.take("..") else None
        is_outer = self.need("return", ",") == ","
        return f.For(variable, source, last, self.iteration() if is_outer else self.expression(), is_outer)

    def quantified(self, quantifier: str) -> f.Node:
        variable = self.name()
        self.need("in")
        collection = self.sum()
        is_last = self.need("satisfies", ",") != ","
        return f.Quantified(
            quantifier, variable, collection, self.expression() if is_last else self.quantified(quantifier)
        )

    def call(self, function: str | f.Node) -> f.Node:
        arguments = self.items(self.argument, ")")
        positional = tuple(value for name, value in arguments if not name)
        return f.Call(function, positional, {name: value for name, value in arguments if name})

    def argument(self) -> tuple[str, f.Node]:
        value = self.expression()
        return (value.text, self.expression()) if isinstance(value, f.Name) and self.take(":") else ("", value)

    def entry(self) -> tuple[str, f.Node]:
        key = " ".join(bare[0].split()) if (bare := self.read(_KEY)) else self.string()
        self.need(":")
        return key, self.expression()

    def string(self) -> str:
        if not (found := self.read(_STRING)):
            raise self.stuck("a string with both its quotes")
        text = _ESCAPE.sub(_unescaped, found[1] or found[2] or "")
        try:
            # Two escapes may be the halves of one character.
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise Untranslatable("a string holds half of a surrogate pair") from None

    def has_long_name(self) -> bool:
        word = _WORD.match(self.text, self.at)
        return word is not None and self.vocabulary.longest(word[0], self.text, self.at) is not None

    def name(self) -> str:
        if quoted := self.read(_QUOTED_NAME):
            return quoted[1]
        word = _WORD.match(self.text, self.at)
        if word is None:
            raise self.stuck("a value")
        name, end = self.vocabulary.longest(word[0], self.text, self.at) or (word[0], word.end())
        # Two operands never stand side by side, so any further words belong to the name.
        while (more := _NEXT_WORD.match(self.text, end)) and more[1] not in _KEYWORDS:
            name, end = f"{name} {more[1]}", more.end()
        self.move(end)
        return name


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2]:
        return chr(int(digits, 16))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[3], escape[3])
