"""Unknown values of a type. Their parts are made as expressions read them, so a recursive type stays finite."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, assert_never

from purecore.analysis.domains import typical
from purecore.analysis.seeding import Key
from purecore.analysis.solver.arithmetic.dates import MICROSECOND, offset_of
from purecore.analysis.solver.arithmetic.linear import amount
from purecore.analysis.solver.arithmetic.operations import decimal_of
from purecore.analysis.solver.arithmetic.terms import (
    TRUE,
    Part,
    Term,
    TooLarge,
    Variable,
    implication,
    negation,
    within,
)
from purecore.analysis.solver.symbolic import relations
from purecore.analysis.solver.symbolic.containers import PinnedList, UnknownList, UnknownMap, UnknownRecord
from purecore.analysis.solver.symbolic.space import Alternative, NoValue, Settling, Space
from purecore.analysis.solver.symbolic.texts import UnknownText
from purecore.analysis.solver.symbolic.values import NULL, Scalar, constant, merged, surely, text_of
from purecore.model import types as t
from purecore.model.intervals.sets import End, multiples
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import Shape
from purecore.model.types.ranges import extent_of, line_of, position
from purecore.model.types.validation import fits, typed
from purecore.model.values import Path, Value, same
from purecore.model.values.paths import ABSENT, Content

_ANYTHING: tuple[t.Alternative, ...] = (t.NULL, t.BOOL, t.DECIMAL, t.STRING, t.ListType(t.ANY), t.MapType(t.ANY))


class Fixed(Alternative):
    def __init__(self, owner: Unknown, held: Content) -> None:
        super().__init__(owner, t.ANY)
        self.held = held
        self.value = NULL if held is ABSENT else constant(held)

    def settle(self, near: Any, settling: Settling) -> Content:
        return self.held


class Unknown(Part):
    def __init__(
        self, space: Space, field: t.Field, path: Path, parent: Alternative | None, held: Content = ABSENT
    ) -> None:
        space.parts_left -= parent is not None
        if parent is not None and space.parts_left < 0:
            raise TooLarge
        self.space, self.field, self.path, self.parent = space, field, path, parent
        self.above: tuple[t.Type, ...] = () if parent is None else (*parent.owner.above, parent.type)
        self.is_pinned = not space.is_free(path)
        self._branches = self._pinned(held) if self.is_pinned else self._forms()
        self._choice = Variable(space.store, 0, len(self._branches) - 1, self)
        guards = [within(self._choice, ((place, place),)) for place in range(len(self._branches))]
        self.value = merged(zip(guards, (branch.value for branch in self._branches), strict=True))
        last = self._branches[-1]
        self.is_present: Term = negation(guards[-1]) if isinstance(last, Fixed) and last.held is ABSENT else TRUE

    def part(self, field: t.Field, key: str | int, holder: Alternative, held: Content) -> Unknown:
        return Unknown(self.space, field, (*self.path, key), holder, held)

    def rules(self, active: int) -> Iterator[Term]:
        # The forms are all that the branches offer, of which `OneOf` and `Except` take only some. Containers would
        # have to be written out in full, so they are left to the validator.
        is_scalar = all(isinstance(each, Fixed | Spelt | Measured) for each in self._branches)
        if is_scalar and not self.is_pinned and t.is_guarded(self.field.type):
            yield implication(self.is_present, relations.fits(self.space.store, self.value, self.field.type))

    def settle(self, near: Content, settling: Settling) -> Content:
        if self.is_pinned:
            return self._branches[0].settle(near, settling)
        if self not in settling.problem.involved and near is not ABSENT and fits(self.field.type, near):
            return near
        place = self._place_of(near)
        if place is None:
            place = self._place_of(near := self.sample(self.field.type)) or 0
        branch = self._branches[settling.problem.pick(self._choice, place)]
        if isinstance(branch, Fixed):
            return branch.held
        if branch is not self._branches[place]:
            sample = self.sample(branch.type)
            if isinstance(sample, dict) and isinstance(near, dict) and isinstance(branch.type, t.RecordType):
                sample |= {name: near[name] for name in sample if name in near}
            near = sample
        assert near is not ABSENT
        return branch.settle(typed(branch.type, near), settling)

    def sample(self, type: t.Type) -> Value:
        if isinstance(value := typical(type, Key(0, *self.path), self.field.name), Reason):
            raise NoValue
        return value

    def _place_of(self, near: Content) -> int | None:
        shaped: list[int] = []
        for place, branch in enumerate(self._branches):
            if isinstance(branch, Fixed):
                if branch.held is near or (
                    near is not ABSENT and branch.held is not ABSENT and same(near, branch.held)
                ):
                    return place
            elif near is not ABSENT and branch.type.has_shape(near):
                is_other_text = isinstance(branch.type, t.TemporalType) and branch.type.parse(near) is None
                shaped += () if is_other_text else (place,)
        if len(shaped) > 1 and near is not ABSENT:
            shaped.sort(key=lambda place: not fits(self._branches[place].type, near))
        return shaped[0] if shaped else None

    def _pinned(self, held: Content) -> list[Alternative]:
        if isinstance(held, list | dict) and self.space.free_within(self.path):
            shaped = [each for each in _alternatives(self.field.type) if each.has_shape(held)]
            match min(shaped, key=lambda each: not fits(each, held), default=None):
                case t.ListType() as type if isinstance(held, list):
                    return [PinnedList(self, type, held)]
                case t.RecordType() | t.MapType() as type if isinstance(held, dict):
                    return [UnknownRecord(self, type, held)]
        return [Fixed(self, held)]

    def _forms(self) -> list[Alternative]:
        forms: list[Alternative] = []
        types = _alternatives(self.field.type)
        if any(each.loose for each in types) and self.space.takes_undeclared():
            types += _ANYTHING
        for each in types:
            match each:
                case t.NullType():
                    forms.append(Fixed(self, None))
                case t.BoolType() | t.EnumType():
                    members = each.members if isinstance(each, t.EnumType) else (False, True)
                    forms += (Fixed(self, member) for member in members)
                case t.StringType():
                    forms.append(Spelt(self, each))
                case t.ListType():
                    forms.append(UnknownList(self, each))
                case t.MapType():
                    forms.append(UnknownMap(self, each))
                case t.RecordType():
                    forms.append(UnknownRecord(self, each, None))
                case t.OrderedType():
                    forms += [] if line_of(each).is_empty else [Measured(self, each)]
                case t.AnyType():
                    pass  # `_alternatives` has put each sort of value in its place.
                case _:
                    assert_never(each)
        if self.field.optional:
            forms.append(Fixed(self, ABSENT))
        if not forms:
            raise NoValue
        return forms


def _alternatives(type: t.Type) -> list[t.Alternative]:
    return [form for each in t.alternatives(type) for form in (_ANYTHING if isinstance(each, t.AnyType) else (each,))]


class Spelt(Alternative):
    def __init__(self, owner: Unknown, type: t.StringType) -> None:
        super().__init__(owner, type)
        self._text = UnknownText(owner.space.store, type, owner.field.name, self)
        self.value = surely(text_of(self._text))

    def settle(self, near: Any, settling: Settling) -> Content:
        draft = near if fits(self.type, near) and isinstance(near, str) else str(self.owner.sample(self.type))
        if self._text not in settling.problem.involved:
            return draft
        settling.drafts[self._text] = draft
        settling.leaves[self.owner.path] = self
        self._text.pick(draft, settling.problem)
        return settling.spelt.get(self._text, draft)


class Measured(Alternative):
    """A number, a date or an instant, as a count of units."""

    def __init__(self, owner: Unknown, type: t.OrderedType) -> None:
        super().__init__(owner, type)
        space, line = owner.space, line_of(type)
        places = space.level.places if line.dense else None
        self._unit = Fraction(line.step)
        self._offset: Variable | None = None
        kind = type.shape if isinstance(type, t.TemporalType) else Shape.DECIMAL
        low, high = extent_of(type)
        if isinstance(type, t.DateTimeType):
            self._offset = Variable(space.store, -1439, 1439, self)
        if not line.dense:
            self._count = Variable(space.store, *multiples(low, high, self._unit), self)
        elif isinstance(type, t.DecimalType) and places is None:
            self._unit = Fraction(1)
            # A variable's ends are whole, so the nearest around the type's are taken.
            first, last = multiples(End(low.value, 1), End(high.value, -1), 1)
            self._count = Variable(space.store, first - 1, last + 1, self, real=True)
            self._count.definition = relations.in_range(amount(self._count), type)
        else:
            self._unit = Fraction(1, 10 ** (places or 0))
            if kind is Shape.INSTANT:
                self._unit = Fraction(1) if places is not None and places < 6 else MICROSECOND
            while (counts := multiples(low, high, self._unit))[0] > counts[1]:
                self._unit /= 10
            space.is_coarse |= kind is Shape.DECIMAL or self._unit > MICROSECOND
            self._count = Variable(space.store, *counts, self)
        number = Scalar(kind, amount(self._count) * self._unit)
        self.value = surely(number if self._offset is None else number._replace(offset=amount(self._offset)))

    def settle(self, near: Any, settling: Settling) -> Content:
        problem = settling.problem
        if self not in problem.involved and fits(self.type, near):
            return near  # type: ignore[no-any-return]
        settling.leaves[self.owner.path] = self
        offset = 0 if self._offset is None else problem.pick(self._offset, offset_of(near))
        target = round(position(near) / self._unit)
        if settling.put_off is not None:
            settling.put_off[self._count] = target
            return near  # type: ignore[no-any-return]
        picked = problem.pick(self._count, target) * self._unit
        if isinstance(self.type, t.DateTimeType):
            try:
                return self.type.value_at(picked, offset)
            except OverflowError:
                raise NoValue from None
        if picked == position(near):
            return near  # type: ignore[no-any-return]
        if isinstance(self.type, t.TemporalType):
            return self.type.value_at(picked)
        return decimal_of(picked) if isinstance(self.type, t.DecimalType) else int(picked)
