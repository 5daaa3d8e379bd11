"""What ties the operations together: fixtures, where each input comes from, clean-up, and what is held back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import attrs

from purecore.grammar.formatting.quoting import can_be_name
from purecore.importers.openapi.endpoints import BLANK, Endpoint, Names, every_field, fields_in, record_in
from purecore.importers.openapi.examples import Examples, fresh
from purecore.importers.openapi.keys import Key, can_be_fresh, key_for, made_fields
from purecore.importers.openapi.resources import Resources, Slot, Supply, is_within
from purecore.importers.openapi.safety import Safety
from purecore.importers.openapi.words import is_id, referred_noun, singular, words_of
from purecore.importers.schemas import names
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.writing import Direction
from purecore.model import types as t
from purecore.model.http.operations import items_of
from purecore.model.logic.artifacts import RESULT, Location
from purecore.model.values import Value

# A switch with such a word gives a new record its first content, without which little can be made inside it.
_FILLING = {"init", "initialize", "initialise"}


class Fixture(NamedTuple):
    """One that is not `shared` is made for each case, since the case changes or deletes it."""

    maker: Endpoint
    shared: bool


class Origin(NamedTuple):
    fixture: Fixture
    path: Names


class Undoing(NamedTuple):
    """Each argument is a path among the inputs and the result."""

    deleter: Endpoint
    arguments: dict[str, Names]


@attrs.define
class Wires:
    """`origins` are by their paths among the inputs. `keys` are the inputs by which what it makes is found again."""

    origins: dict[Names, Origin] = attrs.Factory(dict)
    # What gives each of its lists an item.
    needs: tuple[Fixture, ...] = ()
    additions: dict[str, Names] = attrs.Factory(dict)
    keys: set[Names] = attrs.Factory(set)
    cleanup: Undoing | None = None
    example: dict[str, Value] = attrs.Factory(dict)
    hold: str = ""
    surely_makes: bool = False
    # Its result has fields that the document's type lacks.
    is_untyped: bool = False


class Wiring:
    def __init__(self, endpoints: list[Endpoint], library: Library) -> None:
        self.resources = resources = Resources(endpoints, library)
        self.of = {each: Wires() for each in endpoints}
        self._makers: dict[Endpoint, None] = {}
        for endpoint in endpoints:
            self._wire_path(endpoint)
        for deleter in sorted((it for it in endpoints if it.method == "DELETE" and it.ends_in_key), key=self._by_name):
            self._wire_cleanups(deleter)
        examples, safety = Examples(library), Safety(endpoints, resources, is_whole=not library.job.only)
        for endpoint in endpoints:
            self._wire_other_inputs(endpoint)
        guards = {
            endpoint: safety.of_a_maker(endpoint, wires.keys, wires.origins)
            if endpoint in self._makers or wires.surely_makes
            else safety.of_any_other(endpoint, wires.origins)
            for endpoint, wires in self.of.items()
        }
        for endpoint, wires in self.of.items():
            wires.hold = guards[endpoint].hold
            for path, field in guards[endpoint].made_fresh:
                examples.make_fresh(endpoint, path, field)
            for path, field in guards[endpoint].left_out:
                examples.leave_out(endpoint, path, field)
        for endpoint, wires in self.of.items():
            if not endpoint.only_reads:
                examples.make_names_fresh(endpoint, wires.keys, wires.origins, is_sent=not wires.hold)
                self._wire_renaming(endpoint)
        for endpoint, wires in self.of.items():
            wires.example = examples.of(endpoint, wires.keys, wires.origins)
        for endpoint, wires in self.of.items():
            if endpoint.only_reads and endpoint.has_cases and not wires.hold:
                wires.needs = tuple(dict.fromkeys(self._items_for(endpoint)))
        self.fixtures = self._named_fixtures()

    def filling(self, fixture: Fixture) -> Iterator[Names]:
        """The switches that a fixture turns on."""
        for path, field in fixture.maker.sent.items() if fixture.shared else ():
            if t.shapes(field.type) - {t.Shape.NULL} == {t.Shape.BOOL} and _FILLING & {*words_of(path[-1])}:
                yield path

    def type_in_result(self, maker: Endpoint, path: Names) -> t.Type:
        type = maker.replies.made or t.ANY
        for name in path:
            type = field.type if (field := fields_in(type, Direction.REPLY).get(name)) else t.ANY
        return type

    def _wire_path(self, endpoint: Endpoint) -> None:
        slots = self.resources.needs(endpoint)
        if self.resources.names_its_own(endpoint):
            own = endpoint.parameters[endpoint.keys[len(endpoint.shape) - 1]]
            endpoint.parameters[own.name] = attrs.evolve(own, type=fresh(own.type))
            self._makers[endpoint] = None
        for slot in slots:
            if (supply := self.resources.supply(slot)) is not None:
                self._makers[supply.maker] = None
                fixture = Fixture(supply.maker, shared=not (slot == slots[-1] and self._spoils(slot)))
                for name, key in supply.keys.items():
                    self.of[endpoint].origins[name,] = Origin(fixture, self._found_by(supply.maker, key))
                    own, found = endpoint.parameters[name], self.type_in_result(supply.maker, key.path)
                    if t.Shape.INT in t.shapes(found) and t.shapes(own.type) == {t.Shape.STRING}:
                        # A flow sends the number that it was given.
                        endpoint.parameters[name] = attrs.evolve(own, type=t.either([own.type, t.INT]))

    def _spoils(self, slot: Slot) -> bool:
        """Whether the call leaves the record unfit for other tests. To add to one of its collections does not."""
        endpoint = slot.endpoint
        if endpoint.only_reads or self.resources.names_its_own(endpoint):
            return False
        last = endpoint.shape[-1]
        return slot.is_last or (singular(last) == last and not self.resources.at.get((*endpoint.shape, BLANK)))

    def _found_by(self, maker: Endpoint, key: Key) -> Names:
        wires = self.of[maker]
        wires.is_untyped |= key.is_guess or bool(key.added_from)
        if key.added_from:
            wires.additions[key.path[0]] = key.added_from
        wires.keys.update(path for path in maker.sent if path[-1] == key.path[-1] and not is_id(path[-1]))
        return key.path

    def _by_name(self, deleter: Endpoint) -> bool:
        """To delete by id comes first, since a case may change a name."""
        return not is_id(deleter.keys[len(deleter.shape) - 1].partition("_or_")[0])

    def _wire_cleanups(self, deleter: Endpoint) -> None:
        *parents, slot = self.resources.slots(deleter)
        parent = parents[-1].shape if parents else ()
        for supply in self.resources.offers(slot) if self.resources.can_make(deleter) else ():
            maker, wires = supply.maker, self.of[supply.maker]
            if (
                supply.is_sure
                and wires.cleanup is None
                and is_within(maker.shape, parent)
                and self._is_only_maker(supply, slot)
            ):
                arguments: dict[str, Names] = {
                    name: (maker.keys[at],) for at, name in deleter.keys.items() if at < len(parent)
                }
                arguments |= {name: (RESULT, *self._found_by(maker, key)) for name, key in supply.keys.items()}
                if RESULT not in maker.parameters and self._needs_no_more(deleter):
                    wires.cleanup, wires.surely_makes = Undoing(deleter, arguments), not supply.is_by_type_alone

    def _is_only_maker(self, supply: Supply, slot: Slot) -> bool:
        """What has a path of its own is deleted there, and not through another collection of that name."""
        own = self.resources.at.get((*supply.maker.shape, BLANK), {}).get("DELETE")
        return own is None or supply.maker.shape == slot.collection

    def _needs_no_more(self, deleter: Endpoint) -> bool:
        return all(each.optional or each.name in deleter.keys.values() for each in deleter.parameters.values())

    def _wire_renaming(self, endpoint: Endpoint) -> None:
        """A record that a case has renamed is not found under the name that it was made with."""
        slots, wires = self.resources.needs(endpoint), self.of[endpoint]
        if endpoint.method not in ("PUT", "PATCH") or wires.hold or wires.cleanup or not slots or not slots[-1].is_last:
            return
        supply = self.resources.supply(slots[-1])
        if (
            supply is None
            or (undoing := self.of[supply.maker].cleanup) is None
            or undoing.deleter.shape != endpoint.shape
        ):
            return
        name = endpoint.keys[len(endpoint.shape) - 1]
        key = supply.keys[name].path[-1]
        for path, field in endpoint.sent.items():
            if (
                path[-1] in (key, f"new_{key}")
                and not is_id(key)
                and any(it.fresh for it in t.alternatives(field.type))
            ):
                arguments = {
                    undoing.deleter.keys[at]: path if own == name else (own,) for at, own in endpoint.keys.items()
                }
                wires.cleanup = Undoing(undoing.deleter, arguments)

    def _wire_other_inputs(self, endpoint: Endpoint) -> None:
        in_query = (it for it in endpoint.parameters.values() if it.location is Location.QUERY and is_id(it.name))
        fields: dict[Names, t.Field] = {(it.name,): it for it in in_query if not it.optional or endpoint.only_reads}
        for path, field in (fields | dict(every_field(endpoint.sent))).items():
            is_parameter = len(path) == 1
            wanted = field if is_parameter else t.Field(field.name, t.either(items_of(field.type)))
            if all(map(can_be_name, path)) and (origin := self._origin_for(endpoint, path, wanted)):
                self.of[endpoint].origins[path] = origin

    def _origin_for(self, endpoint: Endpoint, path: Names, wanted: t.Field) -> Origin | None:
        origins = self.of[endpoint].origins
        if all(each.untested for each in t.alternatives(wanted.type)):
            return None
        own = origins.get((endpoint.keys[len(endpoint.shape) - 1],)) if endpoint.ends_in_key else None
        is_its_key = path[-1] == "id" or (
            own is not None and path[-1] == own.path[-1] and not can_be_fresh(wanted.type)
        )
        if endpoint.ends_in_key and path in endpoint.sent and is_its_key:
            key = own and key_for(own.fixture.maker, wanted)
            return Origin(own.fixture, key.path) if own and key and not (key.added_from or key.is_guess) else None
        is_number = t.shapes(wanted.type) - {t.Shape.NULL} in ({t.Shape.INT}, {t.Shape.ANY})
        if not (noun := referred_noun(path[-1])) or not (is_id(path[-1]) or is_number):
            return None
        above = {each.fixture.maker: each.fixture for each in origins.values()}
        makers = [it for it in self._makers if it.noun == noun or noun.endswith(f"_{it.noun}")]
        for maker in sorted(makers, key=lambda it: (it not in above, it.noun != noun, -len(it.keys))):
            parents = [self.of[maker].origins.get((name,)) for name in maker.keys.values()]
            is_near = maker in above or all(each and each.fixture in above.values() for each in parents)
            key = key_for(maker, attrs.evolve(wanted, name="id"), may_guess=not made_fields(maker))
            if is_near and key and self.resources.can_make(maker) and endpoint not in self._with_makers(maker):
                return Origin(above.get(maker, Fixture(maker, shared=True)), self._found_by(maker, key))
        return None

    def _with_makers(self, endpoint: Endpoint) -> list[Endpoint]:
        """It, and the makers of all that it needs."""
        found = [endpoint]
        for each in found:
            found += {it.fixture.maker for it in self.of[each].origins.values()} - {*found}
        return found

    def _items_for(self, lister: Endpoint) -> Iterator[Fixture]:
        """An empty list fits any type, so it would hide every fault in the items."""
        origins = [self.of[lister].origins.get((name,)) for name in lister.keys.values()]
        parents = {each.fixture for each in origins if each}
        for rivals in self._makers_listed_by(lister) if None not in origins else ():
            if maker := next((each for each in rivals if self._makes_within(each, parents)), None):
                # A further record that lasts could be in the way of the maker's own cases.
                is_shared = Fixture(maker, shared=True) in self._fixtures_read or self.of[maker].cleanup is None
                yield Fixture(maker, is_shared)

    def _makes_within(self, maker: Endpoint, parents: set[Fixture]) -> bool:
        makers = self._with_makers(maker)
        above = {it.fixture for each in makers for it in self.of[each].origins.values()}
        is_safe = self.resources.can_make(maker) and not any(self.of[each].hold for each in makers)
        return is_safe and above >= parents and all(each.shared for each in above)

    def _makers_listed_by(self, lister: Endpoint) -> Iterator[list[Endpoint]]:
        """For each sort of item, those that may make one. The makers of its own collection come first."""
        records = dict.fromkeys(filter(None, map(record_in, lister.listed)))
        first, *others = [self._creators_of.get(each, []) for each in records] or [[]]
        own: list[Endpoint] = []
        if not lister.ends_in_key and (lister.listed or not fields_in(lister.replies.made, Direction.REPLY)):
            at = self.resources.at
            post, put = at[lister.shape].get("POST"), at.get((*lister.shape, BLANK), {}).get("PUT")
            own += [post] if post and (post in self._creators or (lister.listed and not post.only_reads)) else []
            own += [put] if put in self._creators and put else []
            # `/pets/recent` may list a summary of each pet.
            above = at.get(lister.shape[:-1], {}).get("POST") if records and not first else None
            own += [above] if above and above in self._creators else []
        yield from (own + first, *others)

    @cached_property
    def _creators_of(self) -> dict[t.RecordType | None, list[Endpoint]]:
        found = defaultdict(list)
        for each in self._creators:
            found[record_in(each.replies.made)].append(each)
        return found

    @cached_property
    def _creators(self) -> dict[Endpoint, None]:
        posts = (each for each in self.of if each.method == "POST" and "201" in each.replies.accepting)
        return dict.fromkeys((*self._makers, *(each for each in self.of if self.of[each].surely_makes), *posts))

    @cached_property
    def _fixtures_read(self) -> dict[Fixture, None]:
        return dict.fromkeys(it.fixture for wires in self.of.values() for it in wires.origins.values())

    def _named_fixtures(self) -> dict[Fixture, str]:
        # An input of the same name would hide a fixture from a clean-up.
        given = names.Names(name for each in self.of for name in each.parameters)
        used = self._fixtures_read | dict.fromkeys(it for wires in self.of.values() for it in wires.needs)
        nouns = [maker.noun for maker in {each.maker for each in used}]
        found = {}
        for fixture in used:
            noun = fixture.maker.noun or "record"
            parents = filter(None, (self.of[fixture.maker].origins.get((it,)) for it in fixture.maker.keys.values()))
            if nouns.count(noun) > 1:
                noun = "_".join([*[each.fixture.maker.noun for each in parents][-1:], noun])
            wanted = f"the_{noun}" if fixture.shared else f"new_{noun}"
            found[fixture] = given.claim(wanted)
        return found
