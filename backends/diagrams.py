"""Flows as Mermaid and Graphviz diagrams. A transition that no case takes is dashed and red, and says why.

States are numbered, and names appear only in escaped labels, so that no name is read as a diagram's own syntax.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.model.logic.flows import Flow
from purecore.model.logic.printing import expression_text
from purecore.model.plan.coverage import Coverage

_UNCOVERED_COLOUR = "#d1242f"


class _Arrow(NamedTuple):
    source: str
    target: str
    lines: list[str]
    is_covered: bool


class _Drawing(NamedTuple):
    flow: Flow
    entry: str
    nodes: dict[str, str]
    arrows: list[_Arrow]


def _drawings(reports: Sequence[Coverage]) -> Iterator[_Drawing]:
    for number, report in enumerate(reports):
        flow = report.artifact
        assert isinstance(flow, Flow)
        nodes = {state: f"f{number}s{index}" for index, state in enumerate(flow.outgoing)}
        missed, reasons = set(report.missed), {each.target: str(each.reason) for each in report.uncovered}
        arrows = []
        for each in flow.transitions:
            lines = [each.label if each.event in (None, each.label) else f"{each.label} on {each.event}"]
            lines += [] if each.guard is None else [f"[{expression_text(each.guard)}]"]
            lines += [f"uncovered: {reasons.get(each.id, 'no case')}"] if each.id in missed else []
            arrows.append(_Arrow(nodes[each.source], nodes[each.target], lines, each.id not in missed))
        yield _Drawing(flow, f"f{number}", nodes, arrows)


def _mermaid_text(*lines: str) -> str:
    return '"' + "<br>".join(re.sub(r"[^\w .,]", lambda found: f"#{ord(found[0])};", line) for line in lines) + '"'


def mermaid(reports: Sequence[Coverage]) -> str:
    lines, covered = ["flowchart TD"], []
    for flow, entry, nodes, arrows in _drawings(reports):
        lines += [f"  subgraph {entry}flow[{_mermaid_text(flow.name)}]", f'    {entry}((" ")) --> {nodes[flow.start]}']
        for state, node in nodes.items():
            text = _mermaid_text(state)
            lines.append(f"    {node}[[{text}]]" if state in flow.terminals else f"    {node}({text})")
        for source, target, label, is_covered in arrows:
            lines.append(f"    {source} {'-->' if is_covered else '-.->'}|{_mermaid_text(*label)}| {target}")
        lines.append("  end")
        covered += [True, *(arrow.is_covered for arrow in arrows)]
    if marked := ",".join(str(index) for index, is_covered in enumerate(covered) if not is_covered):
        lines.append(f"  linkStyle {marked} stroke:{_UNCOVERED_COLOUR},color:{_UNCOVERED_COLOUR}")
    return "\n".join(lines) + "\n"


def _dot_text(*lines: str) -> str:
    escaped = (re.sub(r'(["\\])', r"\\\1", line).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def dot(reports: Sequence[Coverage]) -> str:
    lines = ["digraph {", "  node [shape=box, style=rounded]"]
    for flow, entry, nodes, arrows in _drawings(reports):
        lines += [f"  subgraph cluster_{entry} {{", f"    label={_dot_text(flow.name)}", f"    {entry} [shape=point]"]
        for state, node in nodes.items():
            lines.append(f"    {node} [label={_dot_text(state)}{', peripheries=2' * (state in flow.terminals)}]")
        lines.append(f"    {entry} -> {nodes[flow.start]}")
        for source, target, label, is_covered in arrows:
            marks = (
                "" if is_covered else f', style=dashed, color="{_UNCOVERED_COLOUR}", fontcolor="{_UNCOVERED_COLOUR}"'
            )
            lines.append(f"    {source} -> {target} [label={_dot_text(*label)}{marks}]")
        lines.append("  }")
    return "\n".join([*lines, "}"]) + "\n"
