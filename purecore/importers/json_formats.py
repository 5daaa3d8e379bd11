"""Tells the formats that are written in JSON or YAML apart."""

from __future__ import annotations

from purecore.importers.job import Imported, Job, Refused


def translate(job: Job) -> Imported:
    raise Refused(f"`{job.files[0].path}` is in no format that can be imported.")
