"""The inputs from which a hunt starts."""

import re
from functools import cache
from pathlib import Path

import purecore
from purecore.runtime.bundles import read_bundle
from tests.support import HEADER

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "specs" / "examples"
SAMPLES = Path(__file__).parents[1] / "samples"


def fenced(*languages):
    """The examples in the reference and in the explanations of diagnostics."""
    for page in sorted(
        [*ROOT.glob("specs/**/*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("purecore/explanations/*.md")]
    ):
        for language, text in re.findall(r"^```(\w+)[^\n]*\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            if language in languages:
                yield text.encode()


def samples(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(SAMPLES.glob(pattern))]


def lines_of(name):
    return (SAMPLES / name).read_bytes().splitlines()


def compiled(declarations):
    return purecore.compile_source(HEADER + declarations).bundle


@cache
def bundle_in(folder, declarations):
    """Reading a bundle costs more than running a few records, so each is read once."""
    return read_bundle(compiled(declarations), folder / "suite.pcore")
