"""Other formats in; a syntax tree, and warnings about what it leaves out.

An importer generates no cases, writes no file and opens no connection. Text from a document reaches the source only
through the printer, so it stays text.
"""

from __future__ import annotations

from importlib import import_module

from purecore.importers.job import Imported, InputFile, Job, Refused

__all__ = ["Imported", "InputFile", "Job", "Refused", "translate"]


def translate(job: Job) -> Imported:
    """Recognise the files by their content, and translate them together. Raises `Refused` if that cannot be done."""
    if packed := next((each for each in job.files if each.content.startswith(b"PK\x03\x04")), None):
        raise Refused(f"`{packed.path}` is a zip archive. Of a solution, unpack and import `customizations.xml`.")
    if any(each.path.endswith(".py") for each in job.files):
        from purecore.importers import python

        return python.translate(job)
    first, *others = job.files
    if odd := next((each for each in others if each.is_xml != first.is_xml), None):
        raise Refused(f"`{first.path}` and `{odd.path}` are of different formats. Import each by itself.")
    importer = import_module(f"{__name__}.{'xml_formats' if first.is_xml else 'json_formats'}")
    imported: Imported = importer.translate(job)
    return imported
