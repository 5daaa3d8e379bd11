"""Works out which operation makes the record that a path names, and where its reply has the path's values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from purecore.importers.openapi.endpoints import BLANK, Endpoint, Names, fields_in, record_in
from purecore.importers.openapi.keys import POINTER, Key, can_be_fresh, key_for, linked_key, made_fields
from purecore.importers.openapi.words import noun_of, referred_noun, words_of
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.writing import Direction
from purecore.model.http.operations import LOCATION

# The evidence that an operation makes what a path names, the strongest first. The last is too weak to change it on.
_LINKED, _EXACT, _SAME_NOUN, _SAME_TYPE, _GUESSED = range(5)
_DEEPEST = 20
_KEY_WORDS = ("name", "id", "slug", "username")


class Slot(NamedTuple):
    """The segments of a path, from `start` up to `end`, that name one record."""

    endpoint: Endpoint
    start: int
    end: int

    @property
    def names(self) -> list[str]:
        return [self.endpoint.keys[at] for at in range(self.start, self.end)]

    @property
    def shape(self) -> Names:
        return self.endpoint.shape[: self.end]

    @property
    def collection(self) -> Names:
        """`/users/name/{name}` and `/users/by-name/{name}` are both in `/users`."""
        before = self.endpoint.shape[: self.start]
        words = words_of(before[-1]) if len(before) > 1 else ()
        return before[:-1] if words and (words[0] == "by" or "_".join(words) in _KEY_WORDS) else before

    @property
    def is_last(self) -> bool:
        return self.end == len(self.endpoint.shape)


class Supply(NamedTuple):
    """`keys` says where each of a slot's parameters is in the maker's result."""

    maker: Endpoint
    keys: dict[str, Key]
    evidence: int

    @property
    def is_sure(self) -> bool:
        return self.evidence < _GUESSED

    @property
    def is_by_type_alone(self) -> bool:
        return self.evidence == _SAME_TYPE

    @property
    def has_guess(self) -> bool:
        return any(each.is_guess for each in self.keys.values())


def _parent(shape: Names) -> Names:
    """As far as its last parameter."""
    return shape[: max((at + 1 for at, each in enumerate(shape) if each == BLANK), default=0)]


def is_within(inner: Names, outer: Names) -> bool:
    return inner[: len(outer)] == outer


class Resources:
    def __init__(self, endpoints: list[Endpoint], library: Library) -> None:
        self._library = library
        self.at: dict[Names, dict[str, Endpoint]] = defaultdict(dict)
        for each in endpoints:
            self.at[each.shape].setdefault(each.method, each)
        self._posts = [it for it in endpoints if it.method == "POST" and not it.only_reads and not it.ends_in_key]
        self._links = list(self._read_links(endpoints))
        self._offers: dict[Slot, list[Supply]] = {}
        self._chosen: dict[Slot, Supply | None] = {}

    def slots(self, endpoint: Endpoint) -> list[Slot]:
        """Parameters in a row name one record together, unless the document has a path for the first by itself."""
        found: list[Slot] = []
        for at in endpoint.keys:
            if found and found[-1].end == at and not self.at.get(found[-1].shape):
                found[-1] = found[-1]._replace(end=at + 1)
            else:
                found.append(Slot(endpoint, at, at + 1))
        return found

    def supply(self, slot: Slot) -> Supply | None:
        """The likeliest of the makers whose own records can be had."""
        if len(slot.endpoint.keys) > _DEEPEST:
            message = f"This path names more than {_DEEPEST} records, so no fixtures are made for it."
            self._library.warn_once(SchemaCode.UNTRANSLATED_REQUEST, slot.endpoint.operation.path, message)
            return None
        if slot not in self._chosen:
            # A maker that needs what it makes finds nothing here.
            self._chosen[slot] = None
            self._chosen[slot] = next((each for each in self.offers(slot) if self.can_make(each.maker)), None)
        return self._chosen[slot]

    def can_make(self, maker: Endpoint) -> bool:
        return maker.has_cases and all((it := self.supply(slot)) and it.is_sure for slot in self.needs(maker))

    def needs(self, endpoint: Endpoint) -> list[Slot]:
        """Its slots, but for one that names what it makes itself."""
        slots = self.slots(endpoint)
        return slots[:-1] if self.names_its_own(endpoint) else slots

    def names_its_own(self, endpoint: Endpoint) -> bool:
        """Whether it makes a record under a name that the caller chooses, as `PUT /buckets/{name}` does."""
        if endpoint.method not in ("PUT", "POST") or not endpoint.ends_in_key:
            return False
        return any(each.maker is endpoint for each in self.offers(self.slots(endpoint)[-1])[:1])

    def offers(self, slot: Slot) -> list[Supply]:
        if len(slot.endpoint.keys) > _DEEPEST:
            return []
        if slot not in self._offers:
            found = sorted(
                self._find_offers(slot), key=lambda it: (it.evidence, len(it.maker.keys), len(it.maker.shape))
            )
            self._offers[slot] = (
                found if any(each.is_sure and not each.has_guess for each in found) else [*self._by_put(slot), *found]
            )
        return self._offers[slot]

    def _find_offers(self, slot: Slot) -> Iterator[Supply]:
        for maker, target, given in self._links:
            if target.shape[: slot.end] == slot.shape and not is_within(maker.shape, slot.shape):
                named = zip(slot.names, Slot(target, slot.start, slot.end).names, strict=True)
                keys = {
                    own: linked_key(maker, slot.endpoint.parameters[own], given[theirs].text)
                    for own, theirs in named
                    if theirs in given
                }
                if len(sure := {name: key for name, key in keys.items() if key}) == len(slot.names):
                    yield Supply(maker, sure, _LINKED)
        own = self.at.get(slot.collection, {})
        exact = [own[method] for method in ("POST", "PUT") if method in own and not own[method].only_reads][:1]
        # A PUT on a collection more often replaces it all.
        exact = [it for it in exact if it.method == "POST" or (not it.ends_in_key and self._gives_its_type(it, slot))]
        noun = noun_of(slot.collection[-1]) if slot.collection else ""
        others = ((each, self._evidence(each, slot)) for each in self._posts if each not in exact)
        for maker, evidence in (*((each, _EXACT) for each in exact), *others):
            if evidence is not None:
                found = {
                    name: key_for(maker, slot.endpoint.parameters[name], noun, may_guess=evidence == _EXACT)
                    for name in slot.names
                }
                sure = {name: key for name, key in found.items() if key}
                if len(set(sure.values())) == len(found):
                    is_in_doubt = any(self._may_name_a_job(maker, slot, key) for key in sure.values())
                    yield Supply(maker, sure, _GUESSED if is_in_doubt else evidence)

    def _may_name_a_job(self, maker: Endpoint, slot: Slot, key: Key) -> bool:
        """The body and the `Location` of a 202 are about the pending work, unless the document shows otherwise."""
        if key.added_from:
            return key.added_from == (LOCATION,) and "202" in maker.replies.accepting
        bodies = (fields_in(it.body, Direction.REPLY) for it in maker.replies.lines if "202" in it.statuses)
        is_its_own = self._gives_its_type(maker, slot) or maker.noun in filter(None, map(referred_noun, key.path))
        return not is_its_own and any(key.path[0] in each for each in bodies)

    def _gives_its_type(self, maker: Endpoint, slot: Slot) -> bool:
        read = self.at.get(slot.shape, {}).get("GET")
        record = record_in(maker.replies.made)
        return record is not None and read is not None and record == record_in(read.replies.made)

    def _evidence(self, maker: Endpoint, slot: Slot) -> int | None:
        theirs, ours = _parent(maker.shape), _parent(slot.collection)
        if is_within(maker.shape, slot.shape) or not (is_within(theirs, ours) or is_within(ours, theirs)):
            return None
        nouns = {noun_of(slot.collection[-1]) if slot.collection else "", referred_noun(slot.names[-1])} - {""}
        is_same_type = self._gives_its_type(maker, slot)
        if maker.noun not in nouns:
            return _SAME_TYPE if is_same_type and "201" in maker.replies.accepting and is_within(theirs, ours) else None
        read = self.at.get(slot.shape, {}).get("GET")
        is_other_type = not is_same_type and read is not None and bool(made_fields(read))
        return _SAME_NOUN if is_same_type or (theirs and ours and not is_other_type) else _GUESSED

    def _by_put(self, slot: Slot) -> Iterator[Supply]:
        own = self.at.get(slot.shape, {})
        maker = (own.get("POST") if "DELETE" in own else None) or own.get("PUT")
        is_undone = "DELETE" in own or bool(_parent(slot.collection))
        if maker is not None and is_undone and len(slot.names) == 1:
            name = maker.keys[slot.start]
            if can_be_fresh(maker.parameters[name].type):
                yield Supply(maker, {slot.names[0]: Key((name,), (name,))}, _EXACT)

    def _read_links(self, endpoints: list[Endpoint]) -> Iterator[tuple[Endpoint, Endpoint, dict[str, Node]]]:
        by_id = {each.operation.node["operationId"].text: each for each in endpoints}
        by_node = {id(each.operation.node.value): each for each in endpoints}
        for maker in endpoints:
            for response in maker.replies.accepting.values():
                for written in response["links"].members().values():
                    link = self._library.followed(written) or written
                    referred = self._library.target(link["operationRef"]) if link["operationRef"] else None
                    target = by_node.get(id(referred.value)) if referred else by_id.get(link["operationId"].text or "/")
                    given = {name.removeprefix("path."): each for name, each in link["parameters"].members().items()}
                    names = {name for name, each in given.items() if POINTER.fullmatch(each.text)}
                    if target is not None and maker in self._posts and names & set(target.keys.values()):
                        yield maker, target, given
                    elif target is not None or not self._library.job.only:
                        message = "A link is used only from a POST's body or reply to a path, so this one is not."
                        self._library.warn(SchemaCode.UNTRANSLATED_REQUEST, written, message)
