"""JSON Schema in, alone or within an OpenAPI document; named types out.

A type holds every value of its schema. Where it may hold more, it is marked `untested`, and a warning says why.
"""

from __future__ import annotations

from purecore.importers.job import Imported
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import schema_name
from purecore.importers.schemas.tidying import tidy
from purecore.importers.schemas.translator import Translator
from purecore.importers.schemas.writing import Direction, Writer


def translate(library: Library) -> Imported:
    """A library with a type for each file, the first file's first, and one for each schema that a file defines."""
    schemas = [*library.given, *(each for root in library.given for each in _defined(root))]
    chosen = set(library.job.chosen(map(schema_name, schemas), "schema"))
    translator = Translator(library)
    types = [translator.named_type(schema) for schema in schemas if schema_name(schema) in chosen]
    tidy(translator.finish(), library)
    writer = Writer(((type, Direction.EITHER) for type in types), library)
    for type in types:
        writer.expression(type, Direction.EITHER)
    return Imported(tuple(writer.declarations()), library.warnings)


def _defined(root: Node) -> list[Node]:
    return [*root["$defs"].members().values(), *root["definitions"].members().values()]
