"""A suite as a pytest file, and each case as an item."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import attrs
import pytest

from purecore.model.logic.flows import Flow
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.types import mentions_mark
from purecore.project import BadProject, Entry
from purecore.project.files import shown
from purecore.project.options import options_of, settings_of
from purecore.pytest_plugin import EMPTIED, UNTARGETED, projects_of, setting
from purecore.pytest_plugin.building import Built, Uncompiled
from purecore.pytest_plugin.logs import mask_reports, masking_logs
from purecore.pytest_plugin.sessions import Running
from purecore.reporting.runs.baseline import Baseline
from purecore.reporting.runs.printing import explanation, remarks
from purecore.runtime.bundles import Bundle
from purecore.runtime.capabilities import Capability, capabilities_of, runs_code
from purecore.runtime.checks.evidence import Evidence, words
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.kinds.examples import example_ids
from purecore.runtime.kinds.unit import runnable_cases, unreached_ids
from purecore.runtime.listeners import Summary
from purecore.runtime.options import Options
from purecore.runtime.results import Unrunnable, Verdict
from purecore.runtime.runner import is_runnable
from purecore.semantics.suite.draft import is_library
from purecore.workspace import Workspace
from purecore.workspace.collector import collector_paused
from purecore.workspace.functions import check_functions

# The item for what a test checks beyond its cases, such as its invariants.
_CHECKS = "checks"
_MOST_SHOWN = 20
_STAND_IN = "case"
_ACTIVE_MARKERS = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "timeout", "asyncio")


_LEAVING = (KeyboardInterrupt, pytest.skip.Exception, pytest.xfail.Exception, pytest.exit.Exception)


class _Entry(NamedTuple):
    """The suite as one entry of the project has it, which may give it a seed and a config of its own."""

    bundle: Bundle
    built: Built
    options: Options
    settings: Mapping[str, Any]
    has_secrets: bool


class _Group(NamedTuple):
    """What the items of one test share."""

    test: Test
    entry: _Entry
    in_process: bool
    line: int
    logs_secrets: bool


class Failure(Exception):
    """Its message is the whole report. Its traceback is that of the code under test, so that `--pdb` stops there."""


class SuiteFile(pytest.Module):
    """It passes for a module, as a file of doctests does, so that fixtures of that scope have something to last for."""

    def collect(self) -> list[pytest.Item]:
        self._running: Running | None = None
        self._obstacles: dict[tuple[int, bool], str] = {}
        self._masks: list[Any] = []
        self.hooks: Any = None
        try:
            with collector_paused():
                return self._collected()
        except (BadProject, Uncompiled) as reason:
            raise self.CollectError(str(reason)) from None

    def _collected(self) -> list[pytest.Item]:
        path, items, seen = shown(self.path), list[pytest.Item](), Counter[str]()
        try:
            entries: list[Entry | None] = [*projects_of(self.config).entries_for(self.path)] or [None]
            chosen = [_choices(self.config, entry) for entry in entries]
        except (BadProject, Unrunnable, ValueError) as reason:
            raise self.CollectError(f"The PureCore options are wrong: {reason}") from None
        if not any(options.is_target_named for options, _ in chosen):
            if isinstance(document := Workspace().parse(path), Diagnostic) or not is_library(document):
                self._lack_target(is_listed=any(each and each.place is not None for each in entries))
            return []
        for at, (options, settings) in enumerate(chosen):
            if not options.is_target_named:
                self._lack_target(is_listed=True)
            if settings in (each for _, each in chosen[:at]):
                continue
            root = Path(settings.get("root", self.path.parent)).absolute()
            built = Built(path, settings.get("config"), settings.get("seed"), root)
            if (bundle := built.bundle) is None:
                return []
            check_functions(entries[at], bundle.plan)
            entry = _Entry(bundle, built, options, settings, _has_secrets(bundle.plan.program))
            for test, line in zip(bundle.plan.tests, built.lines, strict=True):
                if is_runnable(test, options) and options.selection.wants_part_of(test):
                    seen[name := f"{test.kind}-{test.name}"] += 1
                    items += self._items(name + (f"-{seen[name]}" if seen[name] > 1 else ""), test, line, entry)
        if not items:
            self.config.stash.setdefault(EMPTIED, []).append(path)
        return items

    def setup(self) -> None:
        # pytest would work this out again for each hook of each item. By now it has read every `conftest.py`.
        self.hooks = self.ihook

    def _lack_target(self, *, is_listed: bool) -> None:
        if is_listed or self.session.isinitpath(self.path):
            advice = "Give it a `target` in `purecore.toml`, or give `--purecore-target`."
            raise self.CollectError(f"`{shown(self.path)}` has no target. {advice}")
        self.config.stash.setdefault(UNTARGETED, []).append(shown(self.path))

    def _items(self, name: str, test: Test, line: int, entry: _Entry) -> Iterator[pytest.Item]:
        options = entry.options
        # What a test denies is watched by a hook that no process can be rid of again.
        may_share = test.kind is Kind.UNIT and not (entry.settings.get("isolate") or Evidence(test, None).denials)
        in_process = may_share and Capability.IN_PROCESS in capabilities_of(options)
        group = _Group(test, entry, in_process, line, in_process and entry.has_secrets)
        named: list[tuple[str, str, frozenset[str]]] = [(name, "", frozenset())]
        if ids := _part_ids(test, entry):
            is_whole = options.selection.wants_whole(test)
            named = [(f"{name}[{id}]", id, frozenset()) for id in ids if is_whole or options.selection.wants(test, id)]
            if runs_code(options) and (test.kind is Kind.SECURITY or words(test, "invariants")):
                named.append((f"{name}-{_CHECKS}", "", frozenset(ids)))
        marks = [getattr(pytest.mark, _marker(self.config, word)) for word in (test.kind.value, *test.tags)]
        place = None
        for suffix, members in (self._variants if in_process else None) or [("", {})]:
            for title, case, others in named:
                if members:
                    item: Any = FixturedItem.from_parent(self, name=title + suffix, originalname=title, **members)
                else:
                    item = PlainItem.from_parent(self, name=title)
                item.group, item.case, item.others = group, case, others
                # They all stand on one line, whose path pytest would work out again for each.
                place = place or item.location[:2]
                item.location = (*place, item.name)
                for mark in marks:
                    item.add_marker(mark)
                yield item

    @cached_property
    def _variants(self) -> list[tuple[str, dict[str, Any]]]:
        """What pytest makes of a test function in this file: one item, or one for each parameter of its fixtures."""
        variants: list[tuple[str, dict[str, Any]]] = []
        for each in self._genfunctions(_STAND_IN, _stand_in):
            members = {
                "callobj": _stand_in,
                "fixtureinfo": each._fixtureinfo,
                "callspec": getattr(each, "callspec", None),
            }
            variants.append((each.name.removeprefix(_STAND_IN), members))
        # With no fixture to give, an item need not pass for a function, which costs time.
        return variants if any(each["fixtureinfo"].names_closure for _, each in variants) else []

    def _getobj(self) -> ModuleType:
        module = ModuleType(self.path.stem)
        module.__file__ = str(self.path)
        setattr(module, _STAND_IN, _stand_in)
        return module

    def running(self, group: _Group) -> Running:
        """One target at a time, since a `setup` may take a port or a file for itself."""
        running, key = self._running, (id(group.entry.options), group.in_process)
        if running is not None and (id(running.options), running.in_process) == key:
            return running
        self.teardown()
        try:
            if key not in self._obstacles:
                self._running = Running(group.entry.bundle, group.entry.options, in_process=group.in_process)
                self._masks.append(self._running.session.secrets.mask)
                return self._running
        except Unrunnable as reason:
            self._obstacles[key] = str(reason)
        raise Failure(self._obstacles[key])

    def teardown(self) -> None:
        running, self._running = self._running, None
        if running is not None and (problem := running.close()):
            pytest.fail(problem, pytrace=False)

    def mask_secrets(self, text: str) -> str:
        for mask in self._masks:
            text = mask(text)
        return text


def _part_ids(test: Test, entry: _Entry) -> list[str]:
    """The parts of a test that are items of their own."""
    if test.kind is Kind.UNIT and test.scenario and test.scenario.examples:
        return example_ids(test.scenario)
    ids = [case.id for case in runnable_cases(test, entry.options)] if test.kind in (Kind.UNIT, Kind.SECURITY) else []
    if ids and test.kind is Kind.UNIT and (program := entry.bundle.plan.program):
        ids += unreached_ids(test, program.artifacts[test.name], entry.options)
    return ids


def _has_secrets(program: Program | None) -> bool:
    if program is None:
        return False
    artifacts = program.artifacts.values()
    types = [type for each in artifacts for type in (each.input_type, each.result_type)]
    types += (it.type for each in artifacts if isinstance(each, Flow) for given in each.events.values() for it in given)
    return bool(program.auth or program.users or program.fixtures) or any(mentions_mark(it, "secret") for it in types)


def _stand_in() -> None:
    """pytest gives fixtures to the items of functions, so an item needs one."""


class _CaseItem(pytest.Item):
    """With no `case` it runs the whole test, and leaves the verdicts on `others` to their own items."""

    group: _Group
    case: str
    others: frozenset[str]

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        suite, group = self.parent, self.group
        running = suite.running(group)
        with masking_logs(self.config, suite.mask_secrets) if group.logs_secrets else nullcontext():
            results = running.run(group.test, self.case)
        raised, running.session.target.raised = running.session.target.raised, None
        if isinstance(raised, _LEAVING):
            raise raised
        if type(raised).__name__ == "BdbQuit":
            pytest.exit("Quitting debugger")
        if not results:
            pytest.skip("The Python types of the parameters cannot hold this invalid case.")
        unpassed = [each for each in results if each.verdict is not Verdict.PASSED and each.case not in self.others]
        if not unpassed:
            return
        is_lenient = group.entry.settings.get("allow_unchecked")
        if all(each.code == HELD or (is_lenient and each.verdict is Verdict.UNCHECKED) for each in unpassed):
            pytest.skip(unpassed[0].message)
        if (baseline := group.entry.settings.get("baseline")) is not None:
            baseline.test_began(group.entry.bundle, group.test)
            if all(map(baseline.accepts, unpassed)):
                pytest.xfail("The baseline lists this failure.")
        lines = []
        for result in unpassed[:_MOST_SHOWN]:
            first, *rest = explanation(group.entry.built.placed(group.test, result))
            lines += [f"{result.case} {result.verdict}: {first}", *(f"    {line}" for line in rest)]
        hints = [hint for hint in running.session.hints if "did not count" not in hint]
        summary = Summary(running.options.seed, hints=hints, has_fresh_values=bool(running.session.with_fresh))
        notes = (remark.replace("--run-seed", "--purecore-run-seed") for remark in remarks(summary))
        raise Failure("\n".join([*lines, *notes])).with_traceback(raised.__traceback__ if raised else None)

    @property
    def ihook(self) -> Any:
        return getattr(self.parent, "hooks", None) or super().ihook

    def add_report_section(self, when: str, key: str, content: str) -> None:
        if content:
            mask_reports(self.config)
            super().add_report_section(when, key, content)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Failure) else super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.group.line, self.name


class PlainItem(_CaseItem):
    def __init__(self, **members: Any) -> None:
        super().__init__(**members)
        # Some plugins take every item for a function's.
        self.funcargs: dict[str, object] = {}


class FixturedItem(_CaseItem, pytest.Function):
    """Its case runs in pytest's own process, within the autouse fixtures."""


