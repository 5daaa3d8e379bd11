"""A round: a few steps one at a time, then some that overlap or are cut off, and then a reading of what is stored."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import inf
from time import perf_counter
from typing import TypeVar

from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.seeding import Key
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow
from purecore.model.logic.replies import is_stand_in
from purecore.model.plan.cases import CaseKind
from purecore.model.values import identity
from purecore.runtime.calls import PLAINLY, Answer, CallOptions, Reply
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.histories import Span, linearize
from purecore.runtime.checks.steps import Answered, Position, explain, likeness, position_key, position_text
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.executor import Executor, Sender
from purecore.runtime.engine.walks import Driver
from purecore.runtime.kinds.sending import send
from purecore.runtime.results import Finding, Stopped, Verdict, failed, unchecked

_T = TypeVar("_T")

_MOST_SET_UP = 7
_MOST_READS = 8
_CUT_OFF = ("timeout", "disconnected", "exited")
NOTHING_READ = "No event has an `expect` that shows what is stored, so nothing could be read back."


class Round:
    """Its arguments are chosen from the flow's real state, so they hold only ids that this round was given."""

    def __init__(
        self, context: TestContext, scout: Scout, executor: Executor, key: Key, *, shared: bool = False
    ) -> None:
        self.driver = Driver(executor, context.settings, scout.flow, shared=shared)
        self.history: list[tuple[Span, Answered]] = []
        self.has_read = False
        self._unread: Answered | None = None
        self._context, self._scout, self._key, self._chance = context, scout, key, key.stream()
        self._busy = words(context.test, "busy")

    def pick(self, options: Sequence[_T]) -> _T:
        return options[next(self._chance) % len(options)]

    def pick_step(self, options: Sequence[Node]) -> Node:
        """Each transition is as likely as any other."""
        wanted = self.pick(list(dict.fromkeys(each.transition for each in options)))
        return self.pick([each for each in options if each.transition is wanted])

    def here(self) -> Node:
        """The flow's real state, from which to see what each event would do."""
        driver = self.driver
        return Node({}, *driver.at, tuple(driver.chosen), sent=len(driver.done))

    def onward(self) -> list[Node]:
        return self._scout.children(self.here())

    async def set_up(self, is_ready: Callable[[], bool] = lambda: True) -> None:
        """Starts the flow, and takes some steps that change it, and further ones until it `is_ready`."""
        cases = [each for each in self._context.test.cases or () if each.kind is not CaseKind.INVALID]
        if not cases:
            raise Stopped(unchecked(f"`{self._scout.flow.name}` has no valid inputs to start on."))
        await self.driver.begin(self.pick(cases).inputs)
        least = self.pick(range(_MOST_SET_UP))
        for taken in range(4 * _MOST_SET_UP):
            moving = [each for each in self.onward() if each.has_moved and each.state not in self._scout.flow.terminals]
            if not moving or (taken >= least and is_ready()):
                return
            self.driver.follow(
                await self.driver.send(await self.prepare(self.pick_step(moving)), self._sender(PLAINLY))
            )

    async def prepare(self, node: Node) -> Answered:
        assert node.send is not None and node.send.event is not None
        return await self.driver.prepare(node.send.event, node.send.arguments)

    async def send(self, prepared: Answered, options: CallOptions = PLAINLY) -> Reply:
        """Notes the call in the history. One that is cut off or gets a 5xx may take effect at any later time."""
        start = perf_counter()
        sent = await self.driver.send(prepared, self._sender(options))
        assert sent.reply is not None
        reply, end = sent.reply, perf_counter()
        if reply.answer is Answer.UNKNOWN:
            raise Stopped(unchecked(reply.message))
        if str(reply.status) in self._busy:
            return reply
        if self.is_lost(reply):
            self.history.append((Span(start, inf, optional=True), prepared))
        else:
            self.history.append((Span(start, end), sent))
        return reply

    def is_lost(self, reply: Reply) -> bool:
        is_cut_off = reply.answer is Answer.BROKEN and reply.code in _CUT_OFF
        return is_cut_off or ((reply.status or 0) >= 500 and str(reply.status) not in self._busy)

    def settle(self) -> None:
        """The target's process has gone, so a call that has not taken effect by now never will."""
        now = perf_counter()
        self.history = [(span._replace(end=min(span.end, now)), sent) for span, sent in self.history]

    async def read_back(self) -> None:
        scout, node = self._scout, self.here()
        for _, sent in self.history:
            # Any order will do here, as it only shows which keys there may be.
            after = explain(scout.flow, self.driver.settings, Position(node.state, node.names), sent)
            if after.steps:
                self.driver.note_choices(sent, after.transition)
                node = Node({}, *after.after, tuple(self.driver.chosen))
        for event in scout.readers(node.state):
            for arguments in self._distinct(event, (self.here(), node)):
                reply = await self.send(read := await self.driver.prepare(event, arguments))
                self._unread = self._unread or (read._replace(reply=reply) if self.is_lost(reply) else None)
                self.has_read |= reply.accepted

    def _distinct(self, event: str, nodes: Sequence[Node]) -> Iterator[Names]:
        keys = [each.path[0] for each in self._scout.arguments.slots(event)]
        found: dict[Hashable, Names] = {}
        for node in nodes:
            for each in self._scout.arguments.candidates(node, event, anywhere=True, every_key=True):
                if not is_stand_in(each):
                    found.setdefault(identity([each.get(name) for name in keys]), each)
        return iter(list(found.values())[: 2 * _MOST_READS])

    def judge(self, code: str, message: str) -> tuple[Finding | None, tuple[int, ...]]:
        """What is wrong with the history, if anything is, and the calls that took effect in the order found."""
        flow, settings, history = self._scout.flow, self.driver.settings, self.history
        if self._unread is not None:
            unread = failed(code, "What was stored could not be read back.", actual=self.driver.text_of(self._unread))
            return self.driver.narrated(unread.showing(calls=self._timeline([len(history) - 1]))), ()

        def step(at: Position, call: int) -> Position | None:
            after, steps, finding, *_ = explain(flow, settings, at, history[call][1])
            return after if steps and (finding is None or finding.verdict is Verdict.UNCHECKED) else None

        order = linearize(
            [span for span, _ in history],
            self.driver.at,
            step,
            position_key,
            likeness=lambda call: likeness(history[call][1]),
        )
        if order is None:
            return unchecked("There are too many orders of these calls to search."), ()
        if not order.stuck:
            return None, order.calls
        stuck = [call for call in order.stuck if not history[call][0].optional] or list(order.stuck)
        cause = explain(flow, settings, order.state, history[stuck[0]][1]).finding
        if cause is not None and cause.verdict is Verdict.ERROR:
            return self.driver.narrated(cause), ()
        finding = failed(code, message, calls=self._timeline(stuck), state=position_text(flow, order.state))
        if cause is not None:
            finding = finding.showing(cause=f"`{history[stuck[0]][1].event}`: {cause.message}", **dict(cause.details))
        return self.driver.narrated(finding), ()

    def _timeline(self, stuck: Sequence[int]) -> str:
        """The calls that no order explains, with those before them that may have changed anything."""
        began, last = min(span.start for span, _ in self.history), max(self.history[call][0].end for call in stuck)
        lines = []
        for call, (span, sent) in sorted(enumerate(self.history), key=lambda each: each[1][0].start):
            is_refused = sent.reply is not None and not sent.reply.took_effect
            if call in stuck or (
                span.start < last and not is_refused and self._scout.arguments.changes_target(sent.event)
            ):
                times = "-".join("" if each == inf else f"{(each - began) * 1000:.1f}" for each in span[:2])
                lines.append(f"{'!' if call in stuck else ' '} {times} ms  {self.driver.text_of(sent)}")
        return "\n".join(lines)

    def _sender(self, options: CallOptions) -> Sender:
        return lambda executor, call: send(self._context, executor, call, options)


def scout_for(context: TestContext) -> Scout:
    assert isinstance(context.artifact, Flow)
    return Scout.of(context.artifact, context.artifacts)
