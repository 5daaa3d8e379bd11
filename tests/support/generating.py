"""The cases of one generator alone, without those of the signature."""

from purecore.lowering.blocks import add_block_cases
from purecore.lowering.case_set import CaseSet
from purecore.lowering.flows.planner import add_flow_cases
from purecore.lowering.generated import with_defaults
from purecore.model.plan.settings import Kind


def flow_cases(flow, artifacts, seed, options):
    add_flow_cases(flow, artifacts, seed, with_defaults(options), cases := CaseSet())
    return cases.finish(flow, Kind.UNIT)


def block_cases(block, artifacts, seed):
    add_block_cases(block, artifacts, seed, with_defaults({"spread": 0}), cases := CaseSet())
    return cases.finish(block, Kind.UNIT)
