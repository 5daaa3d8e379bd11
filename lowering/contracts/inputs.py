"""Turns candidates into cases. Nothing is kept until the validator has confirmed its label."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import cast

import attrs

from purecore.analysis.domains import size_of
from purecore.analysis.domains.base import Focus
from purecore.analysis.domains.strings import MAX_BYTES
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.lowering.contracts.preconditions import Preconditions, is_one_example
from purecore.lowering.contracts.sites import Candidate, Site
from purecore.lowering.contracts.value_source import ValueSource
from purecore.model import types as t
from purecore.model.http.operations import Operation, links_of, only_reads
from purecore.model.logic.artifacts import Artifact, Location
from purecore.model.logic.contracts import overlap, read_paths
from purecore.model.logic.outcomes import Expectation, Rejection
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.channels import (
    ESCAPED_COOKIE,
    SLASH,
    Channel,
    Obstacle,
    channel_of,
    has_no_wrong_type,
    obstacle_to_sending,
    reads_as_valid,
)
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import digest, place_text
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import Violation, fits, surely_fits, validate
from purecore.model.values import Path, Value, same
from purecore.model.values.paths import ABSENT, Inputs, differences, get, put

_ACCEPTED = Expectation()
# An enum is slow to give a member by name, and these are needed for every case.
_BOUNDARY, _INVALID = CaseKind.BOUNDARY, CaseKind.INVALID
_MISSING, _WRONG_TYPE = ViolationCode.MISSING, ViolationCode.WRONG_TYPE
_MOST_BASES_TRIED = 24
_SHORTEST_NEW_NAME = 6
_NO_VALUE = {
    Reason.INFEASIBLE: "No such value meets the other rules of the type.",
    Reason.BOUND: "The value would be larger than 64 KiB, or nested too deeply.",
    Reason.UNDECIDED: "No such value was found.",
}
_NO_INPUTS = {
    Reason.INFEASIBLE: "The `require` lines allow no such inputs.",
    Reason.BOUND: "Inputs that meet the `require` lines would be too large.",
    Reason.UNDECIDED: "No such inputs that meet the `require` lines were found.",
}
FROM_FIXTURE = Obstacle(Reason.UNDECIDED, "A rule reads a value that a fixture gives only at run time.")
_STRANGERS = Obstacle(Reason.INFEASIBLE, "The value might name a record that the run did not make, and change it.")
_REFUSED_AROUND = Obstacle(Reason.UNDECIDED, "The union or the unique list around the value may refuse it.")
_BREAKS_A_RULE = Obstacle(Reason.INFEASIBLE, "The value would break a `require` too.")
_NO_BASE = Obstacle(Reason.UNDECIDED, "No inputs were found on which the value breaks no `require` too.")
_NOT_ALONE = Obstacle(Reason.INFEASIBLE, "The value would break another rule too, or fit another branch.")
_EXAMPLE_NOT_ALONE = Obstacle(Reason.UNDECIDED, "The value that was tried breaks another rule, or fits another branch.")


def no_value(reason: Reason) -> Obstacle:
    return Obstacle(reason, _NO_VALUE[reason])


def no_inputs(reason: Reason) -> Obstacle:
    return Obstacle(reason, _NO_INPUTS[reason])


def inputs_of(case: Draft) -> Inputs:
    return cast(Inputs, case.inputs)


class SignatureCases:
    def __init__(
        self, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, cases: CaseSet, *salt: str | int
    ) -> None:
        self.artifact, self._cases = artifact, cases
        self.preconditions = Preconditions(artifact, artifacts)
        self.values = ValueSource(seed, (artifact.name, *salt), self.preconditions.reads)
        self._accepted: list[Entry] = []
        self._rejected: list[Entry] = []
        # The valid cases that differ in what the rules read, and so may serve where the usual base does not.
        self.bases: list[Draft] = []
        self.from_fixtures = {p.name for p in artifact.parameters if p.source is not None}
        # What these hold is known only at run time, or is compared by a rule with something that is.
        self._unsure: list[Path] = [(name,) for name in self.from_fixtures]
        for reads in map(read_paths, self.preconditions.conditions) if self.from_fixtures else ():
            self._unsure += reads if any(path[0] in self.from_fixtures for path in reads) else ()
        self._linked = {link.path for link in links_of(artifact)}
        self._changes = isinstance(artifact, Operation) and bool(artifact.http) and not only_reads(artifact)
        self.channels = {p.name: channel for p in artifact.parameters if (channel := channel_of(p, artifact))}

    def entries(self) -> list[Entry]:
        """Every base comes before the cases that name it."""
        return self._accepted + self._rejected

    def _unique(self, id: str, content: str) -> str:
        while not self._cases.take(id):
            id = f"{id}~{digest(content)}"
        return id

    def hangs_on_fixture(self, path: Path) -> bool:
        return any(overlap(path, unsure) for unsure in self._unsure)

    def is_given(self, path: Path) -> bool:
        """Whether a fixture gives the valid value here."""
        if path[0] in self.from_fixtures:
            return True
        return bool(self._linked) and tuple(part for part in path if isinstance(part, str)) in self._linked

    def _is_strangers(self, candidate: Candidate) -> bool:
        """Whether a case of an operation that changes things would aim at a record that no fixture made."""
        site, content = candidate.site, candidate.content
        if content is ABSENT:
            return False
        if self.is_given(site.path):
            return candidate.code is not None
        # Many servers answer a name that is taken with that record, or overwrite it.
        is_short = isinstance(content, str) and 0 < len(content) < _SHORTEST_NEW_NAME and "\0" not in content
        return site.fresh and is_short and candidate.focus is not Focus.PRESENCE

    def default_inputs(self) -> Inputs | Obstacle:
        inputs: Inputs = {}
        for parameter in self.artifact.parameters:
            name, channel = parameter.name, self.channels.get(parameter.name)
            value = self.values.typical(parameter.type, (name,), name, channel)
            if isinstance(value, Reason) or not surely_fits(parameter.type, value):
                reason = value if isinstance(value, Reason) else Reason.UNDECIDED
                obstacle: Obstacle | None = Obstacle(reason, f"There is no value for `{name}`. {_NO_VALUE[reason]}")
            else:
                obstacle = None if channel is None else obstacle_to_sending(channel, value)
            # A call needs some value, so a doubtful one is better than none.
            if obstacle is None or obstacle is SLASH or (obstacle is ESCAPED_COOKIE and not parameter.optional):
                inputs[name] = value
            elif not parameter.optional:
                return obstacle
        found = self.preconditions.default(inputs)
        if isinstance(found, Reason):
            return no_inputs(found)
        return self.obstacle_to_sending(found, inputs) or found

    def obstacle_to_sending(self, inputs: Inputs, known: Mapping[str, Value]) -> Obstacle | None:
        """Why the parameters that differ from those `known` would not arrive as they are."""
        for name, channel in self.channels.items():
            if name not in inputs:
                if channel.location is Location.PATH:
                    return Obstacle(Reason.INFEASIBLE, "Without the value, the path would not lead to the route.")
            elif differences(inputs[name], known.get(name, ABSENT)) and (
                obstacle := obstacle_to_sending(channel, inputs[name])
            ):
                return obstacle
        return None

    def omit(self, id: str, obstacle: Obstacle) -> None:
        self._cases.omit(self._unique(id, obstacle.detail), *obstacle)

    def accept(
        self,
        id: str,
        name: str,
        description: str,
        inputs: Inputs,
        kind: CaseKind = CaseKind.BOUNDARY,
        marker: str | None = None,
        verbatim: tuple[str, ...] = (),
        content: str | None = None,
    ) -> Draft:
        case = Draft(self._unique(id, name), name, description, kind, inputs, None, marker, verbatim, content)
        self._accepted.append(Entry(case, _ACCEPTED))
        return case

    def reject(
        self,
        id: str,
        name: str,
        description: str,
        inputs: Inputs,
        fault: tuple[Path, ViolationCode],
        base: Draft,
        marker: str | None,
    ) -> None:
        description += f" All else is as in `{base.id}`, so the call must be rejected for this alone."
        id, (path, code) = self._unique(id, name), fault
        # The fixture's value would mend the very fault that the case is about.
        verbatim: tuple[str, ...] = ()
        if (self.from_fixtures or self._linked) and path and self.is_given(path):
            verbatim = (str(path[0]) if path[0] in self.from_fixtures else place_text(path),)
        draft = Draft(id, name, description, _INVALID, inputs, base.id, marker, verbatim)
        self._rejected.append(Entry(draft, _rejection(path, code)))

    def add_base(self, id: str, inputs: Inputs) -> Draft:
        """Add the valid inputs that the invalid case with this id differs from."""
        description = f"Valid inputs on which `{id}` changes one value and breaks one rule."
        name = id.removeprefix("invalid.")
        base = self.accept(f"valid.base.{name}", f"the valid base of {name}", description, inputs, CaseKind.VALID)
        self.bases.append(base)
        return base

    def add(self, candidate: Candidate) -> Draft | None:
        """Add a candidate's case, or say why there is none. Only a valid case is handed back."""
        content, code = candidate.content, candidate.code
        result: Draft | Obstacle | None
        if type(content) is Reason:
            result = no_value(content) if candidate.phrase else Obstacle(content, candidate.particulars)
        elif self._changes and self._is_strangers(candidate):
            result = _STRANGERS
        elif code is not _WRONG_TYPE and isinstance(content, (str, list, dict)) and size_of(content) > MAX_BYTES:
            result = no_value(Reason.BOUND)
        else:
            result = self._add_valid(candidate) if code is None else self._add_invalid(candidate, code)
        if result is None or not isinstance(result, Obstacle):
            return result
        if not candidate.extra:
            self.omit(candidate.id, result)
        return None

    def _add_valid(self, candidate: Candidate) -> Draft | Obstacle:
        site, home = candidate.site, inputs_of(candidate.site.home)
        # That some other branch would take the value is not enough, because the id names this one.
        if not surely_fits(site.type, cast(Value, candidate.content)):
            return _NOT_ALONE
        inputs = put(home, site.path, candidate.content)
        if site.unique_lists:
            inputs = _without_repeats(inputs, home, site)
        if site.judge is not None and not surely_fits(site.judge.type, cast(Value, get(inputs, site.judge.path))):
            return _REFUSED_AROUND
        is_tied = self.values.is_read(site.unique_lists[0] if site.unique_lists else site.path)
        if is_tied:
            if self.hangs_on_fixture(site.path):
                return FROM_FIXTURE
            found = self.preconditions.around(candidate, inputs)
            if isinstance(found, Reason):
                return no_inputs(found)
            if found is not inputs and (self.preconditions.violations(found) or not _leads_to(site, found)):
                return no_inputs(Reason.UNDECIDED)
            inputs = found
        if self.channels and (obstacle := self.obstacle_to_sending(inputs, home)):
            return obstacle
        kind = _BOUNDARY if candidate.marker is None else CaseKind.VALID
        name, description = _words(candidate)
        if candidate.extreme:
            description += " The server may accept or refuse this, but must not fail."
            # A fresh value would take the place of the very one that the case is about.
            verbatim = (place_text(site.path),) if site.fresh else ()
            return self.accept(candidate.id, name, description, inputs, kind, verbatim=verbatim)
        case = self.accept(candidate.id, name, f"{description} The inputs are valid.", inputs, kind, candidate.marker)
        if is_tied and candidate.marker is None and not candidate.extra:
            self.bases.append(case)
        return case

    def _add_invalid(self, candidate: Candidate, code: ViolationCode, *, is_last: bool = False) -> Obstacle | None:
        site = candidate.site
        base, inputs = site.home, put(site.home.inputs, site.path, candidate.content)
        if not _is_plainly(candidate) and not _is_only(_violations_near(candidate, inputs), candidate):
            # Within a branch, other values beside the site might tell it from the rest.
            is_example = site.judge is not None and (is_one_example(candidate) or site.judge.path != site.path)
            return _EXAMPLE_NOT_ALONE if is_example else _NOT_ALONE
        if site.channel is not None and (
            obstacle := _lost_as_text(candidate, site.channel) or self.obstacle_to_sending(inputs, base.inputs)
        ):
            return obstacle
        if self.values.is_read(site.path):
            found = self._isolating_base(candidate)
            if isinstance(found, Obstacle):
                return found if is_last or not is_one_example(candidate) else self._add_another(candidate, code)
            base, inputs = found, put(found.inputs, site.path, candidate.content)
        name, description = _words(candidate)
        self.reject(candidate.id, name, description, inputs, (site.path, code), base, candidate.marker)
        return None

    def _add_another(self, candidate: Candidate, code: ViolationCode) -> Obstacle | None:
        """That a `require` refuses one value with the fault does not show that it refuses them all."""
        other = self.preconditions.another_fault(candidate, inputs_of(candidate.site.home))
        if other is Reason.INFEASIBLE:
            return _BREAKS_A_RULE
        if isinstance(other, Reason) or size_of(other) > MAX_BYTES:
            return _NO_BASE
        return _NO_BASE if self._add_invalid(attrs.evolve(candidate, content=other), code, is_last=True) else None

    def _isolating_base(self, candidate: Candidate) -> Draft | Obstacle:
        site = candidate.site

        def isolates(base: Inputs) -> bool:
            if not _leads_to(site, base):
                return False
            return _is_only(
                self.preconditions.violations(put(base, site.path, candidate.content), candidate.is_meant), candidate
            )

        for case in (site.home, *self.bases[:_MOST_BASES_TRIED]):
            if isolates(inputs_of(case)):
                return case
        found = Reason.UNDECIDED if candidate.extra else self.preconditions.base_for(candidate, inputs_of(site.home))
        if found is Reason.INFEASIBLE:
            return _BREAKS_A_RULE
        if isinstance(found, Reason) or self.preconditions.violations(found) or not isolates(found):
            return _NO_BASE
        return self.obstacle_to_sending(found, site.home.inputs) or self.add_base(candidate.id, found)


