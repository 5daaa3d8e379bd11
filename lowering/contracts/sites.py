"""A site is one place in the inputs, and a candidate is one thing to try there."""

from __future__ import annotations

from typing import NamedTuple

import attrs

from purecore.analysis.domains.base import Focus
from purecore.lowering.case_set import Draft
from purecore.model import types as t
from purecore.model.plan.cases import EXTREME
from purecore.model.plan.channels import Channel
from purecore.model.plan.naming import place_text, place_word
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import Violation
from purecore.model.values import Path
from purecore.model.values.paths import Content


class Subtree(NamedTuple):
    """A type, and where in the inputs its value stands."""

    path: Path
    type: t.Type


# Sites and candidates are never changed. They are not frozen, as that would double the cost of making each.
@attrs.define(eq=False)
class Site:
    """`home` is a valid case in which the site's parent is there, in the right branch of each union on the way.

    Once the survey has chosen a branch of `declared`, `type` is that branch and `home` has a value of it.
    """

    path: Path
    declared: t.Type
    type: t.Type
    home: Draft
    hint: str
    # The field that holds the value, unless it is an item of a list or a map.
    field: t.Field | None = None
    channel: Channel | None = None
    secret: bool = False
    fresh: bool = False
    # The named types and the union branches on the way.
    names: tuple[t.Definition, ...] = ()
    labels: tuple[str, ...] = ()
    branches: tuple[Subtree, ...] = ()
    # The outermost value around the site that a change here may spoil or excuse: a unique list, or a shared union.
    judge: Subtree | None = None
    unique_lists: tuple[Path, ...] = ()
    # Whether `valid.minimal` has a value here.
    always: bool = True
    # The seed has no say here, because the values decide which cases there are.
    steady: bool = False
    # The site is a field that its record does not declare.
    is_further: bool = False
    # The path and the labels, as an id spells them and as a name does.
    word: str = attrs.field(init=False)
    title: str = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.word, self.title = place_word(self.path), place_text(self.path)
        if self.labels:
            self.word = ".".join((self.word, *self.labels))
            self.title += f" ({', '.join(self.labels)})"

    def id(self, prefix: str, *words: str) -> str:
        return ".".join((prefix, self.word, *words))

    def part(self, key: str | int, type: t.Type, hint: str, field: t.Field | None, home: Draft) -> Site:
        """The site of a field or an item of the value here."""
        return Site(
            (*self.path, key),
            type,
            type,
            home,
            hint,
            field,
            channel=self.channel,
            secret=self.secret,
            fresh=self.fresh,
            names=self.names,
            labels=self.labels,
            branches=self.branches,
            judge=self.judge,
            unique_lists=self.unique_lists,
            always=self.always and not (self.field is not None and self.field.optional),
            steady=self.steady,
        )


def further_site(site: Site, record: t.RecordType) -> Site:
    """Where the record at a site would have a field that it does not declare."""
    name = "unexpected"
    while record.field(name) is not None:
        name += "_"
    type = record.others or t.ANY
    field = t.Field(name, type, optional=True)
    return attrs.evolve(
        site, path=(*site.path, name), declared=type, type=type, hint=name, field=field, always=False, is_further=True
    )


@attrs.define(eq=False)
class Candidate:
    """A `Variant` at a site. One with no phrase stands for some that are left out, and its particulars say why."""

    site: Site
    words: tuple[str, ...]
    phrase: str
    content: Content
    particulars: str = ""
    code: ViolationCode | None = None
    focus: Focus = Focus.VALUE
    extra: bool = False
    marker: str | None = None
    extreme: bool = False

    def is_meant(self, violation: Violation) -> bool:
        return violation.code is self.code and violation.path == self.site.path

    @property
    def id(self) -> str:
        place = self.site.word
        for word in self.words:
            place = f"{place}.{word}"
        if self.extreme:
            return f"{EXTREME}.{place}"
        if self.marker is not None:
            return f"marker.{place}"
        return f"boundary.{place}" if self.code is None else f"invalid.{place}." + self.code
