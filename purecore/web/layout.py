"""Places a flow's states in layers, top to bottom, and routes its transitions between them.

This is Sugiyama's method. States stand on even layers. A transition has a box on each layer that it crosses, one of
which holds its label, so that no line or label can meet a state or another label.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

import attrs

Size = tuple[float, float]

_GAP_ACROSS, _GAP_DOWN, _MARGIN, _LOOP_REACH, _SWEEPS = 22, 24, 26, 26, 8


@attrs.define(eq=False)
class Box:
    """`x` and `y` are its centre. `spare` is room on its right, for loops."""

    width: float
    height: float
    layer: int = 0
    spare: float = 0
    x: float = 0
    y: float = 0
    above: list[Box] = attrs.Factory(list)
    below: list[Box] = attrs.Factory(list)


class Edge(NamedTuple):
    source: str
    target: str
    label: Size


class Curve(NamedTuple):
    """`path` is SVG path data, from source to target."""

    path: str
    label: Box


class Layout(NamedTuple):
    width: float
    height: float
    states: Mapping[str, Box]
    routes: Sequence[Curve]


def lay_out(sizes: Mapping[str, Size], edges: Sequence[Edge]) -> Layout:
    """The first state is the start. There is a route for each edge, in order."""
    states = {name: Box(*size) for name, size in sizes.items()}
    _assign_layers(states, edges)
    chains = [_chain(states[edge.source], states[edge.target], edge.label) for edge in edges]
    layers: list[list[Box]] = [[] for _ in range(max(box.layer for box in states.values()) + 1)]
    crossing = (box for chain, _ in chains for box in chain)
    for box in dict.fromkeys([*states.values(), *crossing]):
        layers[box.layer].append(box)
    loops: dict[Box, list[Box]] = {}
    for chain, label in chains:
        if len(chain) == 1:
            loops.setdefault(chain[0], []).append(label)
            chain[0].spare = max(chain[0].spare, _LOOP_REACH + label.width)

    _order(layers)
    width = _place_across(layers)
    heights = [
        max((max(box.height, sum(each.height for each in loops.get(box, ()))) for box in layer), default=0)
        for layer in layers
    ]
    top: float = _MARGIN
    for layer, height in zip(layers, heights, strict=True):
        for box in layer:
            box.y = top + height / 2
        top += height + _GAP_DOWN
    for state, labels in loops.items():
        edge = state.y - sum(label.height for label in labels) / 2
        for label in labels:
            label.x, label.y = state.x + state.width / 2 + _LOOP_REACH + label.width / 2, edge + label.height / 2
            edge += label.height
    routes = [
        Curve(_path(chain, heights) if len(chain) > 1 else _loop(chain[0], label), label) for chain, label in chains
    ]
    return Layout(width, top - _GAP_DOWN + _MARGIN, states, routes)


def _assign_layers(states: Mapping[str, Box], edges: Sequence[Edge]) -> None:
    """Each state goes below all that lead to it, once the edges that close a cycle are turned round."""
    following: dict[str, list[str]] = {name: [] for name in states}
    for edge in edges:
        following[edge.source].append(edge.target)
    earlier: dict[str, list[str]] = {}
    for root in states:
        walk = {} if root in earlier else {root: iter(following[root])}
        earlier.setdefault(root, [])
        while walk:
            state = next(reversed(walk))
            if (target := next(walk[state], None)) is None:
                del walk[state]
            elif target not in walk:
                if target not in earlier:
                    walk[target] = iter(following[target])
                earlier.setdefault(target, []).append(state)
    for name in TopologicalSorter(earlier).static_order():
        states[name].layer = max((states[each].layer + 2 for each in earlier[name]), default=0)


def _chain(source: Box, target: Box, label: Size) -> tuple[list[Box], Box]:
    """The boxes that an edge passes through, and the one with its label."""
    if source is target:
        return [source], Box(*label)
    direction = 1 if source.layer < target.layer else -1
    between = [Box(0, 0, layer) for layer in range(source.layer + direction, target.layer, direction)]
    between[0].width, between[0].height = label
    chain = [source, *between, target]
    for upper, lower in pairwise(chain[::direction]):
        upper.below.append(lower)
        lower.above.append(upper)
    return chain, between[0]


def _order(layers: list[list[Box]]) -> None:
    """Sort each layer by where its neighbours are, down and up in turn, and keep the order with fewest crossings."""
    place = {box: float(index) for layer in layers for index, box in enumerate(layer)}
    best, fewest = [list(layer) for layer in layers], _crossings(layers, place)
    for sweep in range(_SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            layer.sort(key=lambda box: fmean(place[each] for each in (box.below if sweep % 2 else box.above) or [box]))
            place.update((box, index) for index, box in enumerate(layer))
        if (count := _crossings(layers, place)) < fewest:
            best, fewest = [list(layer) for layer in layers], count
    layers[:] = best


def _crossings(layers: Sequence[Sequence[Box]], place: Mapping[Box, float]) -> int:
    count = 0
    for layer in layers:
        ends: list[float] = []
        for end in (end for box in layer for end in sorted(place[each] for each in box.below)):
            count += len(ends) - bisect_right(ends, end)
            insort(ends, end)
    return count


def _place_across(layers: Sequence[Sequence[Box]]) -> float:
    """Draw each box towards its neighbours, as far as the boxes beside it allow. Returns the whole width."""
    for sweep in range(2 * _SWEEPS + 1):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            near = [box.above if sweep == 0 else [*box.above, *box.below] for box in layer]
            _settle(layer, [fmean(each.x for each in boxes or [box]) for box, boxes in zip(layer, near, strict=True)])
    boxes = [box for layer in layers for box in layer]
    shift = _MARGIN - min(box.x - box.width / 2 for box in boxes)
    for box in boxes:
        box.x += shift
    return max(box.x + box.width / 2 + box.spare for box in boxes) + _MARGIN


def _settle(layer: Sequence[Box], wanted: Sequence[float]) -> None:
    """The nearest places that keep the order and the gaps: boxes that would collide move as one, to their mean."""
    steps = (left.width / 2 + left.spare + _GAP_ACROSS + right.width / 2 for left, right in pairwise(layer))
    offsets = list(accumulate(steps, initial=0.0))
    groups: list[tuple[float, int]] = []
    for offset, place in zip(offsets, wanted, strict=False):
        total, count = place - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > total / count:
            total, count = total + groups[-1][0], count + groups.pop()[1]
        groups.append((total, count))
    bases = (total / count for total, count in groups for _ in range(count))
    for box, base, offset in zip(layer, bases, offsets, strict=False):
        box.x = base + offset


def _port(state: Box, towards: Box) -> float:
    """Lines meet a state side by side, in the order in which they come."""
    side = sorted(state.below if towards.layer > state.layer else state.above, key=lambda box: box.x)
    return state.x + (side.index(towards) - (len(side) - 1) / 2) * min(20, (state.width - 24) / len(side))


def _path(chain: Sequence[Box], heights: Sequence[float]) -> str:
    """Straight through each layer, and curved in the gaps between them."""
    first, last = chain[0], chain[-1]
    down = 1 if first.layer < last.layer else -1
    across = [_port(first, chain[1]), *(box.x for box in chain[1:-1]), _port(last, chain[-2])]
    parts = [f"M{across[0]:.1f} {first.y + down * first.height / 2:.1f}"]
    for (box, x), (onto, next_x) in pairwise(zip(chain, across, strict=True)):
        # A line may start to turn within its own label's height, which makes for gentler curves.
        leaves = box.y + down * (heights[box.layer] / 2 if box.layer % 2 == 0 else box.height / 4)
        arrives = onto.y - down * (heights[onto.layer] / 2 if onto.layer % 2 == 0 else onto.height / 4)
        arrives -= down * 7 * (onto is last)
        middle = (leaves + arrives) / 2
        parts.append(f"V{leaves:.1f}C{x:.1f} {middle:.1f} {next_x:.1f} {middle:.1f} {next_x:.1f} {arrives:.1f}")
    return "".join(parts) + f"V{last.y - down * (last.height / 2 + 1):.1f}"


def _loop(state: Box, label: Box) -> str:
    side, far = state.x + state.width / 2, label.x - label.width / 2 + 6
    bend = f"C{far:.1f} {label.y - 16:.1f} {far:.1f} {label.y + 16:.1f}"
    return f"M{side:.1f} {state.y - 8:.1f}{bend} {side + 1:.1f} {state.y + 8:.1f}"
