"""An operation and its wiring as the nodes of an action and of its fixtures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal, value_expression, word
from purecore.grammar.lexing.tokens import is_plain_name
from purecore.grammar.nodes import declarations as nodes
from purecore.grammar.nodes import types as type_nodes
from purecore.grammar.nodes.checks import Skip
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.expressions import Binding, Call, Expression, Member, Name
from purecore.grammar.nodes.lines import Word
from purecore.importers.openapi.endpoints import Endpoint, Names
from purecore.importers.openapi.wiring import Origin, Wiring
from purecore.importers.schemas.names import comment
from purecore.importers.schemas.writing import Direction, Writer
from purecore.model import types as t
from purecore.model.http.operations import Response, overlaid
from purecore.model.logic.artifacts import Location
from purecore.model.values import Value


def path_expression(path: Names) -> Expression:
    found: Expression = Name(word(path[0]), NOWHERE)
    for name in path[1:]:
        found = Member(found, word(name), NOWHERE)
    return found


def _bindings(values: Mapping[str, Value]) -> tuple[Binding, ...]:
    return tuple(Binding(word(name), value_expression(value), NOWHERE) for name, value in values.items())


def fixture_items(wiring: Wiring) -> Iterator[Item]:
    for fixture, name in wiring.fixtures.items():
        given: Value = {}
        for path in wiring.filling(fixture):
            part: Value = True
            for step in reversed(path):
                part = {step: part}
            given = overlaid(given, part)
        assert isinstance(given, dict)
        call = Call(word(fixture.maker.name), (), _bindings(given), NOWHERE)
        yield nodes.Fixture(word(name), call, word("run" if fixture.shared else "case"), None, NOWHERE)


class ActionWriter:
    def __init__(self, endpoint: Endpoint, wiring: Wiring) -> None:
        self._endpoint, self._wiring, self._wires = endpoint, wiring, wiring.of[endpoint]
        self._result = None if self._wires.is_untyped else endpoint.replies.result
        self._replies = list(map(self._beyond_the_result, endpoint.replies.lines))

    def _beyond_the_result(self, line: Response) -> Response:
        """The result's type is checked anyway."""
        is_result = line.body == self._result and all(status[0] == "2" for status in line.statuses)
        return attrs.evolve(line, body=None) if is_result and line.media else line

    def roots(self) -> Iterator[tuple[t.Type, Direction]]:
        yield from ((each.type, Direction.REQUEST) for each in self._endpoint.parameters.values())
        replied = [self._result, *(it for each in self._replies for it in (each.body, *(h.type for h in each.headers)))]
        yield from ((each, Direction.REPLY) for each in replied if each is not None)

    def items(self, writer: Writer) -> Iterator[Item | Comment]:
        endpoint, node = self._endpoint, self._endpoint.operation.node
        parameters = tuple(
            nodes.Parameter(
                word(each.name),
                each.optional,
                writer.expression(each.type, Direction.REQUEST),
                None if each.location in (None, Location.PATH) else word(str(each.location)),
                self._origin(origin) if (origin := self._wires.origins.get((each.name,))) else (),
                NOWHERE,
                None if each.style is None else word(each.style),
            )
            for each in endpoint.parameters.values()
        )
        returned = None if self._result is None else writer.expression(self._result, Direction.REPLY)
        yield from comment(node["summary"].text or node["description"].text)
        signature = nodes.Signature(parameters, returned, NOWHERE)
        yield nodes.Action(word(endpoint.name), signature, tuple(self._lines(writer)), NOWHERE)
        if (lone := endpoint.body.lone_field) in endpoint.parameters and is_plain_name(lone) and endpoint.has_cases:
            reason = "Without it the form may be empty, and the form is optional."
            yield Skip(word(f"invalid.{lone}.missing"), word(endpoint.name), word(reason), NOWHERE)

    def _origin(self, origin: Origin) -> tuple[Word, ...]:
        return tuple(map(word, (self._wiring.fixtures[origin.fixture], *origin.path)))

    def _lines(self, writer: Writer) -> Iterator[nodes.ActionLine]:
        endpoint, wires = self._endpoint, self._wires
        statuses = tuple(map(literal, endpoint.replies.ok)), tuple(map(literal, endpoint.replies.rejects))
        content = None if endpoint.body.content is None else word(endpoint.body.content)
        yield nodes.Http(word(endpoint.method), word(endpoint.inputs.path), *statuses, NOWHERE, content)
        if endpoint.is_anonymous:
            yield nodes.NoAuth(NOWHERE)
        if wires.hold:
            yield nodes.Hold(word(wires.hold), NOWHERE)
        if endpoint.parameters:
            yield nodes.Example(_bindings(wires.example), NOWHERE)
        for path, origin in wires.origins.items():
            yield from [nodes.Take(tuple(map(word, path)), self._origin(origin), NOWHERE)] if path[1:] else ()
        yield from (nodes.Needs(word(self._wiring.fixtures[each]), NOWHERE) for each in wires.needs)
        yield from (nodes.Adds(word(name), tuple(map(word, path)), NOWHERE) for name, path in wires.additions.items())
        for line in self._replies:
            headers = tuple(
                type_nodes.Field(word(it.name), it.optional, writer.expression(it.type, Direction.REPLY), NOWHERE)
                for it in line.headers
            )
            body = None if line.body is None else writer.expression(line.body, Direction.REPLY)
            yield nodes.Reply(word(",".join(line.statuses)), tuple(map(word, line.media)), headers, body, NOWHERE)
        if wires.cleanup is not None:
            named = tuple(
                Binding(word(n), path_expression(path), NOWHERE) for n, path in wires.cleanup.arguments.items()
            )
            yield nodes.Cleanup(Call(word(wires.cleanup.deleter.name), (), named, NOWHERE), NOWHERE)
