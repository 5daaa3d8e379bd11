"""One bundle and one running target: what all the bundle's tests share."""

from __future__ import annotations

import asyncio
import os
import threading
from collections import Counter
from collections.abc import Container, Coroutine
from itertools import count
from typing import TYPE_CHECKING

from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.http.operations import Operation, hold_on, needs_of, sources_of
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact, Location
from purecore.model.logic.evaluator import Names
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import Program, fixtures_behind
from purecore.model.plan.services import Fixture
from purecore.model.plan.settings import Kind
from purecore.model.values import Value
from purecore.runtime.bundles import Bundle
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.capabilities import Capability, capabilities_of
from purecore.runtime.checks.replies import not_accepted
from purecore.runtime.engine.credentials import environment_of
from purecore.runtime.engine.hints import Hints
from purecore.runtime.engine.scope import Scope
from purecore.runtime.engine.shaping import add_fields, shape
from purecore.runtime.options import Options
from purecore.runtime.results import Finding, Interrupted, Stopped, Verdict
from purecore.runtime.secrets import Secrets
from purecore.runtime.secrets.calls import CallSecrets
from purecore.runtime.secrets.given import secrets_given
from purecore.runtime.targets.base import Target
from purecore.runtime.transcript import Settings

if TYPE_CHECKING:
    from purecore.analysis.domains import UsedValues
    from purecore.runtime.stores.reading import Stores

# A call in flight gets this long to finish after Ctrl-C, so that what it makes can be cleaned up.
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.1


def _stores_of(program: Program) -> Stores:
    from purecore.runtime.stores.reading import Stores

    return Stores(program)