def _marker(config: pytest.Config, word: str) -> str:
    """A tag must not turn into a marker that pytest or a plugin acts on."""
    name = f"tag_{word}" if word in _ACTIVE_MARKERS or word.startswith("_") else word
    if not any(re.match(rf"{re.escape(name)}\s*(?:[:(]|$)", line) for line in config.getini("markers")):
        config.addinivalue_line("markers", f"{name}: A kind or a tag of PureCore tests.")
    return name


def _choices(config: pytest.Config, entry: Entry | None) -> tuple[Options, dict[str, Any]]:
    """pytest's own options and ini settings stand for flags."""
    readers: dict[str, Any] = {"target": str, "serve": str, "hooks": str, "timeout": float, "run_seed": int}
    readers |= {"allow_unchecked": bool, "isolate": bool}
    flags = {name: read(text) for name, read in readers.items() if (text := setting(config, name))}
    if not 0 < flags.get("timeout", 1) < math.inf:
        raise ValueError("a timeout is a number of seconds above 0.")
    # What an ini file names is found from that file, wherever pytest is started.
    start = config.invocation_params.dir
    homes = {
        name: config.inipath.parent if config.inipath and not config.getoption(f"purecore_{name}") else start
        for name in ("target", "hooks")
    }
    if flags.get("hooks", "").endswith(".py"):
        flags["hooks"] = str(homes["hooks"] / flags["hooks"])
    options, settings = options_of(entry, flags), settings_of(entry, flags)
    if "baseline_path" in settings:
        settings["baseline"] = Baseline(settings["baseline_path"])
    return attrs.evolve(options, folder=options.folder or homes["target"]), settings
