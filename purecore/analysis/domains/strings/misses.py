"""Further strings that just miss a pattern or a format, each aimed at one classic fault in a validator."""

from __future__ import annotations

from functools import lru_cache

from purecore.analysis.domains.strings.finder import edited, plan_for, unbroken
from purecore.analysis.domains.strings.hints import Flavour, style_of
from purecore.analysis.domains.strings.plans import StringPlan, choose_plan
from purecore.analysis.domains.strings.recipes import PATTERN_BREAKS, RECIPES
from purecore.analysis.domains.strings.wanted import Wanted
from purecore.analysis.seeding import Key


def near_misses(wanted: Wanted, key: Key, hint: str = "") -> list[tuple[str, str]]:
    """Wanted strings, each with a label that can stand in an id. The key does not change the labels."""
    return [(label, plan.make(key.child(label).stream())) for label, plan in _plans(wanted, style_of(hint))]


@lru_cache(maxsize=1024)
def _plans(wanted: Wanted, style: Flavour) -> list[tuple[str, StringPlan]]:
    if wanted.not_format is not None:
        # The first break is the one that `find_string` gives.
        breaks = list(RECIPES[wanted.not_format].breaks.items())[1:]
    elif wanted.not_pattern is not None:
        breaks = list(PATTERN_BREAKS.items())
    else:
        return []
    valid = unbroken(wanted)
    windows = [valid]
    if valid.max_length:
        # A break that adds a character needs room for it.
        windows.append(valid._replace(min_length=max(0, valid.min_length - 1), max_length=valid.max_length - 1))
    plans = []
    for label, edit in breaks:
        bases = (plan_for(window, style) for window in windows)
        plan = choose_plan(wanted, (edited(base, edit) for base in bases if isinstance(base, StringPlan)))
        if isinstance(plan, StringPlan):
            plans.append((label, plan))
    return plans
