"""A model's inputs, decisions and knowledge models, and which of them a name means."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import cached_property

import attrs

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type
from purecore.importers.dmn.feel.nodes import names_in
from purecore.importers.dmn.feel.parser import Vocabulary, parse_expression
from purecore.importers.dmn.item_definitions import Types
from purecore.importers.dmn.type_writer import RESERVED_TYPE_NAMES
from purecore.importers.xml_nodes import Names
from purecore.importers.xml_reader import Element
from purecore.model.source.suggestions import nearest_word

# A name, a path or a constant means the same in every language that a cell may be in.
_PLAIN = re.compile(r"""[^\W\d]\w*(?:\.[^\W\d]\w*)*|-?(?:0|[1-9]\d*)(?:\.\d+)?|"[^"\\$#]*"|'[^'\\]*'""")
_BOXES = (
    *("literalExpression", "decisionTable", "context", "invocation", "list", "relation", "conditional"),
    *("functionDefinition", "filter", "for", "some", "every"),
)
_DROOLS, _CAMUNDA_7 = re.compile(r"\bkie\.(?:apache\.)?org|drools\.org"), re.compile(r"camunda\.org/schema/1\.0/dmn")


def box_in(element: Element | None) -> Element | None:
    return next((each for each in element.children if each.tag in _BOXES), None) if element else None


def _is_formula_of(text: str, names: Set[str], vocabulary: Vocabulary) -> bool:
    with suppress(Untranslatable, RecursionError):
        return set() < set(names_in(parse_expression(text, vocabulary))) <= names
    return False


