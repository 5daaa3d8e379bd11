"""OpenAPI 3 and Swagger 2 documents in; a suite out, with an action and a `unit` line for each operation.

No address in a document reaches the suite, and credentials come only from variables whose names are fixed here. An
operation that might change a record which the run did not make is held.
"""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.lines import Header, KindsLine, TestLine
from purecore.importers.job import Imported
from purecore.importers.openapi.actions import ActionWriter, fixture_items
from purecore.importers.openapi.endpoints import Endpoint
from purecore.importers.openapi.flows import flow_items
from purecore.importers.openapi.operations import operations_of
from purecore.importers.openapi.security import Security
from purecore.importers.openapi.swagger import as_openapi
from purecore.importers.openapi.wiring import Wiring
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import file_name, schema_name
from purecore.importers.schemas.tidying import tidy
from purecore.importers.schemas.translator import Translator
from purecore.importers.schemas.writing import Direction, Writer


def translate(given: list[Node], library: Library) -> Imported:
    documents = [root if "openapi" in root else as_openapi(root, library) for root in given]
    operations = operations_of(documents, library)
    translator = Translator(library)
    security = Security(operations, library)
    endpoints = [Endpoint(each, translator, security) for each in operations]
    # A document with no operations is there for its schemas.
    spare = [] if endpoints else [it for root in documents for it in root["components"]["schemas"].members().values()]
    roots = [(translator.named_type(each), Direction.EITHER) for each in sorted(spare, key=schema_name)]
    tidy(translator.finish(), library)
    for endpoint in endpoints:
        endpoint.body.add_to(endpoint.inputs)
        endpoint.inputs.refresh_keys()
        endpoint.inputs.allow_empty()
    wiring = Wiring(endpoints, library)
    actions = [ActionWriter(each, wiring) for each in endpoints]
    writer = Writer([*roots, *(root for action in actions for root in action.roots())], library)
    for root in roots:
        writer.expression(*root)
    items: list[Item | Comment] = [*_heading(documents[0]), *security.lines, *fixture_items(wiring)] if actions else []
    for action in actions:
        items += action.items(writer)
    items += writer.declarations()
    items += (TestLine(word("unit"), word(each.name), (), NOWHERE) for each in operations)
    items += flow_items(wiring, [each.name for each in operations], library)
    return Imported(tuple(items), library.warnings)


def _heading(root: Node) -> Iterator[Item]:
    name = file_name(root, root["info"]["title"].text) or "Api"
    for keyword, text in {"suite": name, "agent": "Client", "intent": "KeepTheContract"}.items():
        yield Header(word(keyword), word(text), NOWHERE)
    yield KindsLine((word("unit"),), NOWHERE)