@lru_cache(maxsize=4096)
def _rejection(path: Path, code: ViolationCode) -> Expectation:
    return Expectation(Rejection(place_text(path), code))


def _words(candidate: Candidate) -> tuple[str, str]:
    site, phrase, particulars = candidate.site, candidate.phrase, candidate.particulars
    title = site.title
    if particulars and not site.secret:
        return f"{title} {phrase}", f"`{title}` {phrase}: {particulars}."
    return f"{title} {phrase}", f"`{title}` {phrase}."


def _lost_as_text(candidate: Candidate, channel: Channel) -> Obstacle | None:
    """Why a fault would be none once it is sent."""
    site, place = candidate.site, channel.location
    if channel.keeps_types or candidate.content is ABSENT:
        return None
    if candidate.code is ViolationCode.WRONG_TYPE and has_no_wrong_type(site.declared):
        return Obstacle(Reason.INFEASIBLE, f"In a {place} all is text, which is of the right type.")
    if site.is_further and channel.scatters_records and len(site.path) == 2:
        return Obstacle(Reason.INFEASIBLE, f"In a {place}, a further field is not known to be the record's.")
    if candidate.code is not ViolationCode.UNKNOWN_FIELD and reads_as_valid(site.declared, candidate.content):
        return Obstacle(Reason.INFEASIBLE, f"In a {place} all is text, and this text would be valid.")
    return None


