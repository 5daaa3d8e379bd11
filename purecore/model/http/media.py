"""The media types of bodies."""

from __future__ import annotations

from fnmatch import fnmatchcase

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"


def essence(media_type: str) -> str:
    """A media type without its parameters, in lower case."""
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def is_json_lines(media_type: str) -> bool:
    return essence(media_type).endswith(("ndjson", "/jsonl", "/x-jsonl", "jsonlines", "json-seq"))


def closeness(pattern: str, media_type: str) -> int:
    """How closely a media type or a range names another: 0 if not at all, and 4 if exactly."""
    wanted, given = essence(pattern), essence(media_type)
    if wanted == given:
        return 4
    if wanted == "*/*":
        return 1
    return 2 + (not wanted.endswith("/*")) if "*" in wanted and fnmatchcase(given, wanted) else 0
