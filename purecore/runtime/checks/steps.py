"""Whether a flow that holds data explains one answer, and where that leaves it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import HEADERS, REPLY, STATUS, UNNAMED, ExpectEffect, Flow, Transition, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Save, saves_value
from purecore.model.logic.printing import expression_text
from purecore.model.logic.replies import claims_of, is_stand_in
from purecore.model.logic.walks import Unmet, Walk
from purecore.model.source.suggestions import listed
from purecore.model.types.comparing import close
from purecore.model.values import Value, identity, value_text
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.checks.answers import NOT_ABOUT_INPUTS
from purecore.runtime.checks.reading import Headers, ReplyInterpreter
from purecore.runtime.checks.replies import answer_text, crash, not_accepted, saves_text, transport_failure
from purecore.runtime.results import Finding, error, failed, unchecked
from purecore.runtime.transcript import Settings

_LONGEST_BODY = 120


class Position(NamedTuple):
    """Where the flow waits, and the values of its inputs, variables and outputs."""

    state: str
    names: Names


class Answered(NamedTuple):
    """An event as it was really sent. With no `reply`, it may or may not have taken effect."""

    event: str
    arguments: Names
    call: Call
    reply: Reply | None


def position_key(at: Position) -> Hashable:
    return at.state, identity(list(at.names.values()))


def likeness(sent: Answered) -> Hashable:
    """Equal for two calls that no flow can tell apart."""
    reply = sent.reply
    call = sent.event, identity(dict(sent.arguments))
    if reply is None:
        return call
    if reply.saves or reply.headers:
        return id(sent)
    return call, reply.answer, reply.status, reply.code, reply.type_error, *reply.classes, identity(reply.result)


class Explained(NamedTuple):
    """With a `finding` that is only unchecked, the walk can still go on from `after`."""

    after: Position
    steps: Sequence[WalkStep] = ()
    finding: Finding | None = None
    transition: Transition | None = None
    saves: tuple[Save, ...] = ()


class _JudgedWalk(Walk):
    reader: ReplyInterpreter
    lacks_status = False

    def meets(self, effect: ExpectEffect, names: Names) -> bool:
        if names.get(STATUS) is None and not {STATUS, HEADERS}.isdisjoint(
            set(e.free_names(effect.condition)) - set(self.names)
        ):
            self.lacks_status = True
            return True
        try:
            is_met = self.reader.holds(effect.condition, names)
        except EvaluationError:
            is_met = False
        # What a call without a reply chose is not known, so nothing can be held against an answer that shows it.
        return is_met or any(self._rests_on_unknown(claim.value, names) for claim in claims_of(effect))

    def _rests_on_unknown(self, expression: e.Expression, names: Names) -> bool:
        try:
            return is_stand_in(self.interpreter.evaluate(expression, names))
        except EvaluationError:
            return False


def explain(flow: Flow, settings: Settings, at: Position, sent: Answered) -> Explained:
    walk, reply = _JudgedWalk.at(flow, *at, Interpreter(settings.artifacts)), sent.reply
    walk.reader = ReplyInterpreter(settings.artifacts, settings.tolerance)
    transition = None
    try:
        transition = walk.choose(sent.event, sent.arguments)
        if reply is not None and (finding := _wrong_verdict(transition, sent.call, reply)):
            return Explained(at, (), finding, transition)
        walk.send(sent.event, sent.arguments, None if reply is None else _answer(reply))
        broken = (each for each in flow.always if not walk.interpreter.holds(each.condition, walk.names))
        if (rule := next(broken, None)) is not None:
            return Explained(at, (), error("always", f"The flow breaks its own `always {rule.name}` here."), transition)
    except Unmet as unmet:
        message = f"`{expression_text(unmet.effect.condition)}` does not hold."
        shown = "\n".join(walk.reader.parts(unmet.effect.condition))
        return Explained(at, (), failed("wrong_reply", message, actual=shown), transition)
    except EvaluationError as fault:
        return Explained(at, (), error("no_result", f"The flow has no result here: {fault}."), transition)
    finding = None if reply is None else _wrong_saves(walk, reply, settings)
    if walk.lacks_status:
        finding = finding or unchecked("An `expect` reads `status` or `headers`, which only an HTTP target has.")
    return Explained(Position(walk.state, walk.names), walk.steps, finding, transition, tuple(walk.interpreter.saves))


def wrong_state(flow: Flow, after: Position, shown: Value) -> Finding | None:
    """An object may have a `state` that means something else, so only the name of one of the flow's counts."""
    if after.state != UNNAMED and isinstance(shown, str) and shown in flow.outgoing and shown != after.state:
        return failed("wrong_state", "The state is wrong.", expected=after.state, actual=shown)
    return None


