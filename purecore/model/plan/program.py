"""All that a suite and the files it uses declare."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import attrs

from purecore.model.http.operations import usual_sources
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.claims import DatasetTest, Policy, Skip, TemplateTest, WrittenCase
from purecore.model.plan.services import AuthScheme, Fixture
from purecore.model.plan.stores import Store
from purecore.model.types.composite import Definition, RecordType


@attrs.frozen(eq=False, kw_only=True)
class Program:
    """No artifact calls itself, even through others, and no fixture needs itself.

    A program read back from a bundle stops at `users`: the rest has become tests, or is not for running.
    """

    types: Mapping[str, Definition] = attrs.Factory(dict)
    entities: Mapping[str, RecordType] = attrs.Factory(dict)
    artifacts: Mapping[str, Artifact] = attrs.Factory(dict)
    fixtures: Mapping[str, Fixture] = attrs.Factory(dict)
    auth: tuple[AuthScheme, ...] = ()
    stores: tuple[Store, ...] = ()
    users: tuple[AuthScheme, ...] = ()
    cases: tuple[WrittenCase, ...] = ()
    skips: tuple[Skip, ...] = ()
    policies: tuple[Policy, ...] = ()
    dataset_tests: tuple[DatasetTest, ...] = ()
    template_tests: tuple[TemplateTest, ...] = ()


def fixtures_behind(program: Program, expressions: Iterable[e.Expression]) -> list[str]:
    """The fixtures that expressions read, and those that these need in turn."""
    pending, found = list(expressions), []
    while pending:
        for name in e.free_names(pending.pop()):
            if name in program.fixtures and name not in found:
                found.append(name)
                call = program.fixtures[name].call
                parameters = program.artifacts[call.artifact].parameters
                pending += [call, *(p.source for p in parameters if p.source and p.name not in call.arguments)]
                pending += usual_sources(program.artifacts[call.artifact])
    return found
