import re
from decimal import Decimal

import humanize


def _parts(text):
    number, suffix = re.fullmatch(r"(-?[\d.]+)(.*)", text).groups()
    return Decimal(number), suffix


def ordinal(value):
    return _parts(humanize.ordinal(value))


def natural_size(value, binary, gnu):
    return _parts(humanize.naturalsize(value, binary, gnu))
