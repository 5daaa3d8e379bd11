"""Checks fixtures, `from`, `cleanup` and `auth`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import attrs

from purecore.grammar.nodes import declarations as nodes
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.expressions import Call
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.http.operations import usual_sources
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact, Parameter
from purecore.model.logic.flows import NOBODY
from purecore.model.plan.program import Program
from purecore.model.plan.services import AuthScheme, Carrier, Fixture, Lifetime
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import unknown_word
from purecore.semantics.artifacts.routes import HEADER_NAME
from purecore.semantics.cycles import check_cycles
from purecore.semantics.expressions.calls import artifact_call
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Typed
from purecore.semantics.expressions.signatures import Signature, find_signature, fixture_type
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort

_AT_RUN_TIME = Context({}, sees_fixtures=True, sees_environment=True)


def check_fixture(node: nodes.Fixture, work: Work) -> Fixture | None:
    checker = Checker(work)
    work.define(node.name, Sort.FIXTURE, fixture_type(node, work))
    cleanup = node.cleanup and check_cleanup(node.cleanup, checker, _AT_RUN_TIME)
    if (called := _find_callable(node.call, work)) is None:
        return None
    if any(isinstance(line, nodes.Example) for line in _lines_of(called, work)):
        called = _retyped(called, _in_part)
    call = artifact_call(checker, node.call, called, _AT_RUN_TIME, may_omit=[each.name for each in called.parameters])
    lifetime = Lifetime(node.scope.text) if node.scope else Lifetime.CASE
    return Fixture(node.name.text, call, lifetime, cleanup, span=node.name.span)


def check_cleanup(node: Call, checker: Checker, context: Context) -> e.ArtifactCall | None:
    if (called := _find_callable(node, checker.work)) is None:
        return None
    supplied = [each.name for each in called.parameters if each.source]
    # As with `from`, a run says so if a value is absent.
    checker, called = Checker(checker.work, unguarded=True), _with_text_in_path(called, checker.work)
    return artifact_call(checker, node, called, context._replace(sees_fixtures=True), may_omit=supplied)


def _find_callable(node: Call, work: Work) -> Signature | None:
    called = find_signature(node.function, work)
    if called and called.has_events:
        message = f"`{called.name}` waits for events, which a caller cannot send."
        work.error(DeclarationCode.CALL_NOT_ALLOWED, message, node.function.span)
    return called


def check_origins(parameters: Iterable[nodes.Parameter], signature: Signature, checker: Checker) -> None:
    """Each `from` names a fixture's result, or a field of it, that suits the parameter."""
    types = {each.name: t.read_type(each) for each in _with_text_in_path(signature, checker.work).parameters}
    for node in parameters:
        if node.origin:
            checked_origin(node.origin, types[node.name.text], checker)


def checked_origin(origin: Sequence[Word], wanted: t.Type, checker: Checker) -> e.Expression | None:
    if (fixture := checker.work.find(Sort.FIXTURE, origin[0])) is None:
        return None
    span = origin[0].span
    found = Typed(e.Name(origin[0].text), fixture_type(fixture, checker.work))
    for field in origin[1:]:
        # A service's own replies are often declared optional, and a run says so if one is absent.
        present = Typed(found.expression, t.without_null(found.type))
        found, span = checker.member(present, field, span), span.through(field.span)
    checker.assign(Typed(found.expression, t.without_null(found.type)), wanted, span)
    return found.expression


def _lines_of(signature: Signature, work: Work) -> Sequence[object]:
    node = work.peek(Sort.ARTIFACT, signature.name)
    return node.body if isinstance(node, nodes.Action) else ()


def _retyped(signature: Signature, change: Callable[[Parameter], t.Type]) -> Signature:
    return signature._replace(parameters=tuple(attrs.evolve(it, type=change(it)) for it in signature.parameters))


def _with_text_in_path(signature: Signature, work: Work) -> Signature:
    """A path has only text, so there a number will do for a string."""
    path = "".join(line.path.text for line in _lines_of(signature, work) if isinstance(line, nodes.Http))
    return _retyped(
        signature,
        lambda it: (
            t.either([it.type, t.INT]) if f"{{{it.name}}}" in path and t.Shape.STRING in t.shapes(it.type) else it.type
        ),
    )


def _in_part(parameter: Parameter) -> t.Type:
    """A record may lack the fields that are to be generated."""

    def relaxed(type: t.Alternative) -> t.Type:
        if not isinstance(type, t.RecordType):
            return type
        return attrs.evolve(type, fields=tuple(attrs.evolve(each, optional=True) for each in type.fields))

    return t.either(map(relaxed, t.alternatives(parameter.type)))


def check_auth(node: nodes.Auth, work: Work) -> AuthScheme:
    checker = Checker(work)
    wanted = t.UnionType((t.STRING, t.INT, t.NULL))
    values = tuple(checker.check(value, wanted, _AT_RUN_TIME) for value in node.values)
    user = node.user.text if node.user else None
    if node.user and user == NOBODY:
        work.error(
            DeclarationCode.REPEATED_NAME, f"`as {NOBODY}` means no credentials, so it names no user.", node.user.span
        )
    if node.scheme.text == "bearer":
        return AuthScheme(Carrier.HEADER, "Authorization", values, "Bearer ", user, span=node.span)
    carrier = Carrier(node.scheme.text)
    if node.name and carrier is not Carrier.QUERY and not HEADER_NAME.fullmatch(node.name.text):
        work.error(DeclarationCode.BAD_ROUTE, f"`{node.name.text}` cannot be the name of a {carrier}.", node.name.span)
    name = node.name.text if node.name else "Authorization"
    return AuthScheme(carrier, name, values, node.prefix.text if node.prefix else "", user, span=node.span)


def check_users(flows: Iterable[logic.Flow], program: Program) -> Iterator[Diagnostic]:
    known = [NOBODY, *(each.user for each in program.users if each.user)]
    events = (line.event for flow in flows for line in flow.body if isinstance(line, logic.Transition))
    for user in (each.user for each in events if isinstance(each, logic.CallEvent) and each.user):
        if user.text not in known:
            message = f"No `auth` line ends with `as {user.text}`."
            yield unknown_word(DeclarationCode.UNKNOWN_NAME, message, user.text, user.span, known)


def check_fixture_needs(fixtures: Mapping[str, Fixture], artifacts: Mapping[str, Artifact]) -> Iterator[Diagnostic]:
    needs = {name: _needs(fixture, artifacts) for name, fixture in fixtures.items()}
    for _, found in check_cycles(needs, "needs", "Give one of these fixtures its argument directly."):
        yield found
    for name, fixture in fixtures.items():
        for other, span in needs[name].items():
            if fixture.per is Lifetime.RUN and other in fixtures and fixtures[other].per is Lifetime.CASE:
                message = f"`{name}` lasts for the run, so it cannot use `{other}`, which lasts for one case."
                yield Diagnostic(DeclarationCode.BAD_FIXTURE, message, span, help=f"Add `per run` to `{other}`.")


def _needs(fixture: Fixture, artifacts: Mapping[str, Artifact]) -> dict[str, Span]:
    """The fixtures that must exist first. A clean-up may read the fixture that it undoes."""
    needs: dict[str, Span] = {}
    for call in filter(None, (fixture.call, fixture.cleanup)):
        sources = [p.source for p in artifacts[call.artifact].parameters if p.source and p.name not in call.arguments]
        sources += usual_sources(artifacts[call.artifact])
        for name in (name for each in (call, *sources) for name in e.free_names(each)):
            if call.span and (call is fixture.call or name != fixture.name):
                needs.setdefault(name, call.span)
    return needs
