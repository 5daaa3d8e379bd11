"""The five kinds of test, and the one table of what a config or a test line may set.

Checks, suggestions, completion, hover and the config's schema all read this table.
"""

from __future__ import annotations

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from purecore.model.values import Value

BILLION = 10**9
LARGEST_SEED = 2**53 - 1

# Each is a header of a suite, and a key of its config.
IDENTITY_KEYS = ("suite", "agent", "intent")


class Kind(StrEnum):
    UNIT = "unit"
    LOAD = "load"
    STRESS = "stress"
    CHAOS = "chaos"
    SECURITY = "security"


class Form(Enum):
    """How a setting's text is read."""

    WHOLE_NUMBER = auto()
    POSITIVE_NUMBER = auto()
    TEXT = auto()
    WORDS = auto()
    FLAG = auto()
    CHOICE = auto()


class Setting(NamedTuple):
    """One thing that can be set. A `default` of None means that it is absent unless given."""

    name: str
    form: Form
    default: Value
    summary: str
    kinds: tuple[Kind, ...] = tuple(Kind)
    least: int = 1
    most: int = BILLION
    choices: tuple[str, ...] = ()


_UNIT, _LOAD, _STRESS, _CHAOS, _SECURITY = ((kind,) for kind in Kind)

SEED = Setting("seed", Form.WHOLE_NUMBER, 0, "Decides every generated value.", least=0, most=LARGEST_SEED)

# Each of these is also a config key, with its kind in front: `stress_workers`.
_CONFIGURABLE = (
    Setting("max_events", Form.WHOLE_NUMBER, 64, "The most events that one case may cause.", _UNIT),
    Setting("repetitions", Form.WHOLE_NUMBER, 8, "How many calls the test sends.", _LOAD),
    Setting("max_events", Form.WHOLE_NUMBER, 256, "The most events that one call may cause.", _LOAD),
    Setting("rate", Form.POSITIVE_NUMBER, None, "Calls to start each second.", _LOAD),
    Setting("p95_ms", Form.POSITIVE_NUMBER, None, "The slowest allowed 95th percentile, in milliseconds.", _LOAD),
    Setting("workers", Form.WHOLE_NUMBER, 4, "How many callers run at once.", _STRESS, most=100_000),
    Setting("duration_ms", Form.WHOLE_NUMBER, 1000, "How long to run, in milliseconds.", _STRESS, most=604_800_000),
    Setting("max_failures", Form.WHOLE_NUMBER, 0, "How many calls may fail.", _STRESS, least=0),
    Setting("faults", Form.WORDS, [], "The faults to inject.", _CHAOS),
    Setting("recovery", Form.TEXT, "", "How the target recovers after a fault.", _CHAOS),
    Setting("capabilities", Form.WORDS, [], "What the target may use.", _SECURITY),
    Setting("denials", Form.WORDS, [], "What the target must not use.", _SECURITY),
)

CONFIG_SETTINGS = {f"{setting.kinds[0]}_{setting.name}": setting for setting in _CONFIGURABLE} | {"seed": SEED}

# These stand in the bundle, under their names.
RUN_SETTINGS = (
    Setting("subject", Form.TEXT, "", "What sort of thing is tested."),
    Setting("input", Form.TEXT, "", "The name of the data that the test uses."),
    Setting("invariants", Form.WORDS, [], "What must hold while the test runs."),
    *_CONFIGURABLE,
    Setting("at_once", Form.WHOLE_NUMBER, None, "How many cases are sent to a server at once.", _UNIT),
    Setting("busy", Form.WORDS, None, "The statuses with which a call that had no effect is turned away.", _STRESS),
    Setting("tolerance", Form.POSITIVE_NUMBER, None, "How far a number may be from the expected one."),
)

# These steer the generator, so the bundle shows only their effect.
CASE_OPTIONS = (
    Setting("combine", Form.WHOLE_NUMBER, None, "Cover every pair (2) or triple (3) of classes.", _UNIT, 2, 3),
    Setting("invalid", Form.FLAG, False, "Give a block or flow the invalid cases of its signature.", _UNIT),
    Setting(
        "spread", Form.WHOLE_NUMBER, None, "How many samples a block gets, or long walks a flow.", _UNIT, 0, 10_000
    ),
    Setting("paths", Form.CHOICE, "edges", "Which walks a flow gets.", _UNIT, choices=("edges", "all", "pairs")),
    Setting("max_depth", Form.WHOLE_NUMBER, None, "The most transitions in one walk.", _UNIT),
    Setting("max_paths", Form.WHOLE_NUMBER, 10_000, "The most walks.", _UNIT),
    Setting("refusals", Form.FLAG, None, "Send each event wherever it is not allowed, or nowhere.", _UNIT),
)

FLOW_OPTIONS = frozenset({"paths", "max_depth", "max_paths", "refusals"})

LINE_SETTINGS = {
    kind: {setting.name: setting for setting in (*RUN_SETTINGS, *CASE_OPTIONS) if kind in setting.kinds}
    for kind in Kind
}


def shows_rate(calls: int, rate: float) -> bool:
    """Fewer calls, or a shorter time, would fit in a queue or a burst allowance whatever the target can keep up."""
    return calls >= 5 and (calls - 1) / rate >= 0.25


def enough_for_rate(rate: float) -> int:
    """A second's worth of calls."""
    return max(int(rate) + 2, 8)
