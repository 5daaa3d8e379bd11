"""Tells the formats that are written in XML apart, by their root elements."""

from __future__ import annotations

from purecore.importers import dataverse, dmn
from purecore.importers.job import Imported, Job, Refused
from purecore.importers.xml_reader import read_xml


def translate(job: Job) -> Imported:
    roots = [read_xml(file) for file in job.files]
    for root in roots:
        if not (dmn.recognises(root) or dataverse.recognises(root)):
            raise Refused(
                f"`{root.source.path}` starts with `<{root.tag}>`, so it is not a DMN model, a TCK test file, "
                "OData metadata or a solution's customizations.xml."
            )
    first = roots[0]
    importer = dmn if dmn.recognises(first) else dataverse
    if odd := next((root for root in roots if not importer.recognises(root)), None):
        raise Refused(f"`{first.source.path}` and `{odd.source.path}` are of different formats. Import each by itself.")
    imported: Imported = importer.translate(roots, job)
    return imported
