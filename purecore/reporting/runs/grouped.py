"""The report of a run on an API: each cause once, with a count and one example, and then what was reached."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import click

from purecore.model.http.operations import Operation, hold_on, needs_of, sources_of
from purecore.model.logic.artifacts import Action
from purecore.model.plan.plan import Plan, Test
from purecore.model.plan.settings import Kind
from purecore.model.source.suggestions import counted
from purecore.reporting.runs.causes import Group, Section, faulty_fields, group, status_of, statuses
from purecore.reporting.runs.printing import explanation
from purecore.reporting.text import printable
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.options import SEPARATOR
from purecore.runtime.results import Result, Verdict

# The first groups of a section have an example, the next have a line, and the rest are counted.
_MOST_WITH_EXAMPLES = {Section.SERVER_ERRORS: 15, Section.BASE_REFUSED: 10}
_USUAL_WITH_EXAMPLES, _MOST_LISTED, _MOST_NAMED = 5, 25, 8
_LONGEST_DETAIL, _WIDTH = 240, 120
_CURES = {
    401: "Check the credentials, and the `auth` line.",
    403: "The account may lack a right that this needs.",
    404: "Something that it names must exist. Take it from a fixture with `from` or `take`, or check `--target`.",
    405: "Check the base path in `--target`.",
    409: "A value must be new each time. Mark its type `fresh=true`.",
    415: "Set the route's `content=`.",
    429: "The server limits its rate. Lift the limit for this account.",
}
_USUAL_CURE = "The server has a rule that the document lacks. Give values that keep it in the action's `example`."


class GroupedReport:
    """`rerun` gives the further details of an example."""

    def __init__(self, plan: Plan, rerun: Callable[[Result], list[tuple[str, str]]]) -> None:
        self._plan, self._rerun = plan, rerun
        self._artifacts = plan.program.artifacts if plan.program else {}
        self.applies = any(isinstance(each, Operation) for each in self._artifacts.values())
        self._results: list[Result] = []
        self._operations: dict[str, None] = {}
        self._reached: set[str] = set()
        self._held: set[str] = set()
        self._has_statuses = False

    def takes(self, test: Test) -> bool:
        return self.applies and test.kind is Kind.UNIT and test.cases is not None

    def note(self, result: Result, *, is_shown: bool) -> None:
        artifact = self._artifacts.get(result.test)
        if isinstance(artifact, Action) and artifact.http is not None:
            self._operations[result.test] = None
            self._held |= {result.test} if result.code == HELD else set()
        for _, name, status in statuses(result):
            self._has_statuses = True
            accepting = it.http.ok if (it := self._artifacts.get(name)) and it.http else ()
            self._reached |= {name} if status // 100 == 2 or status in accepting else set()
        if is_shown:
            self._results.append(result)

    def findings(self) -> Iterator[str]:
        fixtures = self._plan.program.fixtures.values() if self._plan.program else ()
        for section, same in groupby(group(self._results, self._plan.tests, fixtures), key=lambda each: each.section):
            groups = list(same)
            total = len({id(result) for each in groups for result in each.results})
            yield "\n" + click.style(f"{section}: {counted(total, 'result')}", bold=True)
            for at, each in enumerate(groups[:_MOST_LISTED]):
                yield printable(f"  {len(each.results):,} x {each.cause}{_spread(each)}")
                if at < _MOST_WITH_EXAMPLES.get(section, _USUAL_WITH_EXAMPLES) and section is not Section.UNCHECKED:
                    yield from (f"      {line}" for line in self._example(each))
            if len(groups) > _MOST_LISTED:
                yield f"  ... and {counted(len(groups) - _MOST_LISTED, 'more cause')}. `-v` shows every result."

    def reach(self) -> Iterator[str]:
        held = [name for name in self._operations if hold_on(self._artifacts[name])]
        if held:
            lead = f"Not sent, until you delete the `hold` line of each: {counted(len(held), 'operation')}"
            yield from _wrapped(lead, held)
        if self._operations and (self._has_statuses or held):
            missed = [name for name in self._operations if name not in self._reached and name not in held]
            if waiting := [name for name in missed if name in self._held]:
                yield from _wrapped("Not sent, since a fixture of each is held", waiting)
            if refused := [name for name in missed if name not in self._held]:
                yield from _wrapped("Never succeeded", refused)
            total = len(self._operations)
            yield f"Reached {total - len(missed) - len(held):,} of {counted(total, 'operation')}."

    def _example(self, found: Group) -> Iterator[str]:
        result = found.example
        details = dict(result.details)
        shown = [("case", f"{result.test}{SEPARATOR}{result.case}")]
        if fields := faulty_fields(found.results, details.get("actual", "")):
            shown += [("fields", _some(fields, 2 * _MOST_NAMED))] if len(fields) > 1 else []
        is_told = found.section in (Section.BROKEN_REPLIES, Section.FLOWS, Section.OTHER)
        left_out = {"curl", *(["inputs"] if "curl" in details else []), *([] if is_told else ["expected"])}
        shown += ((name, _cut(text, by_line=name == "walk")) for name, text in result.details if name not in left_out)
        if found.section is Section.BASE_REFUSED:
            shown.append(("cure", _CURES.get(status_of(result) or 0, _USUAL_CURE)))
        shown += [("curl", details["curl"])] if "curl" in details else []
        # The records that a command names have been cleaned up, and only a rerun makes them again.
        had_records = found.section is Section.BROKEN_REPLIES and self._uses_fixtures(result)
        needs_rerun = "curl" not in details or found.section is Section.SERVER_ERRORS or had_records
        message = result.message if is_told and result.message.rstrip(".") != found.cause else ""
        place = result.place if found.section is Section.BASE_REFUSED else None
        yield from explanation(
            result._replace(message=message, details=tuple(shown), trace=(), place=place),
            self._rerun(result) if needs_rerun else (),
        )

    def _uses_fixtures(self, result: Result) -> bool:
        artifact = self._plan.program.artifacts.get(result.test) if self._plan.program else None
        return artifact is not None and bool(sources_of(artifact) or needs_of(artifact))


def _spread(found: Group) -> str:
    names = list(dict.fromkeys(each.test for each in found.results if each.verdict is not Verdict.PASSED))
    return "" if found.cause.startswith(f"{names[0]} ") else f", in {_some(names, _MOST_NAMED // 2)}"


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _cut(text: str, *, by_line: bool = False) -> str:
    if by_line:
        return "\n".join(_cut(line)[:_WIDTH] for line in text.splitlines())
    line = " ".join(text.split()) if text.count("\n") > 3 else text.strip()
    return line if len(line) <= _LONGEST_DETAIL else f"{line[:_LONGEST_DETAIL]}..."


def _wrapped(lead: str, names: Iterable[str]) -> list[str]:
    text = printable(f"{lead} ({_some(list(names), 5 * _MOST_NAMED)}).")
    return textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
