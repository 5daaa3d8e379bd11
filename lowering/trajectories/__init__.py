"""A flow in; its walks as cases out, with the reason for each transition that none of them takes.

Each case has been run by the interpreter, which alone gives its steps and its expectation.
"""

from purecore.analysis.walks.completion import Completer, complete_case
from purecore.lowering.trajectories.planner import flow_cases

__all__ = ["Completer", "complete_case", "flow_cases"]
