"""What a flow's effects say of its numeric variables, beyond their declared types."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.analysis.mutation.measures import Grid, Measures, grid_of_type, joined
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, SetEffect

_MOST_ROUNDS = 6


def variable_grids(flow: Flow, artifacts: Mapping[str, Artifact]) -> dict[str, Grid | None]:
    """A `Decimal` that only ever takes in cents has no finer values, so its edges are a cent apart."""
    dense = [
        it for it in flow.variables if isinstance(t.resolved(it.type), t.DecimalType) and not grid_of_type(it.type)
    ]
    writes = [it for each in flow.transitions for it in each.effects if isinstance(it, SetEffect)]
    grids = {each.name: Measures(artifacts).grid(each.initial) for each in dense}
    for _ in range(_MOST_ROUNDS):
        measures = Measures(artifacts, grids)
        wider = {
            name: joined([grid, *(measures.grid(it.value) for it in writes if it.name == name)])
            for name, grid in grids.items()
        }
        if wider == grids:
            return grids
        grids = wider
    return {}
