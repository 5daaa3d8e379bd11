"""Reads the stores before and after a call, and serves as the probe of a target that has none."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from time import monotonic
from weakref import WeakKeyDictionary

from purecore.extras import needs_extra
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.flows import Flow, SaveEffect
from purecore.model.logic.operators import number
from purecore.model.logic.outcomes import Expectation, Save, saves_value
from purecore.model.plan.program import Program
from purecore.model.plan.stores import Store, StoreKind
from purecore.model.types.comparing import close
from purecore.model.types.masking import masked
from purecore.model.values import EXACT, Value, is_number, value_text
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.results import Finding, Stopped, Unrunnable, Verdict, unchecked
from purecore.runtime.stores.comparing import Mismatch, StoredEntity, contents
from purecore.runtime.stores.tables import MOST_ROWS, Row, Table, Unreadable
from purecore.runtime.transcript import Step

# A mismatch stands once the store has been watched this long, for a late write or for another writer. After a few
# have stood, the target is plainly at fault, and the watch is short.
_LONG_WATCH_SECONDS, _SHORT_WATCH_SECONDS, _LONG_WATCHES = 2.0, 0.2, 2
_POLL_SECONDS = 0.2
_SHARED = "Something else writes to the store of `{}`, so {}. Give the tests their own, or narrow it with `where`."


def _table_of(store: Store) -> Table:
    if store.kind is StoreKind.ODATA:
        from purecore.runtime.stores.odata import EntitySet

        return EntitySet(store)
    try:
        from purecore.runtime.stores.sql import SqlTable
    except ImportError:
        raise Unrunnable(needs_extra(f"`{store.entity}` is stored in SQL. Reading it", "sql")) from None
    return SqlTable(store)


def _save_effects(roots: Iterable[Artifact | None], program: Program) -> Iterator[SaveEffect]:
    """Those of the flows among the roots, and of the flows that these call."""
    pending = list(roots)
    for flow in pending:
        for transition in flow.transitions if isinstance(flow, Flow) else ():
            yield from (effect for effect in transition.effects if isinstance(effect, SaveEffect))
            parts = (node for each in transition.expressions() for node in e.walk(each))
            pending += {program.artifacts[x.artifact] for x in parts if isinstance(x, e.ArtifactCall)} - {*pending}


async def _rows_of(entity: StoredEntity) -> Sequence[Row]:
    try:
        return await entity.table.rows()
    except Unreadable as cause:
        raise Stopped(_unreadable(entity, cause)) from None


def _is_refused(reply: Reply) -> bool:
    return reply.answer is Answer.REJECTED or (not reply.took_effect and 400 <= (reply.status or 0) < 500)


def _unreadable(entity: StoredEntity, cause: Unreadable) -> Finding:
    return unchecked(f"The store of `{entity.name}` cannot be read: {cause}.")


class Stores:
    def __init__(self, program: Program) -> None:
        self.program = program
        effects = list(_save_effects(program.artifacts.values(), program))
        self.entities: dict[str, StoredEntity] = {}
        for store in program.stores:
            saved = dict.fromkeys(name for each in effects if each.entity == store.entity for name in each.fields)
            self.entities[store.entity] = StoredEntity(_table_of(store), program.entities[store.entity], list(saved))
        # What was found when each step was first sent alone. Its repeats may write nothing new, or overlap.
        self.findings: WeakKeyDictionary[Step, Finding | None] = WeakKeyDictionary()
        # The artifacts of which some call has been read back.
        self.read_back: set[str] = set()
        self.mismatches = 0
        self._was_watched = False
        # While they are being counted, the saves of the accepted calls.
        self._saves: list[Save] | None = None

    def secrets(self) -> list[str]:
        names = (name for store in self.program.stores for name in store.variables.values())
        return [text for name in names if (text := os.environ.get(name))]

    def reading(self, step: Step, expect: Expectation) -> Reading | None:
        """Only a flow says what an accepted call saves. Any call that is refused must save nothing."""
        is_refused = expect.rejected is not None or step.forged or step.part is not None
        return Reading(self, step, expect) if expect.saves is not None or (is_refused and not step.events) else None

    def event_reading(self, step: Step, saves_for: Callable[[Reply], tuple[Save, ...] | None]) -> Reading:
        """For one event of a flow that is sent step by step."""
        return Reading(self, step, Expectation(), saves_for)

    async def probe(self) -> Reply:
        entities = self.entities.values()
        found = {entity: await _rows_of(entity) for entity in entities}
        if not self._was_watched:
            self._was_watched = True
            await asyncio.sleep(_LONG_WATCH_SECONDS / 2)
            for entity in entities:
                entity.is_shared |= contents(found[entity]) != contents(await _rows_of(entity))
        if shared := next((entity for entity in entities if entity.is_shared), None):
            raise Stopped(unchecked(_SHARED.format(shared.name, "it cannot serve as a probe")))
        return Reply(Answer.ACCEPTED, {entity.name: self._probed(entity, rows) for entity, rows in found.items()})

    async def start_counting(self) -> dict[str, Sequence[Row]]:
        """The rows of each store that can be read. A call that needs any other says why it cannot be."""
        found: dict[str, Sequence[Row]] = {}
        for name, entity in self.entities.items():
            with suppress(Unreadable):
                found[name] = await entity.table.rows()
        self._saves = []
        return found

    def count(self, saves: Iterable[Save]) -> None:
        if self._saves is not None and len(self._saves) < MOST_ROWS:
            self._saves += (each for each in saves if each.entity in self.entities)

    def stop_counting(self) -> list[Save]:
        saves, self._saves = self._saves, None
        return saves or []

    async def missing_rows(self, before: Mapping[str, Sequence[Row]], saves: Sequence[Save]) -> Finding | None:
        for name in dict.fromkeys(each.entity for each in saves):
            entity, own = self.entities[name], [each for each in saves if each.entity == name]
            if name not in before:
                return unchecked(f"The store of `{name}` could not be read before the calls.")
            deadline = monotonic() + _LONG_WATCH_SECONDS
            try:
                while (found := entity.shortfall(before[name], await entity.table.rows(), own)) is not None:
                    if monotonic() > deadline:
                        return (
                            unchecked(_SHARED.format(name, "its rows cannot be counted")) if entity.is_shared else found
                        )
                    await asyncio.sleep(_POLL_SECONDS)
            except Unreadable as cause:
                return _unreadable(entity, cause)
        return None

    async def close(self) -> None:
        for entity in self.entities.values():
            await entity.table.close()

    def _probed(self, entity: StoredEntity, rows: Sequence[Row]) -> Value:
        """Totals for the tests that count, and a digest for those that look for any change."""
        table, type = entity.table, self.program.entities[entity.name]
        # A key or a version that counts up would move the probe's sums differently each time.
        names = [x for x in entity.saved if rows and table.column(x, rows[0]) not in (*table.key, table.store.changed)]
        records = [masked(type, entity.fields(row, names)) for row in rows]
        sums: dict[str, Value] = {}
        for name, value in (pair for record in records if isinstance(record, dict) for pair in record.items()):
            if is_number(value):
                sums[name] = EXACT.add(number(sums.get(name, 0)), value)
        digest = sha256("\n".join(sorted(map(value_text, records))).encode(errors="replace")).hexdigest()
        return {"rows": len(rows), "sums": sums, "digest": digest[:16]}


class Reading:
    """The reading back of one call. Where the saves depend on the reply, `saves_for` gives them."""

    def __init__(
        self,
        stores: Stores,
        step: Step,
        expect: Expectation,
        saves_for: Callable[[Reply], tuple[Save, ...] | None] | None = None,
    ) -> None:
        self._stores, self._step, self._expect, self._saves_for = stores, step, expect, saves_for
        program = stores.program
        self._may_save = {each.entity for each in _save_effects([step.artifact], program)}
        self._may_save |= {save.entity for save in expect.saves or ()}
        # What an action saves is not declared, so a flow that calls one answers only for its own entities.
        delegates = any(isinstance(program.artifacts.get(name), Action) for name in expect.called_artifacts or ())
        self._entities = [each for name, each in stores.entities.items() if name in self._may_save or not delegates]

    async def around(
        self, call: Call, exchange: Callable[[Call], Awaitable[Reply]], older: dict[str, Sequence[Row]]
    ) -> Reply:
        """`older` keeps each entity's rows from before the case's first call."""
        reply = await self._around(call, exchange, older)
        if reply.took_effect and self._saves_for is None:
            self._stores.count(self._expect.saves or ())
        return reply

    async def _around(
        self, call: Call, exchange: Callable[[Call], Awaitable[Reply]], older: dict[str, Sequence[Row]]
    ) -> Reply:
        stores, options = self._stores, call.options
        if self._step in stores.findings or options.concurrent or options.doomed or options.crash_at is not None:
            return await exchange(call)
        before, lack = {}, None
        for entity in self._entities:
            try:
                before[entity] = await _rows_of(entity)
                older.setdefault(entity.name, before[entity])
            except Stopped as stopped:
                lack = stopped.finding
        reply = await exchange(call)
        if self._saves_for is not None:
            self._expect = Expectation(saves=self._saves_for(reply))
        if _is_refused(reply) or (reply.took_effect and self._expect.saves is not None):
            findings = [*[await self._compare(it, rows, older[it.name], reply) for it, rows in before.items()], lack]
            worst = sorted(filter(None, findings), key=lambda each: each.verdict is Verdict.UNCHECKED)
            stores.findings[self._step] = worst[0] if worst else None
            if not worst and self._expect.saves is not None:
                stores.read_back.add(self._step.name)
        elif reply.took_effect:
            stores.findings[self._step] = None
        return reply

    def judged(self, reply: Reply, judge: Callable[[], Finding | None]) -> Finding | None:
        """`judge` runs the other checks."""
        self.show_saves(reply)
        return self.beside(judge())

    def beside(self, other: Finding | None) -> Finding | None:
        """Which of the other checks' finding and its own is to be reported."""
        own = self._stores.findings.get(self._step)
        if own is None or (other and other.verdict is not Verdict.UNCHECKED and other.code != "wrong_saves"):
            return other
        return own

    def show_saves(self, reply: Reply) -> None:
        """The other checks are to take the saves that the stores have shown as seen."""
        stores, expected, stored = self._stores, self._expect.saves, self._stores.entities
        if stores.findings.get(self._step) or not (
            self._step in stores.findings or self._step.name in stores.read_back
        ):
            return
        if expected is None or (reply.saves is None and not self._may_save <= stored.keys()):
            return
        wanted, reported = ([x for x in each if x.entity not in stored] for each in (expected, reply.saves or ()))
        agree = close(saves_value(wanted), saves_value(reported), self._step.settings.tolerance)
        reply.saves = expected if agree else [*(save for save in expected if save.entity in stored), *reported]

    async def _compare(
        self, entity: StoredEntity, before: Sequence[Row], older: Sequence[Row], reply: Reply
    ) -> Finding | None:
        stores, saves = self._stores, [save for save in self._expect.saves or () if save.entity == entity.name]
        headers = {name.lower(): value for name, value in (reply.headers or {}).items()}
        is_refused, tolerance = _is_refused(reply), self._step.settings.tolerance

        def mismatch(after: Sequence[Row]) -> Mismatch | None:
            may_save = entity.name in self._may_save
            return entity.mismatch(
                before,
                after,
                saves,
                older=older,
                tolerance=tolerance,
                headers=headers,
                is_refused=is_refused,
                may_save=may_save,
            )

        try:
            found = mismatch(after := await entity.table.rows())
            seconds = _LONG_WATCH_SECONDS if stores.mismatches < _LONG_WATCHES else _SHORT_WATCH_SECONDS
            deadline = monotonic() + seconds
            while found is not None and monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
                earlier, was_missing = after, found.finding.code == "missing_row"
                found = mismatch(after := await entity.table.rows())
                # The first row to appear may be the call's own, written late.
                entity.is_shared |= found is not None and not was_missing and contents(earlier) != contents(after)
        except Unreadable as cause:
            return _unreadable(entity, cause)
        if found is None:
            return None
        stores.mismatches += 1
        if entity.is_shared and not found.is_certain:
            return unchecked(_SHARED.format(entity.name, "this call's rows cannot be told from the rest"))
        return found.finding
