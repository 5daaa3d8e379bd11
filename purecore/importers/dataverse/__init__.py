"""OData metadata (CSDL) and Dataverse solutions in; a library of `entity` declarations out.

A field's type is never narrower than the document says, so a save that the store would take draws no diagnostic.
"""

from __future__ import annotations

from collections.abc import Sequence

from purecore.importers.dataverse.csdl import read_metadata
from purecore.importers.dataverse.library import Library
from purecore.importers.dataverse.solution import read_solutions
from purecore.importers.job import Imported, Job
from purecore.importers.xml_reader import Element

_METADATA = ("Edmx", "Schema")
# An unpacked solution has a file for each entity and each global option set.
_SOLUTION = ("ImportExportXml", "Entity", "optionset")


def recognises(root: Element) -> bool:
    return root.tag in _METADATA + _SOLUTION and (root.tag != "Schema" or "Namespace" in root.attributes)


def translate(roots: Sequence[Element], job: Job) -> Imported:
    library = Library()
    read_metadata([root for root in roots if root.tag in _METADATA], library)
    # A solution knows more of a column than the metadata does, so it comes second and wins.
    read_solutions([root for root in roots if root.tag in _SOLUTION], library)
    return library.finish(job, roots[0])
