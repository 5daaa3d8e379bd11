"""The geometry of graphs and charts."""

import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from purecore.web import charts
from purecore.web.layout import Edge, lay_out

STATES = "ABCDEFG"
EDGES = st.builds(Edge, st.sampled_from(STATES), st.sampled_from(STATES), st.tuples(st.integers(30, 190), st.just(38)))


def is_at(box, x, y):
    return abs(x - box.x) <= box.width / 2 + 2 and abs(y - box.y) <= box.height / 2 + 2


@given(st.lists(EDGES, max_size=16))
def test_no_box_meets_another_and_each_line_joins_its_states(edges):
    layout = lay_out(dict.fromkeys(STATES, (84, 36)), edges)
    boxes = [*layout.states.values(), *(route.label for route in layout.routes)]

    for box in boxes:
        assert box.width / 2 <= box.x <= layout.width - box.width / 2
        assert box.height / 2 <= box.y <= layout.height - box.height / 2
    for a, b in combinations(boxes, 2):
        assert abs(a.x - b.x) >= (a.width + b.width) / 2 - 0.01 or abs(a.y - b.y) >= (a.height + b.height) / 2 - 0.01
    for edge, route in zip(edges, layout.routes, strict=True):
        numbers = [float(each) for each in re.findall(r"-?[\d.]+", route.path)]
        end_x = numbers[-2 if edge.source == edge.target else -3]
        assert is_at(layout.states[edge.source], *numbers[:2])
        assert is_at(layout.states[edge.target], end_x, numbers[-1])


@given(st.lists(st.none() | st.just(0.0) | st.floats(1e-6, 1e9), min_size=1), st.none() | st.floats(0.01, 1e6))
def test_a_chart_holds_every_value_in_proportion(values, limit):
    chart = charts.plot(list(map(str, range(len(values)))), {"p95": values}, [limit] * len(values))

    assert 2 <= len(chart.ticks) <= 6
    assert [point.value for point in chart.series["p95"]] == [value for value in values if value is not None]
    for point in chart.series["p95"]:
        assert 0 < point.x < 100
        assert point.y >= 0
        assert abs(1 - point.y / 100 - point.value / chart.ticks[-1][1]) < 0.001
    if highest := max(filter(None, values), default=0):
        assert highest > chart.ticks[-1][1] / 8, "A distant limit has flattened the values."
    assert bool(chart.limits) != bool(chart.far_limits) or limit is None
