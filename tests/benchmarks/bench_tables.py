"""A table of 500 rows and six inputs, from its text to its bundle, with the search for gaps, overlaps and dead rows."""

import json
import random
import time

import purecore
from tests.benchmarks.harness import report
from tests.support import HEADER

ROWS, INPUTS, GREATEST = 500, 6, 1000


def partition(rows, rng):
    """Boxes that fill the space and do not overlap, made by cutting one in two until there are enough."""
    boxes = [[(0, GREATEST)] * INPUTS]
    while len(boxes) < rows:
        at, axis = rng.randrange(len(boxes)), rng.randrange(INPUTS)
        box = boxes[at]
        low, high = box[axis]
        if high - low >= 20:
            cut = rng.randrange(low + 5, high - 5)
            boxes[at : at + 1] = [[*box[:axis], part, *box[axis + 1 :]] for part in ((low, cut), (cut + 1, high))]
    return boxes


def scattered(rows, rng):
    """Boxes anywhere, so that many overlap and some space is left."""
    lows = ([rng.randrange(GREATEST - 400) for _ in range(INPUTS)] for _ in range(rows))
    return [[(low, low + rng.randrange(100, 400)) for low in row] for row in lows]


def table(boxes, hit, output="{}"):
    names = [f"x{index}" for index in range(INPUTS)]
    parameters = ", ".join(f"{name}: Int(min=0, max={GREATEST})" for name in names)
    lines = [[*names, "fee"]]
    for number, box in enumerate(boxes):
        cells = ("-" if ends == (0, GREATEST) else f"[{ends[0]}..{ends[1]}]" for ends in box)
        lines.append([*cells, output.format(number + 1)])
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{HEADER}unit Fee\ntable Fee({parameters}) -> (fee: Int) hit={hit} {{\n{body}}}\n"


def measure(text):
    """Processor seconds, the bundle's size, and its one test."""
    started = time.process_time()
    bundle = purecore.compile_source(text).bundle
    seconds = time.process_time() - started
    (test,) = json.loads(bundle)["tests"]
    return seconds, len(bundle), test


def main():
    measure(table(partition(10, random.Random(1)), "unique"))
    for name, shape, hit, output in (
        ("no overlaps", partition, "unique", "{}"),
        ("many overlaps", scattered, "first", "{}"),
        ("many overlaps", scattered, "sum", "{}"),
        ("computed outputs", partition, "unique", "x0 + {}"),
    ):
        small_seconds, small_size, _ = measure(table(shape(ROWS // 4, random.Random(1)), hit, output))
        seconds, size, test = measure(table(shape(ROWS, random.Random(1)), hit, output))
        rows = sum(case["id"].startswith("row.") for case in test["cases"])
        unproved = sum(each["reason"] != "infeasible" for each in test.get("uncovered", []))
        detail = f"{len(test['cases']):,} cases, {size:,} bytes; {rows} rows reached, {unproved} goals given up"
        report(f"{ROWS} rows, {name}, hit={hit}", seconds, at_most=8, unit=" s", detail=detail)
        growth = (seconds / size) / (small_seconds / small_size)
        report("    cost per byte, against a table a quarter the size", growth, at_most=2)


if __name__ == "__main__":
    main()
