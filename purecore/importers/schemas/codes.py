"""What the importers of OpenAPI and JSON Schema report."""

from __future__ import annotations

from purecore.model.source.diagnostics import Code


class SchemaCode(Code):
    UNREADABLE_DOCUMENT = "E5001"
    UNTRANSLATED_KEYWORD = "W5002"
    REFERENCE_NOT_FOLLOWED = "W5003"
    MALFORMED_PART = "W5004"
    CONTRADICTORY_SCHEMA = "W5005"
    DISPUTED_MEANING = "W5006"
    UNTRANSLATED_REQUEST = "W5007"