class Session:
    def __init__(self, bundle: Bundle, options: Options, target: Target, stop: threading.Event) -> None:
        self.bundle, self.options, self.target, self.stop = bundle, options, target, stop
        self.program = program = bundle.plan.program or Program()
        self.artifacts = artifacts = program.artifacts
        self.settings = Settings(artifacts, capabilities_of(options))
        self.runs_code = self.can(Capability.CODE)
        self.environment = environment_of(bundle.plan) if self.runs_code else {}
        self.secrets = Secrets((*self.environment.values(), *secrets_given(options)))
        self.stores = _stores_of(program) if program.stores and self.runs_code else None
        for secret in self.stores.secrets() if self.stores else ():
            self.secrets.keep(secret)
        self.call_secrets = CallSecrets(program)
        self.hints = Hints()
        self.credentials: set[str] = set()
        # The calls that lead to the credentials are made before there are any.
        schemes = (*program.auth, *program.users)
        self.login_fixtures = fixtures_behind(program, (value for each in schemes for value in each.values))
        # Of those, the ones that give the credentials. The account that they log in to stays the same.
        read = (name for each in schemes for value in each.values for name in e.free_names(value))
        self.renewable = [name for name in read if name in program.fixtures]
        self._last_read: Call | None = None
        self.with_fresh = {name for name, each in artifacts.items() if t.mentions_mark(each.input_type, "fresh")}
        # Whether each base passed, by the identity of its test.
        self.bases: dict[int, dict[str, bool]] = {}
        # The first clean-up that failed since they were last reported, and how many did.
        self.failed_cleanup: tuple[Finding, int] | None = None
        # The faults of fixtures that no case was stopped by. One that has been reported is None.
        self.faulty_fixtures: dict[str, Finding | None] = {}
        # The secrets that the target's output was clean of when a test ended, and any that it printed later.
        self.unprinted: set[str] = set()
        self.late_leak: Finding | None = None
        self._lasting = Scope()
        self._holds: dict[str, str] = {}
        self._fixtures_generation = 1
        self._counts: Counter[tuple[str, ...]] = Counter()
        digits = os.urandom(10).hex()
        self._key_prefix = f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-8{digits[15:18]}-"
        self._keys = count()
        self._used_values: UsedValues | None = None
        self._may_have_probe = True
        # How many responses have come, and in how many seconds.
        self.responses, self.waited = 0, 0.0
        # It is cleared once cases that were sent at once have been too many for the server.
        self.may_overlap, self.is_overlapping = True, False
        self.unfinished: set[asyncio.Task[None]] = set()

    def can(self, capability: Capability) -> bool:
        return capability in self.settings.capabilities

    def new_key(self) -> str:
        """Shaped like a UUID, which many servers ask for. It never repeats, even under the same seed."""
        return f"{self._key_prefix}{next(self._keys):012x}"

    def count(self, label: tuple[str, ...]) -> int:
        self._counts[label] += 1
        return self._counts[label]

    def refreshed(
        self, artifact: Artifact, inputs: Names, verbatim: Container[str], label: tuple[str, ...]
    ) -> dict[str, Value]:
        """The inputs with new `fresh` values."""
        from purecore.analysis.domains import UsedValues, refreshed

        used = self._used_values = self._used_values or UsedValues()
        key = Key(self.options.seed, self.bundle.plan.suite, *label, self.count(label))
        renewed = refreshed(artifact, self.artifacts, inputs, key, verbatim, used)
        for name in used.scarce:
            self.hints.observe_repeat(name)
        for name in used.hemmed_in:
            self.hints.observe_unchanged(name)
        return renewed

    def check_stop(self) -> None:
        if self.stop.is_set():
            raise Interrupted

    def lasting(self) -> Scope:
        """The run's own scope. A target that died by accident may have lost what its fixtures made."""
        child = self.target.child
        generation = self.target.generation + (child is not None and not child.running)
        if generation > self._fixtures_generation:
            self._fixtures_generation = generation
            self.expire_fixtures()
        return self._lasting

    def expire_fixtures(self) -> None:
        self._lasting.expire(self.program.fixtures)

    async def restart(self) -> None:
        """Kill the target and start it again. What the fixtures made is meant to survive this."""
        assert self.target.child is not None
        await self.target.child.kill()
        await self.target.start()
        self._fixtures_generation = self.target.generation

    def note_credentials_work(self, call: Call, reply: Reply) -> None:
        if reply.accepted and call.artifact and call.artifact.http and call.artifact.http.method in ("GET", "HEAD"):
            self._last_read = call

    async def have_credentials_expired(self) -> bool:
        """For credentials that cannot be renewed. It asks by repeating a call that only reads."""
        return self._last_read is not None and (await self.target.call(self._last_read)).status == 401

    def can_evaluate(self, source: e.Expression) -> bool:
        """Under the model an action has no result, so what comes from one keeps the value in its case."""
        if self.runs_code:
            return True
        calls = (self.program.fixtures[name].call for name in fixtures_behind(self.program, [source]))
        return not any(isinstance(self.artifacts[call.artifact], Action) for call in calls)

    def why_held(self, artifact: Operation) -> str:
        """It is held with the fixtures that its required parameters come from."""
        if artifact.name not in self._holds:
            sources = (each.source for each in artifact.parameters if each.source and not each.optional)
            makers = (self.program.fixtures[name].call.artifact for name in fixtures_behind(self.program, sources))
            held = (name for name in (artifact.name, *makers) if hold_on(self.artifacts[name]))
            self._holds[artifact.name] = next((f"`{it}` is held. {hold_on(self.artifacts[it])}" for it in held), "")
        return self._holds[artifact.name]

    def is_stateless(self, artifact: Artifact) -> bool:
        """Whether its calls need no fixture and no clean-up, so that many can be on their way at once."""
        has_cleanup = isinstance(artifact, Action) and artifact.cleanup is not None
        if isinstance(artifact, Flow) and artifact.holds_data:
            return False
        return not (self.stores or self.program.auth or has_cleanup or sources_of(artifact) or needs_of(artifact))

    def repeats_inputs(self, artifact: Artifact | None) -> bool:
        """Whether a case sends the same values every time."""
        if artifact is None:
            return True
        return artifact.name not in self.with_fresh and not sources_of(artifact)

    def keep_credential(self, secret: str) -> None:
        self.credentials.add(secret)
        self.secrets.keep(secret)

    def absorb(self, call: Call, reply: Reply) -> None:
        """Give a reply its artifact's shape, and learn the secrets on both sides."""
        returned = reply.result
        if reply.status is not None:
            self.responses, self.waited = self.responses + 1, self.waited + reply.seconds
        if call.artifact is not None and reply.outputs is None and (reply.took_effect or reply.refused):
            shape(call.artifact, reply)
            if isinstance(call.artifact, Operation) and call.artifact.additions:
                add_fields(call.artifact, call.inputs, reply)
        if found := self.call_secrets.exchanged(call, reply, returned):
            reply.secrets = found
            self.secrets.add(found)

    async def probe(self) -> Reply | None:
        """What the target says of its own state, or else what its stores hold."""
        reply = await self.target.hook("probe") if self._may_have_probe else Reply(Answer.UNKNOWN)
        if reply.answer is Answer.UNKNOWN:
            self._may_have_probe = False
            return await self.stores.probe() if self.stores else None
        if (finding := not_accepted(reply)) is not None:
            raise Stopped(finding.saying("The target's `probe` failed.")._replace(verdict=Verdict.ERROR, code="probe"))
        return reply

    async def until_stopped(self, work: Coroutine[None, None, None]) -> None:
        """Once `stop` is set, the work is cancelled unless it soon ends by itself."""
        task = asyncio.create_task(work)
        while not (task.done() or self.stop.is_set()):
            await asyncio.wait([task], timeout=_POLL_SECONDS)
        await asyncio.wait([task], timeout=_GRACE_SECONDS)
        task.cancel()
        await asyncio.wait([task])
        if task.cancelled():
            raise Interrupted
        task.result()

    async def see_through(self, work: Coroutine[None, None, None]) -> None:
        """Finish the work even if the caller is cancelled."""
        task = asyncio.create_task(work)
        self.unfinished.add(task)
        task.add_done_callback(self.unfinished.discard)
        await asyncio.shield(task)

    def note_faulty_fixture(self, fixture: Fixture, finding: Finding) -> None:
        """It is a result of its own, unless a unit test of that action is to tell the same."""
        if not self._is_tested(fixture):
            self.faulty_fixtures.setdefault(fixture.name, finding)

    def is_harmless(self, name: str) -> bool:
        """Whether all that a fixture makes is cleaned up, lies in another's record, or is made by a test anyway."""
        for fixture in map(self.program.fixtures.__getitem__, fixtures_behind(self.program, [e.Name(name)])):
            maker = self.artifacts[fixture.call.artifact]
            is_inner = any(each.source and each.location is Location.PATH for each in maker.parameters)
            if isinstance(maker, Action) and not (
                fixture.cleanup or maker.cleanup or is_inner or self._is_tested(fixture)
            ):
                return False
        return True

    def _is_tested(self, fixture: Fixture) -> bool:
        tests = (each for each in self.bundle.plan.tests if each.name == fixture.call.artifact and each.cases)
        return any(each.kind is Kind.UNIT and self.options.selection.wants_whole(each) for each in tests)

    def note_failed_cleanup(self, finding: Finding) -> None:
        finding = finding._replace(verdict=Verdict.ERROR, code="cleanup")
        self.failed_cleanup = (
            (finding, 1) if self.failed_cleanup is None else (self.failed_cleanup[0], self.failed_cleanup[1] + 1)
        )
