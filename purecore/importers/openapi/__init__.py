"""OpenAPI 3 documents in; a suite out, with an action and a `unit` line for each operation.

No address in a document reaches the suite, and credentials come only from variables whose names are fixed here.
"""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import declarations as nodes
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.lines import Header, KindsLine, TestLine
from purecore.importers.job import Imported
from purecore.importers.openapi.bodies import Body
from purecore.importers.openapi.operations import Operation, operations_of
from purecore.importers.openapi.parameters import Inputs
from purecore.importers.openapi.replies import replies_of
from purecore.importers.openapi.security import Security
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import comment, file_name, schema_name
from purecore.importers.schemas.tidying import tidy
from purecore.importers.schemas.translator import Translator
from purecore.importers.schemas.writing import Direction, Writer
from purecore.model import types as t
from purecore.model.logic.artifacts import Location


def translate(documents: list[Node], library: Library) -> Imported:
    operations = operations_of(documents, library)
    translator = Translator(library)
    security = Security(operations, library)
    actions = [_Action(each, translator, security) for each in operations]
    # A document with no operations is there for its schemas.
    spare = [] if actions else [each for root in documents for each in root["components"]["schemas"].members().values()]
    roots = [(translator.named_type(each), Direction.EITHER) for each in sorted(spare, key=schema_name)]
    tidy(translator.finish(), library)
    for action in actions:
        action.body.add_to(action.inputs)
        action.inputs.refresh_keys()
    writer = Writer([*roots, *(root for action in actions for root in action.roots())], library)
    for root in roots:
        writer.expression(*root)
    items: list[Item | Comment] = [*_heading(documents[0]), *security.lines] if actions else []
    for action in actions:
        items += action.items(writer)
    items += writer.declarations()
    items += (TestLine(word("unit"), word(each.name), (), NOWHERE) for each in operations)
    return Imported(tuple(items), library.warnings)


def _heading(root: Node) -> Iterator[Item]:
    name = file_name(root, root["info"]["title"].text) or "Api"
    for keyword, text in {"suite": name, "agent": "Client", "intent": "KeepTheContract"}.items():
        yield Header(word(keyword), word(text), NOWHERE)
    yield KindsLine((word("unit"),), NOWHERE)


class _Action:
    def __init__(self, operation: Operation, translator: Translator, security: Security) -> None:
        self._operation = operation
        self._is_anonymous = security.is_anonymous(operation)
        self.inputs = Inputs(operation, translator, set() if self._is_anonymous else security.carriers)
        self.body = Body(operation, translator)
        self._replies = replies_of(operation, translator)

    def roots(self) -> Iterator[tuple[t.Type, Direction]]:
        yield from ((each.type, Direction.REQUEST) for each in self.inputs.parameters.values())
        if self._replies.result is not None:
            yield self._replies.result, Direction.REPLY

    def items(self, writer: Writer) -> Iterator[Item | Comment]:
        operation, (ok, rejects, result) = self._operation, self._replies
        parameters = tuple(
            nodes.Parameter(
                word(each.name),
                each.optional,
                writer.expression(each.type, Direction.REQUEST),
                None if each.location in (None, Location.PATH) else word(str(each.location)),
                (),
                NOWHERE,
                None if each.style is None else word(each.style),
            )
            for each in self.inputs.parameters.values()
        )
        returned = None if result is None else writer.expression(result, Direction.REPLY)
        signature = nodes.Signature(parameters, returned, NOWHERE)
        statuses = tuple(map(literal, ok)), tuple(map(literal, rejects))
        content = None if self.body.content is None else word(self.body.content)
        route = nodes.Http(word(operation.method), word(self.inputs.path), *statuses, NOWHERE, content)
        lines = (route, nodes.NoAuth(NOWHERE)) if self._is_anonymous else (route,)
        yield from comment(operation.node["summary"].text or operation.node["description"].text)
        yield nodes.Action(word(operation.name), signature, lines, NOWHERE)
