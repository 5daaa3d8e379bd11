"""Compares two suites or libraries, declaration by declaration. With no change, they are proved equivalent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from purecore.analysis.differences.changes import Change, Sort
from purecore.analysis.differences.contracts import contract_changes
from purecore.analysis.differences.essences import NEW, Essences, rebuilt, renamed
from purecore.analysis.differences.logic import block_changes, flow_changes
from purecore.analysis.differences.pairs import Examples, Pair
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.budget import Overworked, limited_effort
from purecore.model.logic.flows import Flow
from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import Reason
from purecore.model.plan.program import Program
from purecore.model.plan.suite import Suite, TestRequest
from purecore.model.source.spans import Span

# Of an action, what `contract_changes` compares by meaning.
_CONTRACT = ("name", "parameters", "outputs", "named_outputs", "requires", "ensures")
_NO_LOGIC = ("name", "parameters", "http", "requires", "always")


class Version(NamedTuple):
    """A library has no `suite`. `cases_of` generates the unit cases of an artifact."""

    program: Program
    suite: Suite | None
    cases_of: Callable[[Artifact], Iterable[Case]]


def compare(old: Version, new: Version) -> Iterator[Change]:
    before, after = old.program.artifacts, new.program.artifacts
    both = {**before, **renamed(after, lambda name: NEW + name)}
    essences, helpers = Essences(both), _helpers(old) | _helpers(new)

    def examples(name: str) -> Iterator[Case]:
        yield from new.cases_of(after[name])
        yield from old.cases_of(before[name])

    for name in {**after, **before}:
        if name in before and name in after:
            yield from _changes(Pair(name, both, essences), partial(examples, name))
        elif name not in helpers:
            yield Change(name, Sort.ADDED, span=after[name].span) if name in after else Change(name, Sort.REMOVED)
    earlier, later = dict(_others(old)), dict(_others(new))
    for name, (essence, span) in (earlier | later).items():
        if name not in earlier or name not in later:
            yield Change(name, Sort.ADDED, span=span) if name in later else Change(name, Sort.REMOVED)
        elif essence != earlier[name][0]:
            yield Change(name, Sort.CHANGED, span=span)


def _changes(pair: Pair, examples: Examples) -> list[Change]:
    found: list[Change] = []
    sides = pair.old, pair.new
    try:
        if pair.essence(pair.old, ("name",)) == pair.essence(pair.new, ("name",)):
            return []
        with limited_effort():
            found += contract_changes(pair, examples)
        found += _promises_changed(pair)
        if any(isinstance(each, Action) for each in sides):
            if pair.essence(pair.old, _CONTRACT) != pair.essence(pair.new, _CONTRACT):
                found.append(pair.change(Sort.CHANGED, note="Its sort, its route or another of its lines has changed."))
            return found
        if pair.essence(pair.old.http) != pair.essence(pair.new.http):
            found.append(pair.change(Sort.CHANGED, "its route"))
        if pair.essence(pair.old, _NO_LOGIC) != pair.essence(pair.new, _NO_LOGIC):
            found += (flow_changes if any(isinstance(each, Flow) for each in sides) else block_changes)(pair, examples)
    except (Overworked, RecursionError):
        found.append(pair.doubt(Reason.BOUND))
    return found


def _promises_changed(pair: Pair) -> Iterator[Change]:
    """A flow's `always` lines have no say in its results, so no walk would tell them apart."""
    old, new = ({rule.name: rule for rule in getattr(each, "always", ())} for each in (pair.old, pair.new))
    for name, rule in (old | new).items():
        if name not in old or name not in new:
            yield pair.change(Sort.ADDED if name in new else Sort.REMOVED, f"always `{name}`", rule.span)
        elif pair.essence(old[name].condition) != pair.essence(rule.condition):
            yield pair.change(Sort.CHANGED, f"always `{name}`", rule.span)


def _helpers(version: Version) -> set[str]:
    """The blocks that count only through those that call them, since nothing tests them."""
    called: set[str] = set()

    def note(expression: e.Expression) -> e.Expression:
        called.update(each.artifact for each in e.walk(expression) if isinstance(each, e.ArtifactCall))
        return expression

    artifacts = version.program.artifacts
    rebuilt(artifacts, note)
    requests = version.suite.requests if version.suite else ()
    tested = {each.name for each in requests if isinstance(each, TestRequest)}
    return {name for name in called - tested if artifacts[name].type == "block"}


def _others(version: Version) -> Iterator[tuple[str, tuple[bytes, Span | None]]]:
    """All that has no logic to compare, by a name that stays when others come and go."""
    program, suite, seen = version.program, version.suite, Counter[str]()
    named: list[tuple[str, Any]] = [(f"entity {name}", each) for name, each in program.entities.items()]
    named += ((f"fixture {name}", each) for name, each in program.fixtures.items())
    named += (("auth", each) for each in program.auth)
    named += ((f"auth as {each.user}", each) for each in program.users)
    named += ((f"store {each.entity}", each) for each in program.stores)
    named += ((f"case {each.id} on {each.artifact}", each) for each in program.cases)
    named += ((f"skip {each.id} on {each.artifact}", each) for each in program.skips)
    named += ((f"policy {each.name}", each) for each in program.policies)
    named += ((f"test {each.name}", each) for each in program.dataset_tests)
    named += ((f"test {each.name}", each) for each in program.template_tests)
    if suite is None:
        # Other files use a library's types.
        named += ((f"type {name}", each) for name, each in program.types.items())
    essences = Essences()
    for request in suite.requests if suite else ():
        assert suite is not None
        if isinstance(request, TestRequest):
            name = f"{request.kind} {request.name}"
            essence = essences.of(({**suite.defaults[request.kind], **request.settings}, request.options))
        else:
            scenario = request.scenario
            name = f"scenario {scenario.entity}" + (
                f": {scenario.name}" if scenario.name else f".{scenario.runs[0].action}"
            )
            essence = essences.of((scenario, {kind: suite.defaults[kind] for kind in request.kinds}))
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}.{seen[name]}", (essence, request.span)
    for name, each in named:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}.{seen[name]}", (essences.of(each), getattr(each, "span", None))
