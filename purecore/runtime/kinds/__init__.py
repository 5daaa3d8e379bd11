"""A test in; its results out, through its context. There is a runner for each of the five kinds."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from importlib import import_module

from purecore.model.plan.plan import Test
from purecore.runtime.engine.context import TestContext

Runner = Callable[[TestContext], Awaitable[None]]


def runner_for(test: Test) -> Runner:
    """Each is loaded when it is first needed, with the libraries that it alone uses."""
    if test.dataset_test is not None:
        from purecore.runtime.datasets import run_dataset_test

        return run_dataset_test
    if test.template_test is not None:
        from purecore.runtime.templates import run_template_test

        return run_template_test
    runner: Runner = import_module(f"{__name__}.{test.kind}").run
    return runner
