"""Translates a FEEL tree into a term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import functions, operators
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type, item_of
from purecore.importers.dmn.feel.temporal import read_temporal
from purecore.importers.dmn.feel.terms import Body, Scope, Term

# Calls a function that the model defines, or gives `None` if it defines none of that name.
Invoke: TypeAlias = Callable[[str, Sequence[Term], Mapping[str, Term]], Term | None]

SUBJECT = "?"


def record_of(entries: Mapping[str, Term]) -> Term:
    bindings = tuple(nodes.Binding(word(key), term.written, NOWHERE) for key, term in entries.items())
    fields = {key: Slot(term.type, bool(term.guards)) for key, term in entries.items()}
    return Term(nodes.RecordDisplay(bindings, NOWHERE), Type(Kind.CONTEXT, fields=fields))


class Translator:
    def __init__(self, body: Body, invoke: Invoke) -> None:
        self.body = body
        self.invoke = invoke

    def term(self, node: f.Node, scope: Scope) -> Term:
        body = self.body
        match node:
            case f.Constant(value):
                return t.constant(value)
            case f.Temporal(text):
                return t.constant(*read_temporal(text))
            case f.Name(text):
                return scope[text] if text in scope else body.outer(body, text)
            case f.Path(target, field):
                return self.field(self.term(target, scope), field)
            case f.Filter(target, selector):
                return self._item(self.term(target, scope), selector)
            case f.Negative(operand):
                return operators.minus(body, self.term(operand, scope))
            case f.Operation("and" | "or" as connective):
                return operators.connect(body, connective, [self.term(each, scope) for each in _chain(node)])
            case f.Operation(operator, left, right):
                return operators.operate(body, operator, self.term(left, scope), self.term(right, scope))
            case f.If(condition, consequent, alternative):
                return operators.choose(
                    body, *(self.term(each, scope) for each in (condition, consequent, alternative))
                )
            case f.Call(function, positional, named):
                arguments = [self.term(each, scope) for each in positional]
                return self.call(function, arguments, {key: self.term(each, scope) for key, each in named.items()})
            case f.ListOf(items):
                return functions.list_of(body, [self.term(each, scope) for each in items])
            case f.Context(entries):
                found: dict[str, Term] = {}
                for key, entry in entries:
                    found[key] = self.term(entry, {**scope, **{k: body.shared(v) for k, v in found.items()}})
                return record_of(found)
            case f.Quantified():
                return self._quantified(node, scope)
            case f.In(subject, tests):
                return self.passes(self.term(subject, scope), tests, scope)
        raise Untranslatable("a range is supported only as a test")

    def call(self, function: str, positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
        own = self.invoke(function, positional, named)
        return own or functions.call_built_in(self.body, function, positional, named)

    def field(self, target: Term, name: str) -> Term:
        if target.type.kind is Kind.NULL:
            return target
        target = self.body.guarded(target)
        if found := functions.property_of(target, name):
            return found
        if (slot := self.body.lessons.field(target.type, name)) is None:
            if target.type.kind is Kind.CONTEXT:
                raise Untranslatable(f"it reads `.{name}` of a context that has no such entry")
            raise Untranslatable(f"`.{name}` is not supported on {target.type.kind}")
        if slot.nullable:
            target = self.body.shared(target)
        return t.stored(t.member(target.value, name), slot, target)

    def passes(self, subject: Term, tests: Iterable[f.Node], scope: Scope) -> Term:
        """Whether a value passes any of the tests."""
        subject = self.body.guarded(subject)
        return operators.connect(self.body, "or", [self._passes(subject, test, scope) for test in tests])

    def _passes(self, subject: Term, test: f.Node, scope: Scope) -> Term:
        body = self.body
        if isinstance(test, f.Comparison):
            return operators.compare(body, test.operator, subject, self.term(test.operand, scope))
        if isinstance(test, f.Interval):
            low = operators.compare(body, ">=" if test.includes_low else ">", subject, self.term(test.low, scope))
            high = operators.compare(body, "<=" if test.includes_high else "<", subject, self.term(test.high, scope))
            return t.derived(t.connected("and", (low.value, high.value)), Kind.BOOLEAN, low, high)
        if isinstance(test, f.ListOf) and test.items and subject.type.kind is not Kind.LIST:
            return self.passes(subject, test.items, scope)
        other = self.term(test, scope)
        if is_condition(test, subject, other, scope):
            return other
        if other.type.kind is Kind.LIST and subject.type.kind is not Kind.LIST:
            return functions.list_contains(body, body.guarded(other), subject)
        return operators.compare(body, "=", subject, other)

    def _item(self, target: Term, selector: f.Node) -> Term:
        """FEEL counts from 1, or from the end, and gives null outside the list."""
        match selector:
            case f.Constant(int(position)) | f.Negative(f.Constant(int(position))) if position is not True and position:
                self.body.lessons.require(target.type, "`[...]`", Kind.LIST)
            case _:
                raise Untranslatable("a filter is not supported, other than a constant position")
        target = self.body.shared(self.body.guarded(target))
        size = t.call("len", target.value)
        index = literal(position - 1) if isinstance(selector, f.Constant) else t.binary(size, "-", literal(position))
        inside = t.derived(target.value, target.type, target, unless_null=[t.binary(size, ">=", literal(position))])
        return t.stored(nodes.Index(target.value, index, NOWHERE), item_of(target.type), inside)

    def _quantified(self, node: f.Quantified, scope: Scope) -> Term:
        body = self.body
        whole = body.guarded(self.term(node.collection, scope))
        body.lessons.require(whole.type, f"`{node.quantifier}`", Kind.LIST)
        variable = body.names.claim(node.variable)
        body.loop_variables.append(variable)
        inner = {**scope, node.variable: t.stored(t.name(variable), item_of(whole.type))}
        holds = operators.condition_of(body, self.term(node.condition, inner), "`satisfies`").is_true
        body.loop_variables.pop()
        function = word("any" if node.quantifier == "some" else "all")
        return t.derived(
            nodes.Aggregate(function, holds, word(variable), whole.value, None, NOWHERE), Kind.BOOLEAN, whole
        )


def is_condition(test: f.Node, subject: Term, translated: Term, scope: Scope) -> bool:
    """Whether a test is a condition in its own right, rather than a value that the subject must equal."""
    if translated.type.kind is not Kind.BOOLEAN:
        return False
    aliases = {name for name, term in scope.items() if term is scope.get(SUBJECT)}
    if any(name in aliases for name in f.names_in(test)):
        return True
    return bool(aliases) and subject.type.kind not in (Kind.BOOLEAN, Kind.UNKNOWN) and not translated.literal


def _chain(node: f.Operation) -> list[f.Node]:
    operands = [node.right]
    while isinstance(left := node.left, f.Operation) and left.operator == node.operator:
        node = left
        operands.append(node.right)
    return [node.left, *reversed(operands)]