@attrs.define(eq=False)
class Node:
    model: Model
    element: Element
    name: str
    block_name: str = ""
    _formals: dict[str, Slot] | None = None

    @property
    def is_service(self) -> bool:
        return self.element.tag == "decisionService"

    @property
    def is_function(self) -> bool:
        return self.is_service or self.element.tag == "businessKnowledgeModel"

    @property
    def is_input(self) -> bool:
        """A decision with no logic is made by a person, and comes from outside as an input does."""
        return self.element.tag == "inputData" or (self.element.tag == "decision" and box_in(self.element) is None)

    @property
    def holder(self) -> Element | None:
        """What holds its logic."""
        return self.element.first("encapsulatedLogic") if self.is_function else self.element

    @property
    def service_inputs(self) -> list[Node]:
        return [*self.linked("inputData"), *self.linked("inputDecision")]

    @property
    def declared_formals(self) -> dict[str, Type]:
        """The types of its parameters, without what has been learnt of them."""
        pairs = [
            (each.name, each.model, each.element.first("variable") or each.element) for each in self.service_inputs
        ]
        pairs += [(x.get("name"), self.model, x) for x in self.element.every("encapsulatedLogic", "formalParameter")]
        return {name: model.types.named(element.get("typeRef")) for name, model, element in pairs}

    @property
    def formals(self) -> dict[str, Slot]:
        if self._formals is None:
            self._formals = {name: Slot(type, given=True) for name, type in self.declared_formals.items()}
        return self._formals

    @property
    def result_type(self) -> Type:
        """A function's own type says what it gives. Before DMN 1.3, its `typeRef` was that of the result."""
        type = self.model.types.named((self.element.first("variable") or self.element).get("typeRef"))
        if not self.is_function:
            return type
        return (type.item.type if type.item else Type(Kind.UNKNOWN)) if type.kind is Kind.FUNCTION else type

    def linked(self, tag: str) -> list[Node]:
        found = [self.model.with_id(each.get("href")) for each in self.element.every(tag)] if self.is_service else []
        if None in found:
            raise Untranslatable(f"one of its `{tag}` elements names nothing in the model")
        return [node for node in found if node is not None]

    @cached_property
    def required(self) -> list[Node]:
        links = (link for each in self.element.every("informationRequirement") for link in each.children)
        return [node for link in links if link.get("href") and (node := self.model.with_id(link.get("href")))]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Where it requires `a` and `b`, the text `a - b` does not name a decision `a - b` that it does not require."""
        names, whole = {node.name for node in self.required}, self.model.vocabulary
        others = {node.name for node in self.model.own if not node.is_function} - names
        strict, suspects = whole.without(others), (other for other in others if any(name in other for name in names))
        return whole.without(name for name in suspects if _is_formula_of(name, names, strict))

    @property
    def declared(self) -> Slot:
        return self.model.types.declared(self.element.first("variable") or self.element)


class Model:
    def __init__(self, root: Element, type_names: Names) -> None:
        self.root = root
        self.types = Types(root, type_names)
        tags = ("inputData", "decision", "businessKnowledgeModel", "decisionService")
        self.own = [Node(self, each, each.get("name") or each.get("id")) for each in root.children if each.tag in tags]
        self.nodes = {node.name: node for node in self.own}
        self.nodes |= {each.get("name"): node for node in self.own for each in node.element.every("variable")}
        self.vocabulary = Vocabulary(())
        self._by_id = {node.element.get("id"): node for node in self.own}
        self._declares_inputs = bool(root.first("inputData", "variable"))
        # The names under which other models import it.
        self.prefixes: set[str] = set()
        self._imported: dict[str, Model] = {}
        # The standard gives null when no rule matches. These engines, which a model's namespaces name, do not.
        namespaces = " ".join(re.findall(r"xmlns[\w:.-]*\s*=\s*[\"']([^\"']*)", root.source.text))
        self.is_drools = bool(_DROOLS.search(namespaces))
        self.counts_nothing = self.is_drools or bool(_CAMUNDA_7.search(namespaces))
        self.is_camunda = "camunda.org/schema" in namespaces + root.get("namespace")

    def with_id(self, href: str) -> Node | None:
        namespace, _, id = href.rpartition("#")
        return self._imported.get(namespace, self)._by_id.get(id)

    def link(self, others: Sequence[Model]) -> None:
        """Make the names of the models that this one imports known, under their prefixes."""
        names = {each.get("name") for each in self.root.descendants()}
        for line in self.root.every("import"):
            for other in others:
                if other is not self and other.root.get("namespace") == line.get("namespace"):
                    prefix, self._imported[line.get("namespace")] = line.get("name"), other
                    other.prefixes.add(prefix)
                    self.types.imported[prefix] = other.types
                    self.nodes |= {f"{prefix}.{node.name}".removeprefix("."): node for node in other.own}
                    names |= {each.get("name") for each in other.root.descendants()}
        self.vocabulary = Vocabulary([*names, *self.nodes])

    def find(self, name: str, user: Node, *, may_add_input: bool) -> tuple[Node, str]:
        """What a name means, and which output of it, if it means only one."""
        if name in self.nodes and self.nodes[name] is not user:
            return next((x for x in user.required if x.name == name and x.model is self), self.nodes[name]), ""
        for needed in user.required:
            # Camunda reads a required decision by its id, or by the names of its outputs.
            outputs = [each.get("name") for each in needed.element.every("decisionTable", "output")]
            if name in outputs or (name == needed.element.get("id") and needed.element.tag == "decision"):
                return needed, name if name in outputs and len(outputs) > 1 else ""
        if known := next((node for node in self.own if node.is_input and node.name == name), None):
            return known, ""
        if any(line.get("name") == name for line in self.root.every("import")):
            raise Untranslatable(f"it needs the imported model `{name}`, which was not given with this one")
        if self._declares_inputs and not may_add_input:
            hint = f" (did you mean `{nearest}`?)" if (nearest := nearest_word(name, self.nodes)) else ""
            raise Untranslatable(f"nothing in the model is named `{name}`{hint}")
        self.own.append(added := Node(self, Element("inputData", "", {}, self.root.source, self.root.offset), name))
        return added, ""

    def foreign_language(self, element: Element) -> str:
        language = element.get("expressionLanguage") or self.root.get("expressionLanguage", "FEEL")
        # B-FEEL has FEEL's syntax, but gives false, 0 or "" where FEEL gives null.
        return "" if "feel" in language.lower().replace("b-feel", "") else language

    @staticmethod
    def is_plain(text: str) -> bool:
        return _PLAIN.fullmatch(text) is not None


def read_models(roots: Sequence[Element]) -> list[Model]:
    type_names = Names(RESERVED_TYPE_NAMES)
    models = [Model(root, type_names) for root in roots]
    for model in models:
        model.link(models)
    return models