def _is_only(violations: list[Violation], candidate: Candidate) -> bool:
    return len(violations) == 1 and candidate.is_meant(violations[0])


def _is_plainly(candidate: Candidate) -> bool:
    """Whether the site's own type shows the fault to be the only one, with no walk through the value."""
    site, content, code = candidate.site, candidate.content, candidate.code
    if site.judge is not None:
        return False
    # A value that is missing, or of no branch's shape, hides every other rule of its type.
    if content is ABSENT:
        return code is _MISSING and site.field is not None and not site.field.optional
    type = t.resolved(site.declared)
    if isinstance(type, t.UnionType):
        return code is _WRONG_TYPE and _is_of_no_branch(type, content)
    if not type.has_shape(content):
        return code is _WRONG_TYPE and not type.loose
    if not isinstance(type, t.ScalarType):
        return False
    broken = type.broken_rules(content)
    return len(broken) == 1 and broken[0][0] is code


def _is_of_no_branch(type: t.Type, value: Value) -> bool:
    return not any(each.loose or each.has_shape(value) for each in t.alternatives(type))


def _violations_near(candidate: Candidate, inputs: Inputs) -> list[Violation]:
    """All the rules of types that inputs break, given that only the site has changed since they were valid."""
    site = candidate.site
    path, type = site.judge or (site.path, site.declared)
    content = get(inputs, path)
    if content is not ABSENT:
        return validate(type, content, path, candidate.is_meant)
    assert site.field is not None
    return validate(t.RecordType((site.field,)), {}, path[:-1])


def _leads_to(site: Site, inputs: Inputs) -> bool:
    """Whether the site is there, in the branches that its id names."""
    parent = get(inputs, site.path[:-1])
    if not isinstance(parent, (dict, list)) or (site.field is None and get(parent, site.path[-1:]) is ABSENT):
        return False
    return all((value := get(inputs, path)) is not ABSENT and fits(type, value) for path, type in site.branches)


def _without_repeats(inputs: Inputs, home: Inputs, site: Site) -> Inputs:
    """Where the new first item of a unique list equals a later one, the old first item takes that one's place."""
    for path in reversed(site.unique_lists):
        for index in _repeats_of_first(get(inputs, path)):
            inputs = put(inputs, (*path, index), get(home, (*path, 0)))
    return inputs


def _repeats_of_first(items: object) -> Iterator[int]:
    if isinstance(items, list):
        yield from (index for index in range(1, len(items)) if same(items[0], items[index]))
