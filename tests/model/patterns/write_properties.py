"""Rewrite the table of Unicode properties from the `regex` package: python -m tests.model.patterns.write_properties

A newer table can change generated values, so this is a change for the changelog.
"""

import re
import string
from importlib.metadata import metadata
from itertools import pairwise
from pathlib import Path

import regex
from regex._regex_core import PROPERTIES

TABLE = Path(__file__).parents[3] / "purecore/model/patterns/properties.txt"
EVERYTHING = "".join(map(chr, range(0x110000)))
BINARY = (
    "any, ascii, assigned, alphabetic alpha, uppercase upper, lowercase lower, whitespace space, hexdigit hex, "
    "asciihexdigit ahex, dash, diacritic dia, ideographic ideo, math, idstart ids, idcontinue idc, emoji, "
    "emojipresentation epres, extendedpictographic extpict"
)
EXTRA_NAMES = {"nd": ["digit"], "p": ["punct"], "cc": ["cntrl"], "m": ["combiningmark"]}


def base36(number):
    return (base36(number // 36) if number >= 36 else "") + (string.digits + string.ascii_lowercase)[number % 36]


def row(kind, names, expression):
    edges = [edge for run in regex.finditer(rf"\p{{{expression}}}+", EVERYTHING) for edge in run.span()]
    steps = " ".join(base36(after - before) for before, after in pairwise([0, *edges]))
    return [f"{kind};{' '.join(sorted(set(names)))};{steps}"] if steps else []


def rows_of(kind):
    names_by_value = {}
    for name, value in PROPERTIES[kind.upper()][1].items():
        if name.isalpha() and name != "ASSIGNED":
            names_by_value.setdefault(value, []).extend([name.lower(), *EXTRA_NAMES.get(name.lower(), [])])
    return sorted(line for names in names_by_value.values() for line in row(kind, names, f"{kind}={names[0]}"))


def main():
    version = re.search(r"supports Unicode (\d+\.\d+)", str(metadata("regex")))[1]
    lines = [
        f"# Unicode {version}, written by tests/model/patterns/write_properties.py.",
        "# kind;names;the distances, in base 36, between the code points at which membership starts and stops",
        *rows_of("gc"),
        *rows_of("sc"),
        *(line for names in BINARY.split(", ") for line in row("is", names.split(), names.split()[0])),
    ]
    TABLE.write_text("\n".join(lines) + "\n", "ascii")


if __name__ == "__main__":
    main()
