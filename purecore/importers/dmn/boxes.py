"""Translates the logic of one decision or knowledge model, which DMN writes as nested boxes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from purecore.importers.dmn.codes import Mismatch, Untranslatable, blaming
from purecore.importers.dmn.feel import conformance, containers, operators
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.expressions import Translator, closure
from purecore.importers.dmn.feel.kinds import Kind, Type
from purecore.importers.dmn.feel.parser import parse_expression, parse_tests
from purecore.importers.dmn.feel.terms import Block, Body, Scope, Term
from purecore.importers.dmn.models import Node, box_in
from purecore.importers.dmn.tables import translate_table
from purecore.importers.xml_reader import Element

_NOT_BOXES = ("description", "extensionElements", "variable", "question", "allowedAnswers", "formalParameter")
_UNKNOWN = Type(Kind.UNKNOWN)


class Boxes:
    """`read` gives the value of another node of the model, where this one stands."""

    def __init__(self, body: Body, node: Node, read: Callable[[Node], Term]) -> None:
        self.body, self.node, self.types = body, node, node.model.types
        self.translator = Translator(body, self)
        self.last_table: tuple[Block, Term] | None = None
        self._read = read
        self._names_inputs = False

    def logic(self, scope: Scope) -> Term:
        """The node's own, with its parameters in the scope."""
        holder = self.node.holder
        if (box := box_in(holder)) is None or holder is None or holder.get("kind", "FEEL") != "FEEL":
            raise Untranslatable("it has no logic written in FEEL")
        return self.term(box, scope, self.node.name, self.node.result_type)

    def knows(self, name: str) -> bool:
        return name in self.node.model.nodes

    def is_function(self, name: str) -> bool:
        return self.knows(name) and self.node.model.nodes[name].is_function

    def read(self, name: str) -> Term:
        if self.node.is_function and not self.is_function(name):
            raise Untranslatable(f"`{name}` is not one of its parameters")
        found, output = self.node.model.find(name, self.node, may_add_input=self._names_inputs)
        return self.translator.field(self._read(found), output) if output else self._read(found)

    def type_named(self, name: str) -> Type:
        return self.types.named(name)

    def call_table(self, block: Block) -> Term:
        assert isinstance(block.logic, t.TableParts)
        block.name, block.is_helper = self.body.helper_names.claim(f"{block.name} rules"), True
        self.body.with_callees(block, (*block.logic.columns, *block.logic.rows))
        self.last_table = block, self.body.result_of(block, map(t.name, block.parameters))
        return self.last_table[1]

    @contextmanager
    def at(self, element: Element) -> Iterator[None]:
        self.body.lessons.place = span = element.span
        with blaming(span):
            yield

    def term(self, box: Element | None, scope: Scope, name: str, declared: Type = _UNKNOWN) -> Term:
        if box is None:
            return t.constant(None)
        with self.at(box):
            own = self.types.declared(box).type if box.get("typeRef") else _UNKNOWN
            wanted = own if declared.kind is Kind.UNKNOWN and own.kind is not Kind.UNKNOWN else declared
            if box.tag == "decisionTable":
                term = translate_table(self, box, scope, name, wanted)
                if conformance.conforms(term.type, wanted) is not False or term.type.transposed:
                    return conformance.as_allowed(self.body, term, wanted)
            else:
                term = self._other(box, scope, name, wanted)
            self.body.lessons.place = box.span
            for type in () if term.apply else (own,) if own is declared else (own, declared):
                term = conformance.as_declared(self.body, term, type)
            return term

    def _other(self, box: Element, scope: Scope, name: str, declared: Type) -> Term:
        body, translator = self.body, self.translator

        def part(tag: str, inner: Scope = scope) -> Term:
            return self.term(box_in(box.first(tag)), inner, name)

        def condition(tag: str, inner: Scope = scope) -> Term:
            """Where a box needs true or false, anything else is an error."""
            body.lessons.require((found := part(tag, inner)).type, f"the `{tag}` of a box", Kind.BOOLEAN)
            return found

        variable = box.get("iteratorVariable")
        try:
            match box.tag:
                case "conditional":
                    return operators.choose(body, condition("if"), part("then"), part("else"))
                case "filter":
                    return translator.filtered(
                        translator.listed(part("in"), "a filter"), partial(condition, "match"), scope
                    )
                case "some" | "every":
                    return translator.quantified(box.tag, variable, part("in"), partial(condition, "satisfies"), scope)
                case "for":
                    whole = translator.listed(part("in"), "`for`")
                    return containers.mapped(body, whole, variable, lambda x: part("return", {**scope, variable: x}))
        except Mismatch as problem:
            # One that comes from within an expression has a place already, and says nothing of this box.
            if problem.span is not None:
                raise
            return operators.or_null(body, problem)
        return self._value(box, scope, name, declared)

    def _value(self, box: Element, scope: Scope, name: str, declared: Type) -> Term:
        body = self.body
        match box.tag:
            case "literalExpression":
                return self.literal(box, scope, declared=declared)
            case "context":
                return self._context(box, scope, name)
            case "list":
                return containers.list_of(body, self._items(box, scope, name))
            case "relation":
                keys = [column.get("name") for column in box.every("column")]
                rows = [self._items(row, scope, name) for row in box.every("row")]
                if any(len(row) != len(keys) for row in rows):
                    raise Untranslatable("a row of its relation does not have a cell for each column")
                return containers.list_of(body, [containers.record_of(dict(zip(keys, x, strict=True))) for x in rows])
            case "invocation":
                arguments = {
                    parameter.get("name"): self.term(box_in(binding), scope, name)
                    for binding in box.every("binding")
                    for parameter in binding.every("parameter")
                }
                text = " ".join(box.text_of("literalExpression", "text").split())
                is_name = text in scope or self.knows(text) or text.replace(" ", "").isalnum()
                callee = self.translator.callee(text, scope) if is_name else self.term(box_in(box), scope, name)
                return self.translator.call(callee, (), arguments)
        if box.get("kind", "FEEL") != "FEEL" or box_in(box) is None:
            raise Untranslatable("it defines a function that is not written in FEEL")
        formals = {each.get("name"): self.types.named(each.get("typeRef")) for each in box.every("formalParameter")}
        return closure(body, formals, lambda given: self.term(box_in(box), {**scope, **given}, name))

    def _items(self, holder: Element, scope: Scope, name: str) -> list[Term]:
        return [self.term(each, scope, name) for each in holder.children if each.tag not in _NOT_BOXES]

    def _context(self, box: Element, scope: Scope, name: str) -> Term:
        entries: dict[str, Term] = {}
        for entry in box.every("contextEntry"):
            if (variable := entry.first("variable")) is None:
                return self.term(box_in(entry), {**scope, **entries}, name)
            key, declared = variable.get("name"), self.types.named(variable.get("typeRef"))
            entries[key] = self.body.let(key, self.term(box_in(entry), {**scope, **entries}, key, declared))
        return containers.record_of(entries)

    def literal(
        self, element: Element | None, scope: Scope, *, names_inputs: bool = False, declared: Type = _UNKNOWN
    ) -> Term:
        """With `names_inputs`, a name that the model does not declare is an input, as it is in Camunda."""
        if element is not None and element.first("importedValues"):
            raise Untranslatable("the text of an expression is in another file")
        if element is None or (text := element.text_of("text")) in ("", "-"):
            return t.constant(None)
        with self.at(element):
            language = self.node.model.foreign_language(element)
            if language and not self.node.model.is_plain(text):
                raise Untranslatable(f"an expression is in `{language}`, and only FEEL is supported")
            self._names_inputs = names_inputs
            term = self.translator.whole(parse_expression(text, self.node.vocabulary), scope, declared)
            self._names_inputs = False
            return term

    def tests(self, entry: Element) -> f.Tests:
        text = entry.text_of("text")
        if text and (language := self.node.model.foreign_language(entry)):
            raise Untranslatable(f"a cell is in `{language}`, and only FEEL is supported")
        return parse_tests(text, self.node.vocabulary)
