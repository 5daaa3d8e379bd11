"""A failed walk as a table, and calls that no order explains as a timeline. Both are read from a result's details."""

from __future__ import annotations

import re
from typing import NamedTuple

from purecore.runtime.results import Result

_CALL = r"""(?P<call>(?:"(?:[^"\\]|\\.)*"|[^"])*?\)(?: as [^\n]*?)?) -> """
_STEP = re.compile(rf"(?P<number>\d+)\. {_CALL}(?P<reply>.*?)(?:  \[(?P<state>\w[^\n]*)\])?", re.DOTALL)
# A flow with inputs begins with a line that gives them, and has no reply.
_OPENING = re.compile(r"0\. (?P<call>[^\n]*)\n")
_TIMED = re.compile(rf"(?P<mark>[! ]) (?P<start>[\d.]+)-(?P<end>[\d.]*) ms  {_CALL}(?P<reply>.*)", re.DOTALL)


class Step(NamedTuple):
    """`state` is the model's after the step. It is empty where the model could not follow."""

    number: str
    call: str
    reply: str
    state: str


class Bar(NamedTuple):
    """`start` and `end` are in milliseconds, and `left` and `width` in percent. A cut-off call has no `end`."""

    call: str
    reply: str
    is_unexplained: bool
    start: float
    end: float | None
    left: float
    width: float


class Story(NamedTuple):
    """`details` are the others, and any of these that was cut short or could not be read."""

    steps: list[Step]
    bars: list[Bar]
    details: list[tuple[str, str]]


def story_of(result: Result) -> Story:
    told = dict(result.details)
    walk = told.get("walk", "")
    opening = _OPENING.match(walk)
    steps = _read(walk[opening.end() if opening else 0 :], r"\n(?=\d+\. )", _STEP)
    start = [Step("0", opening["call"], "", "")] if opening and steps else []
    timed = _read(told.get("calls", ""), r"\n(?=[! ] [\d.]+-)", _TIMED)
    drawn = {"walk": steps, "calls": timed}
    last = max((float(each["end"] or each["start"]) for each in timed), default=0) * 1.05 or 1

    def bar(found: re.Match[str]) -> Bar:
        start, end = float(found["start"]), float(found["end"]) if found["end"] else None
        width = max(((last if end is None else end) - start) / last * 100, 0.5)
        return Bar(found["call"], found["reply"], found["mark"] == "!", start, end, start / last * 100, width)

    return Story(
        start + [Step(each["number"], each["call"], each["reply"], each["state"] or "") for each in steps],
        list(map(bar, timed)),
        [(name, text) for name, text in result.details if not drawn.get(name)],
    )


def _read(text: str, between: str, line: re.Pattern[str]) -> list[re.Match[str]]:
    found = [match for each in re.split(between, text) if (match := line.fullmatch(each))]
    is_whole = len(found) == len(re.split(between, text)) and not re.search(r"\.\.\. \([\d,]+ characters\)\Z", text)
    return found if is_whole else []
