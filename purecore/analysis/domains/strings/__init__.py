"""A length window, patterns and formats in; a string that looks like data out, or the reason why there is none.

Every string is confirmed by the matcher and the format. A key changes which string is found, never whether one is.
"""

from purecore.analysis.domains.strings.finder import find_string, some_string, wide_string
from purecore.analysis.domains.strings.markers import marker_in, security_markers, short_markers
from purecore.analysis.domains.strings.misses import near_misses
from purecore.analysis.domains.strings.wanted import MAX_BYTES, Preference, Wanted

__all__ = [
    "MAX_BYTES",
    "Preference",
    "Wanted",
    "find_string",
    "marker_in",
    "near_misses",
    "security_markers",
    "short_markers",
    "some_string",
    "wide_string",
]
