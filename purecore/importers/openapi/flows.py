"""A flow for each resource: create, read, update, list, delete and read again."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.formatting.quoting import NOWHERE, can_be_name, literal, word
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.declarations import Signature
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.expressions import Aggregate, Binary, Expression, Literal
from purecore.grammar.nodes.lines import Attribute, TestLine
from purecore.grammar.nodes.types import NamedType, UnionType
from purecore.importers.openapi.actions import path_expression
from purecore.importers.openapi.endpoints import Endpoint, Names, fields_in
from purecore.importers.openapi.examples import FREE_TEXT
from purecore.importers.openapi.keys import made_fields
from purecore.importers.openapi.wiring import Fixture, Wiring
from purecore.importers.openapi.words import is_id, words_of
from purecore.importers.schemas import names
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.writing import Direction
from purecore.model import types as t
from purecore.model.logic.artifacts import RESULT
from purecore.model.types.validation import surely_fits
from purecore.model.values import Value
from purecore.model.values.paths import ABSENT, get

_REPLY, _ITEM = "reply", "item"
# What is written and then read back. Small letters survive a server's tidying, and a long text shows if it is cut.
_TEXTS = ("firstabcdefghijklmnopqrstuvwxyzabcdefghi", "secondabcdefghijklmnopqrstuvwxyzabcdefgh")
_HIDDEN = {"password", "secret", "token", "key", "pin"}
_SETTINGS = (Attribute("refusals", "false", NOWHERE), Attribute("spread", "0", NOWHERE))
_ABSENT = (403, 404, 410)
_SORTS = {"Int": t.Shape.INT, "String": t.Shape.STRING}
_COUNTS = ("limit", "quantity", "count", "size", "amount", "value")


# By where a read shows each field, the values that are written first and second.
Written = dict[Names, tuple[Value, Value]]


def flow_items(wiring: Wiring, taken: list[str], library: Library) -> Iterator[Item | Comment]:
    given = names.Names(taken)
    for fixture, name in wiring.fixtures.items():
        life = None if fixture.shared else _Life.of(fixture, wiring)
        if life is not None:
            title = word(given.claim(f"{names.capitalised(name.removeprefix('new_'))}Life"))
            is_checked = life.changed or life.made
            claim = "A write must stick, and a deleted record" if is_checked else "A record that is deleted"
            yield Comment(f"# {claim} must be gone.", NOWHERE)
            for updater in life.unchecked_updates():
                gap = f"`{title.text}` does not check that `{updater.name}` stores what it is sent."
                help = "Add a step that calls it, and one that reads the record back."
                library.warn(SchemaCode.UNTRANSLATED_REQUEST, updater.operation.node, gap, help)
                yield Comment(f"# {gap}", NOWHERE)
            yield logic.Flow(title, Signature((), None, NOWHERE), tuple(life.lines()), NOWHERE)
            yield TestLine(word("unit"), title, _SETTINGS, NOWHERE)


def _compare(left: Expression, operator: str, right: Expression) -> Expression:
    return Binary(left, word(operator), right, NOWHERE)


def _all_of(conditions: list[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else _compare(_all_of(conditions[:-1]), "and", conditions[-1])


def _is_one_record(type: t.Type) -> bool:
    return t.shapes(type) == {t.Shape.RECORD}


def _literal(value: Value) -> Literal:
    assert isinstance(value, str | int | None)
    return literal(value)


def _pairs(type: t.Type) -> Iterator[tuple[Value, Value]]:
    """Two different values to try in a field of this type."""
    for each in t.alternatives(type):
        if isinstance(each, t.StringType) and not (each.untested or each.secret):
            yield _TEXTS[0][: each.max], _TEXTS[1][: each.max]
        elif isinstance(each, t.IntType) and not each.untested:
            yield 3, 4
            yield from [(each.min, each.min + 1)] if each.min is not None else ()


class _Life:
    """`keys` has, for each segment of the record's path that names it, where the maker's result has the value."""

    def __init__(self, maker: Endpoint, keys: dict[int, Names], own: dict[str, Endpoint], wiring: Wiring) -> None:
        self._maker, self._keys, self._wiring = maker, keys, wiring
        self._reader, self._deleter = own["GET"], own["DELETE"]
        writers = (own[method] for method in ("PATCH", "PUT") if method in own and own[method] is not maker)
        self._updaters = [each for each in writers if each.has_cases and not wiring.of[each].hold]
        self.made = self._written_by(maker)
        prompt = (each for each in self._updaters if "202" not in each.replies.accepting)
        self.changed = {each: written for each in prompt if (written := self._written_by(each))}
        self._variables = {at: "made" if len(keys) == 1 else f"made_{at}" for at in keys}
        self._state = "New"

    @staticmethod
    def of(fixture: Fixture, wiring: Wiring) -> _Life | None:
        maker, undoing = fixture.maker, wiring.of[fixture.maker].cleanup
        if (
            undoing is None
            or wiring.of[maker].hold
            or wiring.of[undoing.deleter].hold
            or "202" in {*maker.replies.accepting, *undoing.deleter.replies.accepting}
        ):
            return None
        own, paths = wiring.resources.at[undoing.deleter.shape], undoing.arguments
        keys = {at: paths[name][1:] for at, name in undoing.deleter.keys.items() if paths[name][0] == RESULT}
        reader = own.get("GET")
        if reader is None or not reader.has_cases or own["DELETE"] is not undoing.deleter:
            return None
        if not all(_is_one_record(each.replies.result) for each in (maker, reader) if each.replies.result):
            return None
        origins = (wiring.of[each].origins.get((each.keys[at],)) for each in (reader, undoing.deleter) for at in keys)
        is_its_own = [origin and origin.path for origin in origins if origin and origin.fixture.maker is maker]
        return _Life(maker, keys, own, wiring) if is_its_own == [*keys.values()] * 2 else None

    def unchecked_updates(self) -> list[Endpoint]:
        return [each for each in self._updaters if each not in self.changed]

    def lines(self) -> Iterator[logic.FlowLine]:
        yield logic.Start(word(self._state), NOWHERE)
        yield logic.Terminal((word("Gone"),), NOWHERE)
        for at, name in self._variables.items():
            sorts = (NamedType(word(each), (), (), NOWHERE) for each in (*self._sorts_at(at), "Null"))
            yield logic.Variable(word(name), UnionType(tuple(sorts), NOWHERE), literal(None), NOWHERE)
        kept: list[logic.Effect] = []
        for at, path in self._keys.items():
            kept += (
                logic.Expect(_compare(self._in_reply(path[:end]), "!=", literal(None)), NOWHERE)
                for end in range(1, len(path) + 1)
            )
            kept.append(logic.Set(word(self._variables[at]), self._in_reply(path), NOWHERE))
        values = {path: pair[0] for path, pair in self.made.items()}
        yield self._step("Made", self._maker, self._all_fixed(self._maker, values), kept)
        yield self._step("Read", self._reader, (), self._reading(values))
        refusals = sorted({*_ABSENT, *(self._reader.replies.rejects or (400, 422))})
        yield self._unknown(logic.Refusal(tuple(map(literal, refusals)), NOWHERE))
        for (updater, written), again in zip(self.changed.items(), ("", "Twice"), strict=False):
            # Each value differs from the one that the record has.
            values |= {path: pair[values.get(path) != pair[1]] for path, pair in written.items()}
            own = {path: values[path] for path in written}
            yield self._step(f"Changed{again}", updater, self._all_fixed(updater, own), [])
            yield self._step(f"Read{again or 'Again'}", self._reader, (), self._reading(own))
        lister, listed = self._listing()
        # Among other people's records, this one may be on a later page.
        if lister is not None and listed is not None and lister.keys:
            yield self._step("Listed", lister, (), [logic.Expect(_compare(listed, "==", literal(1)), NOWHERE)])
        yield self._step("Deleted", self._deleter, (), [])
        if lister is not None and listed is not None:
            yield self._step("Unlisted", lister, (), [logic.Expect(_compare(listed, "==", literal(0)), NOWHERE)])
        statuses = tuple(map(literal, _ABSENT))
        yield self._step("Gone", self._reader, (), [])._replace(refusal=logic.Refusal(statuses, NOWHERE))

    def _unknown(self, refusal: logic.Refusal) -> logic.Transition:
        """A read of another key, which documents often give no 404 for."""
        named = tuple(logic.NamedValue((word(self._reader.keys[at]),), None, NOWHERE) for at in self._keys)
        event = logic.CallEvent(word(self._reader.name), named, None, NOWHERE)
        made = word("Made")
        return logic.Transition(made, made, word("unknown"), event, logic.Otherwise(NOWHERE), (), NOWHERE, refusal)

    def _sorts_at(self, at: int) -> list[str]:
        shapes = t.shapes(self._wiring.type_in_result(self._maker, self._keys[at]))
        return [name for name, shape in _SORTS.items() if shape in shapes or t.Shape.ANY in shapes]

    def _in_reply(self, path: Names) -> Expression:
        return path_expression((_REPLY, *path))

    def _step(
        self, to: str, endpoint: Endpoint, fixed: tuple[logic.NamedValue, ...], effects: list[logic.Effect]
    ) -> logic.Transition:
        is_on_it = endpoint is not self._maker and endpoint.shape == self._reader.shape
        named = {endpoint.keys[at]: name for at, name in self._variables.items()} if is_on_it else {}
        values = (*(logic.NamedValue((word(name),), None, NOWHERE) for name in named), *fixed)
        same = [_compare(path_expression((name,)), "==", path_expression((kept,))) for name, kept in named.items()]
        event = logic.CallEvent(word(endpoint.name), values, None, NOWHERE)
        source, self._state = self._state, to
        return logic.Transition(
            word(source), word(to), None, event, _all_of(same) if same else None, tuple(effects), NOWHERE
        )

    def _written_by(self, writer: Endpoint) -> Written:
        """The fields that it can set freely and a read shows: one of free text, and those that it requires.

        A made-up value in any other may be refused, so one of those is taken only if an update has nothing else.
        """
        shown = made_fields(self._reader) if self._reader.replies.result else {}
        keys, wires = {path[-1] for path in self._keys.values()}, self._wiring.of[writer]
        sent = {path[-1]: (path, field) for path, field in writer.sent.items() if path not in wires.origins}
        free: Written = {}
        for path, field in shown.items():
            if path[-1] in sent.keys() - keys and not is_id(path[-1]) and _HIDDEN.isdisjoint(words_of(path[-1])):
                for pair in _pairs(sent[path[-1]][1].type):
                    if all(self._fixing(writer, path, each) and surely_fits(field.type, each) for each in pair):
                        free.setdefault(path, pair)
        named = [path for name in (*FREE_TEXT, *_COUNTS, "name") for path in free if path[-1] == name]
        plain = [
            path
            for path in free
            if get(wires.example, sent[path[-1]][0]) is ABSENT
            and not any(each.fresh for each in t.alternatives(sent[path[-1]][1].type))
        ]
        chosen = [*named[:1], *(path for path in plain if not sent[path[-1]][1].optional)]
        return {path: free[path] for path in chosen or (plain[:1] if writer is not self._maker else ())}

    def _all_fixed(self, writer: Endpoint, values: dict[Names, Value]) -> tuple[logic.NamedValue, ...]:
        return tuple(each for path, value in values.items() for each in self._fixing(writer, path, value))

    def _fixing(self, writer: Endpoint, field: Names, value: Value) -> tuple[logic.NamedValue, ...]:
        for path, each in writer.sent.items() if field else ():
            is_free = not any(it.fresh for it in t.alternatives(each.type)) or (
                path[-1] != "name" and bool(writer.keys)
            )
            if path[-1] == field[-1] and is_free and surely_fits(each.type, value) and all(map(can_be_name, path)):
                return (logic.NamedValue(tuple(map(word, path)), _literal(value), NOWHERE),)
        return ()

    def _reading(self, values: dict[Names, Value]) -> list[logic.Effect]:
        found: list[logic.Effect] = []
        for path, value in values.items():
            around = (_compare(self._in_reply(path[:end]), "!=", literal(None)) for end in range(1, len(path)))
            is_kept = _compare(self._in_reply(path), "==", _literal(value))
            found.append(logic.Expect(_all_of([*around, is_kept]), NOWHERE))
        return found

    def _listing(self) -> tuple[Endpoint | None, Expression | None]:
        """The operation that lists the collection, and how many times its reply has this record."""
        lister = self._wiring.resources.at[self._maker.shape].get("GET")
        result = lister.replies.result if lister is not None and lister.has_cases and not lister.ends_in_key else None
        at, key = list(self._keys.items())[-1]
        if lister is None or result is None or t.shapes(result) != {t.Shape.LIST} or len(self._keys) > 1:
            return None, None
        field = fields_in(item := t.item_type(result), Direction.REPLY).get(key[-1])
        if (
            field is None
            or not _is_one_record(item)
            or not any(_SORTS[it] in t.shapes(field.type) for it in self._sorts_at(at))
        ):
            return None, None
        is_it = _compare(path_expression((_ITEM, key[-1])), "==", path_expression((self._variables[at],)))
        return lister, Aggregate(word("sum"), literal(1), word(_ITEM), path_expression((_REPLY,)), is_it, NOWHERE)
