"""Translates a FEEL tree into a term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import arithmetic, conformance, containers, operators
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DURATIONS, Kind, Slot, Type
from purecore.importers.dmn.feel.library import FUNCTIONS, call_built_in, times
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Scope, Term

SUBJECT = "?"
# In a filter, the scope holds under this key an item whose fields are not all known yet.
_OPEN_ITEM = ""
_MOST_EXPANSIONS = 500


class Surroundings(Protocol):
    """What the model says of the names that an expression does not declare."""

    def knows(self, name: str) -> bool: ...

    def is_function(self, name: str) -> bool: ...

    def read(self, name: str) -> Term: ...

    def type_named(self, name: str) -> Type: ...


def closure(body: Body, formals: Mapping[str, Type], translate: Callable[[Scope], Term]) -> Term:
    """A function that is written out wherever it is called."""

    def apply(positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
        try:
            arguments = conformance.bound(body, formals, positional, named)
        except Mismatch as problem:
            return operators.or_null(body, problem)
        body.expansions += 1
        if body.expansions > _MOST_EXPANSIONS:
            raise Untranslatable("its functions call one another too often, or without end")
        given = dict(zip(formals, map(body.shared, arguments), strict=True))
        return conformance.if_allowed(body, translate(given), zip(given.values(), formals.values(), strict=True))

    return t.function(apply)


class Translator:
    def __init__(self, body: Body, model: Surroundings) -> None:
        self.body = body
        self.model = model

    def whole(self, node: f.Node, scope: Scope, declared: Type) -> Term:
        """Of an expression that is all of a box."""
        match node:
            case f.Call("duration", (text,)) if declared.kind in DURATIONS and not isinstance(text, f.Constant):
                return times.duration_of_kind(self.body, self.term(text, scope), declared.kind)
        return self.term(node, scope)

    def term(self, node: f.Node, scope: Scope) -> Term:
        body = self.body
        match node:
            case f.Constant(value):
                return t.constant(value)
            case f.Name(text):
                return self._name(text, scope)
            case f.Path(target, field):
                return self.field(self.term(target, scope), field)
            case f.Filter(target, selector):
                return self.filtered(self.term(target, scope), partial(self.term, selector), scope)
            case f.Negative() | f.Temporal():
                return self._or_null(node, scope)
            case f.Operation("and" | "or" as connective):
                return operators.connect(body, connective, [self.term(each, scope) for each in _chain(node)])
            case f.Operation(operator, left, right):
                return arithmetic.operate(body, operator, self.term(left, scope), self.term(right, scope))
            case f.If(condition, consequent, alternative):
                parts = (self.term(each, scope) for each in (condition, consequent, alternative))
                return operators.choose(body, *parts)
            case f.Call(function, positional, named):
                callee = self.callee(function, scope) if isinstance(function, str) else self.term(function, scope)
                arguments = [self.term(each, scope) for each in positional]
                return self.call(callee, arguments, {key: self.term(each, scope) for key, each in named.items()})
            case f.Function(parameters, result):
                formals = {name: self.model.type_named(type) for name, type in parameters}
                return closure(body, formals, lambda given: self.term(result, {**scope, **given}))
            case f.ListOf(items):
                return containers.list_of(body, [self.term(each, scope) for each in items])
            case f.Context(entries):
                return self._context(entries, scope)
            case f.For():
                return self._iteration(node, scope)
            case f.Quantified(quantifier, variable, collection, condition):
                whole = self.term(collection, scope)
                return self.quantified(quantifier, variable, whole, partial(self.term, condition), scope)
            case f.In(subject, tests):
                return self.passes(self.term(subject, scope), tests, scope)
            case f.InstanceOf(subject, type):
                return self._instance_of(self.term(subject, scope), type)
            case f.Interval(low, high, includes_low, includes_high):
                ends = {"start": self.term(low, scope), "end": self.term(high, scope)}
                ends |= {"start included": t.constant(includes_low), "end included": t.constant(includes_high)}
                return Term(t.name(t.NO_VALUE), Type(Kind.RANGE), parts=ends)
        raise Untranslatable("a comparison with one side is supported only as a test")

    def callee(self, name: str, scope: Scope) -> Term:
        """A value that is no function does not hide a built-in one."""
        is_declared = name in scope or self.model.knows(name)
        if name not in FUNCTIONS and not is_declared:
            raise Untranslatable(f"the function `{name}` is not supported")
        if name not in FUNCTIONS or (name in scope and scope[name].apply):
            return self._name(name, scope)
        if name not in scope and self.model.is_function(name):
            return self.model.read(name)
        return t.function(partial(call_built_in, self.body, name))

    def call(self, callee: Term, positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
        if callee.apply is not None:
            return callee.apply(positional, named)
        if not callee.type.is_sure or callee.type.kind is Kind.FUNCTION:
            raise Untranslatable("it calls a function that is known only when it runs")
        return operators.or_null(self.body, Mismatch(f"it calls {callee.type.kind}"))

    def field(self, target: Term, name: str) -> Term:
        body, type = self.body, target.type
        if type.kind is Kind.NULL:
            return target
        if type.kind is Kind.LIST:
            return containers.mapped(body, body.guarded(target), "item", lambda item: self.field(item, name))
        if target.parts is not None and name in target.parts and (type.is_static() or not target.slot):
            return target.parts[name]
        target = body.guarded(target)
        if found := times.property_of(body, target, name):
            return found
        if (slot := body.lessons.field(type, name)) is None:
            if type.closed or (type.is_sure and type.kind is not Kind.CONTEXT and name not in ("timezone", "value")):
                return operators.or_null(body, Mismatch(f"it reads `.{name}` of {type.kind} that has no such part"))
            raise Untranslatable(f"`.{name}` is not supported on {f'a `{type.name}`' if type.name else type.kind}")
        if slot.nullable:
            target = body.shared(target)
        return t.stored(t.member(target.value, name), slot, target)

    def filtered(self, target: Term, selector: Callable[[Scope], Term], scope: Scope) -> Term:
        def of_item(item: Term) -> Term:
            is_open = item.type.inferred and item.type.kind in (Kind.UNKNOWN, Kind.CONTEXT)
            fields = {name: self.field(item, name) for name in list(item.type.fields)}
            return selector({**scope, "item": item, **fields, **({_OPEN_ITEM: item} if is_open else {})})

        return containers.selected(self.body, containers.as_list(self.body, target, "`[...]`"), of_item)

    def quantified(
        self, quantifier: str, variable: str, whole: Term, test: Callable[[Scope], Term], scope: Scope
    ) -> Term:
        def of_item(item: Term) -> Term:
            found = test({**scope, variable: item})
            self.body.lessons.require(found.type, "`satisfies`", Kind.BOOLEAN)
            return self.body.guarded(found)

        function = "any" if quantifier == "some" else "all"
        return containers.searched(self.body, function, self.listed(whole, f"`{quantifier}`"), variable, of_item)

    def listed(self, whole: Term, user: str) -> Term:
        if not whole.type.transposed:
            self.body.lessons.require(whole.type, user, Kind.LIST)
        return containers.as_list(self.body, whole, user)

    def passes(self, subject: Term, tests: Iterable[f.Node], scope: Scope) -> Term:
        """Whether a value passes any of the tests."""
        subject = self.body.guarded(subject)
        return operators.connect(self.body, "or", [self._passes(subject, test, scope) for test in tests])

    def _name(self, text: str, scope: Scope) -> Term:
        if text in scope:
            return scope[text]
        if "." in text.strip(".") and not self.model.knows(text):
            # Elsewhere in the model this is one name, as a parameter `Person.Name` is. Here it is a path.
            start, _, last = text.rpartition(".")
            if start.partition(".")[0] in scope or self.model.knows(start.partition(".")[0]):
                return self.field(self._name(start, scope), last)
        if _OPEN_ITEM in scope and not self.model.knows(text):
            return self.field(scope[_OPEN_ITEM], text)
        try:
            return self.model.read(text)
        except Untranslatable:
            if text not in FUNCTIONS or self.model.knows(text):
                raise
            return self.callee(text, scope)

    def _or_null(self, node: f.Negative | f.Temporal, scope: Scope) -> Term:
        operand = self.term(node.operand, scope) if isinstance(node, f.Negative) else t.constant(node.text)
        if operand.type.kind is Kind.LIST:
            raise Untranslatable("`-` is not supported on a list")
        try:
            return (
                operators.minus(self.body, operand)
                if isinstance(node, f.Negative)
                else times.temporal_literal(node.text)
            )
        except Mismatch as problem:
            return operators.or_null(self.body, problem)

    def _context(self, entries: Sequence[tuple[str, f.Node]], scope: Scope) -> Term:
        found: dict[str, Term] = {}
        read = {name for _, entry in entries for name in f.names_in(entry)}
        for key, entry in entries:
            if key in found:
                return operators.or_null(self.body, Mismatch(f"a context has the entry `{key}` twice"))
            term = self.term(entry, {**scope, **found})
            found[key] = self.body.let(key, term) if key in read else term
        return containers.record_of(found)

    def _iteration(self, node: f.For, scope: Scope) -> Term:
        body, source = self.body, self.term(node.source, scope)
        if "partial" in f.names_in(node.body) and "partial" not in scope and not self.model.knows("partial"):
            raise Untranslatable("`partial` is not supported")
        if node.last is not None:
            ends = {"a": source, "b": self.term(node.last, scope)}
            for end in ends.values():
                body.lessons.require(end.type, "`..`", Kind.NUMBER)
            text = "if a <= b then range(floor(a), floor(b) + 1) else range(floor(a), floor(b) - 1, -1)"
            numbers = containers.list_type(Slot(Type(Kind.NUMBER)))
            source = fill(body, text, numbers, "a % 1 == 0 and b % 1 == 0", **ends)
        whole = self.listed(source, "`for`")
        found = containers.mapped(
            body, whole, node.variable, lambda x: self.term(node.body, {**scope, node.variable: x})
        )
        return containers.flattened(body, found) if node.is_outer else found

    def _instance_of(self, subject: Term, name: str) -> Term:
        type = self.model.type_named(name)
        verdict = conformance.conforms(subject.type, type, subject.parts)
        is_known = type.kind is not Kind.UNKNOWN or name == "Any"
        is_plain = not (type.members or type.bounds or subject.type.inferred or Kind.FUNCTION is type.kind)
        if verdict is None or not (is_known and is_plain):
            raise Untranslatable(f"`instance of {name}` is not supported on {subject.type.kind}")
        if not verdict or (type.kind is Kind.DATE and subject.type.kind is Kind.INSTANT):
            return t.constant(False)
        return Term(t.connected("and", subject.guards), Type(Kind.BOOLEAN))

    def _passes(self, subject: Term, test: f.Node, scope: Scope) -> Term:
        body = self.body
        if isinstance(test, f.Comparison):
            return operators.compare(body, test.operator, subject, self.term(test.operand, scope))
        if isinstance(test, f.ListOf) and test.items and subject.type.kind is not Kind.LIST:
            return self.passes(subject, test.items, scope)
        other = self.term(test, scope)
        if other.type.kind is Kind.RANGE and other.parts:
            return self._within(subject, other.parts)
        if is_condition(body, test, subject, other, scope):
            return other
        if holds_values(other, subject):
            return containers.list_contains(body, body.guarded(other), subject)
        return operators.compare(body, "=", subject, other)

    def _within(self, subject: Term, ends: Mapping[str, Term]) -> Term:
        low, high = (
            operators.compare(self.body, sign + "=" * (ends[f"{end} included"].value == t.TRUE), subject, ends[end])
            for sign, end in ((">", "start"), ("<", "end"))
        )
        if ends["start"].guards or ends["end"].guards:
            return operators.connect(self.body, "and", [low, high])
        return t.derived(t.connected("and", (low.value, high.value)), Kind.BOOLEAN, low, high)


def holds_values(test: Term, subject: Term) -> bool:
    """Whether a test is a list of values that the subject may equal, rather than one such value."""
    if test.type.kind is not Kind.LIST or subject.type.kind is not Kind.LIST:
        return test.type.kind is Kind.LIST
    outer, inner = containers.depth_of(test.type), containers.depth_of(subject.type)
    if outer is not None and inner is not None:
        return outer > inner
    if any(item.type.kind is Kind.LIST for item in test.items or ()):
        raise Untranslatable("whether a list is in a list of lists, or equals it, depends on its items")
    return False


def is_condition(body: Body, test: f.Node, subject: Term, translated: Term, scope: Scope) -> bool:
    """Whether a test is a condition in its own right, rather than a value that the subject must equal."""
    if translated.type.kind is not Kind.BOOLEAN:
        return False
    aliases = {name for name, term in scope.items() if term is scope.get(SUBJECT)}
    if any(name in aliases for name in f.names_in(test)):
        return True
    is_open = body.is_camunda and bool(aliases) and not translated.literal
    return is_open and subject.type.kind not in (Kind.BOOLEAN, Kind.UNKNOWN)


def _chain(node: f.Operation) -> list[f.Node]:
    operands = [node.right]
    while isinstance(left := node.left, f.Operation) and left.operator == node.operator:
        node = left
        operands.append(node.right)
    return [node.left, *reversed(operands)]
