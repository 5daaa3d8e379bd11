"""Covering arrays from finite fields and set systems. They know nothing of constraints or mixed levels."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, count, islice, product
from math import comb

from purecore.analysis.seeding import Key
from purecore.model.bits import lowest

# Each column of a layered array for triples is the best of a few, drawn from a set of at most this many.
NAMES_TRIED = 8
MOST_NAMES = 120_000

Table = list[list[int]]
# Each column lists one factor's level in every row.
Columns = list[list[int]]


def field_orders(least: int) -> Iterator[int]:
    """The prime powers from `least` upwards."""
    for order in count(max(least, 2)):
        if _smallest_prime(order) ** order.bit_length() % order == 0:
            yield order


def constructions(order: int, strength: int, width: int) -> Iterator[Columns]:
    """Ever taller arrays with `order` levels, until one has `width` columns or the next would cost too much."""
    if strength == 2 and order == 2:
        yield _binary_pairs(width)
    elif strength == 2:
        for layers in count(1):
            columns = _layered_pairs(order, layers, width)
            yield columns
            if len(columns) == width:
                return
    elif strength == 3:
        columns = _polynomial_triples(order, width)
        yield columns
        for layers in count(2):
            if len(columns) == width or order ** (2 * layers) > MOST_NAMES:
                return
            columns = _layered_triples(order, layers, width)
            yield columns


def _binary_pairs(width: int) -> Columns:
    """Equal-sized subsets of over half the rows all meet, and none holds another. No array is shorter (Katona)."""
    height = next(height for height in count(4) if comb(height - 1, (height + 1) // 2) >= width)
    subsets = islice(combinations(range(1, height), (height + 1) // 2), width)
    return [[int(row in subset) for row in range(height)] for subset in subsets]


def _layered_pairs(order: int, layers: int, width: int) -> Columns:
    """Stack orthogonal arrays, so that any two columns differ in some layer. The layers share their constant rows.

    A layer has a row for each line `slope * x + offset`. A column reads the line at one `x`, or reads its slope.
    A column that read the slope in two layers would need constant rows of its own, so there is none.
    """
    add, multiply = _field(order)
    slopes = range(1, order)
    readings = [[value for slope in slopes for value in add[multiply[slope][x]]] for x in range(order)]
    readings.append([slope for slope in slopes for _ in range(order)])
    names = (name for name in product(range(order + 1), repeat=layers) if name.count(order) < 2)
    return [
        [*([0] * order if order in name else range(order)), *[value for x in name for value in readings[x]]]
        for name in islice(names, width)
    ]


def _polynomial_triples(order: int, width: int) -> Columns:
    """Bush's orthogonal array: a row for each quadratic, which any three of its values determine."""
    _, multiply = _field(order)
    points = [(multiply[x][x], x, 1) for x in range(order)] + [(1, 0, 0)]
    if order % 2 == 0:
        points.append((0, 1, 0))
    return [_read_linear_forms(order, *point) for point in points[:width]]


def _layered_triples(order: int, layers: int, width: int) -> Columns:
    """A column is a point of the plane in each layer. Three columns are covered in a layer where they are not in line.

    The first `order` rows of every layer are the same constant rows, and are kept once.
    """
    plane = order**2
    names: list[list[int]] = []
    available = (1 << plane**layers) - 1
    draws = Key(0).stream()
    while available and len(names) < width:
        options = []
        for _ in range(NAMES_TRIED):
            start = next(draws) % available.bit_length()
            number = start + lowest(available >> start)
            name = [number // plane**layer % plane for layer in range(layers)]
            left = available & ~(1 << number)
            for other in names:
                left &= ~_names_in_line(order, name, other)
            options.append((name, left))
        name, available = max(options, key=lambda option: option[1].bit_count())
        names.append(name)
    readings = [_read_linear_forms(order, *divmod(point, order), 1)[order:] for point in range(plane)]
    return [[*range(order), *[value for point in name for value in readings[point]]] for name in names]


def _names_in_line(order: int, first: list[int], second: list[int]) -> int:
    """The columns that are in line with these two in every layer, as bits."""
    names, stride = 1, 1
    for one, other in zip(first, second, strict=True):
        names = sum([names << point * stride for point in _points_in_line(order, one, other)])
        stride *= order**2
    return names


@cache
def _points_in_line(order: int, one: int, other: int) -> list[int]:
    if one == other:
        return list(range(order**2))
    add, multiply = _field(order)
    (x, y), (other_x, other_y) = divmod(one, order), divmod(other, order)
    across, up = add[x].index(other_x), add[y].index(other_y)
    return [add[x][multiply[step][across]] * order + add[y][multiply[step][up]] for step in range(order)]


def _read_linear_forms(order: int, x: int, y: int, z: int) -> list[int]:
    """`a * x + b * y + c * z`, with a row for each `a`, `b` and `c`."""
    add, multiply = _field(order)
    return [add[add[a][b]][c] for a, b, c in product(multiply[x], multiply[y], multiply[z])]


@cache
def _field(order: int) -> tuple[Table, Table]:
    """The addition and multiplication tables. An element's digits, in the prime's base, are a polynomial."""
    prime = _smallest_prime(order)
    add = [list(range(order))]
    for a in range(1, order):
        add.append([(a + b) % prime + prime * add[a // prime][b // prime] for b in range(order)])
    powers = next(powers for rest in range(1, order) if len(set(powers := _powers(add, prime, rest))) == order - 1)
    logarithm = {power: exponent for exponent, power in enumerate(powers)}
    multiply = [
        [a and b and powers[(logarithm[a] + logarithm[b]) % (order - 1)] for b in range(order)] for a in range(order)
    ]
    return add, multiply


def _powers(add: Table, prime: int, rest: int) -> list[int]:
    """The powers of x when the first that overflows equals `rest`, or none if they do not come back to 1."""
    order = len(add)
    powers = [1]
    for _ in range(order - 1):
        overflow, power = divmod(powers[-1] * prime, order)
        for _ in range(overflow):
            power = add[power][rest]
        powers.append(power)
    return powers if powers.pop() == 1 else []


def _smallest_prime(number: int) -> int:
    return next(divisor for divisor in range(2, number + 1) if number % divisor == 0)