def _answer(reply: Reply) -> Mapping[str, Value]:
    return {REPLY: reply.result, STATUS: reply.status, HEADERS: Headers((reply.headers or {}).items())}


def _wrong_verdict(transition: Transition | None, call: Call, reply: Reply) -> Finding | None:
    if transition is not None and transition.rejects is None:
        if 400 <= (reply.status or 0) < 500 and not reply.accepted:
            return failed("rejected", "It should have been accepted.", actual=answer_text(reply))
        return not_accepted(reply)
    if finding := transport_failure(reply):
        return finding
    codes = transition.rejects if transition else None
    if _is_refused(codes or (), call, reply) or (not codes and call.anonymous and reply.status == 401):
        return None
    wanted = f"refused with {listed(map(str, codes))}" if codes else "refused"
    if reply.took_effect:
        return failed("accepted", "It should have been refused.", expected=wanted, actual=answer_text(reply))
    if reply.type_error or (reply.answer is Answer.CRASHED and not 400 <= (reply.status or 0) < 500):
        return crash(reply)
    return failed("wrong_refusal", "It was refused in another way.", expected=wanted, actual=answer_text(reply))


def _is_refused(codes: Sequence[int | str], call: Call, reply: Reply) -> bool:
    statuses = [each for each in codes if isinstance(each, int)]
    words = {reply.code, *reply.classes, *_words_in(reply.result)}
    if reply.status is None:
        # A class that the flow names is a refusal, whatever it derives from.
        is_named = not reply.accepted and not words.isdisjoint(codes)
        return is_named or (reply.answer is Answer.REJECTED and not reply.type_error and bool(statuses or not codes))
    route = call.artifact and call.artifact.http
    usual = reply.status in route.rejects if route and route.rejects else reply.status not in NOT_ABOUT_INPUTS
    is_usual = usual and 400 <= reply.status < 500
    return reply.status in statuses or (is_usual and not (codes and words.isdisjoint(codes)))


def _words_in(body: Value) -> list[str]:
    if isinstance(body, dict | list):
        return [word for part in (body.values() if isinstance(body, dict) else body) for word in _words_in(part)]
    return [body] if isinstance(body, str) else []


def _wrong_saves(walk: Walk, reply: Reply, settings: Settings) -> Finding | None:
    expected = walk.interpreter.saves
    if reply.saves is None:
        return unchecked("The rest is right, but this target does not show its saves.") if expected else None
    # A flow that never speaks of saves leaves them to the actions' own tests.
    if not walk.flow.saves or close(saves_value(expected), saves_value(reply.saves), settings.tolerance):
        return None
    return failed("wrong_saves", "The saves differ.", expected=saves_text(expected), actual=saves_text(reply.saves))


def step_text(sent: Answered) -> str:
    name, _, user = sent.event.partition(" as ")
    return f"{call_text(name, sent.arguments)}{f' as {user}' * bool(user)} -> {_reply_text(sent.reply)}"


def call_text(name: str, arguments: Names) -> str:
    given = ", ".join(f"{key} = {value_text(value)}" for key, value in arguments.items())
    return f"{name}({given})"


def _reply_text(reply: Reply | None) -> str:
    if reply is None:
        return "no reply"
    if reply.status is not None:
        # A body is not cut short, since half of a secret could not be masked.
        return f"{reply.status} {reply.text if len(reply.text) <= _LONGEST_BODY else '...'}".strip()
    return value_text(reply.result) if reply.accepted else answer_text(reply).replace("crashed", "raised", 1)


def position_text(flow: Flow, at: Position) -> str:
    values = (f"{name} = {value_text(at.names.get(name))}" for name in flow.variable_types)
    return ", ".join(filter(None, [at.state, *values]))
