"""A model's inputs, decisions and knowledge models, and which of them a name means."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import Slot
from purecore.importers.dmn.feel.parser import Vocabulary
from purecore.importers.dmn.item_definitions import Types
from purecore.importers.dmn.type_writer import RESERVED_TYPE_NAMES
from purecore.importers.xml_nodes import Names
from purecore.importers.xml_reader import Element
from purecore.model.source.suggestions import nearest_word

# A name, a path or a constant means the same in every language that a cell may be in.
_PLAIN = re.compile(r"""[^\W\d]\w*(?:\.[^\W\d]\w*)*|-?(?:0|[1-9]\d*)(?:\.\d+)?|"[^"\\$#]*"|'[^'\\]*'""")


@attrs.define(eq=False)
class Node:
    model: Model
    element: Element
    name: str
    block_name: str = ""

    @property
    def is_function(self) -> bool:
        return self.element.tag == "businessKnowledgeModel"

    @property
    def is_input(self) -> bool:
        return self.element.tag == "inputData"

    @property
    def declared(self) -> Slot:
        return self.model.types.declared(self.element.first("variable") or self.element)


class Model:
    def __init__(self, root: Element, type_names: Names) -> None:
        self.root = root
        self.types = Types(root, type_names)
        tags = ("inputData", "decision", "businessKnowledgeModel")
        self.own = [Node(self, each, each.get("name") or each.get("id")) for each in root.children if each.tag in tags]
        self.nodes = {node.name: node for node in self.own}
        self.nodes |= {each.get("name"): node for node in self.own for each in node.element.every("variable")}
        self.vocabulary = Vocabulary(())
        self._by_id = {node.element.get("id"): node for node in self.own}
        self._declares_inputs = bool(root.first("inputData", "variable"))

    def link(self, others: Sequence[Model]) -> None:
        """Make the names of the models that this one imports known, under their prefixes."""
        names = {each.get("name") for each in self.root.descendants()}
        for line in self.root.every("import"):
            for other in others:
                if other is not self and other.root.get("namespace") == line.get("namespace"):
                    prefix = line.get("name")
                    self.types.imported[prefix] = other.types
                    self.nodes |= {f"{prefix}.{node.name}".removeprefix("."): node for node in other.own}
                    names |= {each.get("name") for each in other.root.descendants()}
        self.vocabulary = Vocabulary([*names, *self.nodes])

    def find(self, name: str, user: Node, *, may_add_input: bool) -> tuple[Node, str]:
        """What a name means, and which output of it, if it means only one."""
        if name in self.nodes and self.nodes[name] is not user:
            return self.nodes[name], ""
        for link in user.element.every("informationRequirement", "requiredDecision"):
            # Camunda reads a required decision by its id, or by the names of its outputs.
            if needed := self._by_id.get(link.get("href").rpartition("#")[2]):
                outputs = [each.get("name") for each in needed.element.every("decisionTable", "output")]
                if name in outputs or name == needed.element.get("id"):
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
        return "" if "feel" in language.lower() else language

    @staticmethod
    def is_plain(text: str) -> bool:
        return _PLAIN.fullmatch(text) is not None


def read_models(roots: Sequence[Element]) -> list[Model]:
    type_names = Names(RESERVED_TYPE_NAMES)
    models = [Model(root, type_names) for root in roots]
    for model in models:
        model.link(models)
    return models
