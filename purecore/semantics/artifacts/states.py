"""Checks the graph of a flow: its start, its terminals, and how its transitions leave each state."""

from __future__ import annotations

from typing import NamedTuple

from purecore.grammar.nodes import logic
from purecore.grammar.nodes.expressions import Expression
from purecore.grammar.nodes.lines import Word
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed, unknown_word
from purecore.semantics.expressions.guards import Place, Shown, reads, shown_by
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort


class Graph(NamedTuple):
    start: str
    terminals: tuple[str, ...]
    transitions: list[logic.Transition]


class Known(NamedTuple):
    before_guard: frozenset[Place]
    after_guard: frozenset[Place]


def label_of(line: logic.Transition) -> Word:
    label = line.label or (line.event and line.event.name)
    assert label is not None
    return label


def guard_of(line: logic.Transition) -> Expression | None:
    return None if isinstance(line.guard, logic.Otherwise) else line.guard


def name_definitions(node: logic.Flow) -> dict[tuple[Sort, str], Span]:
    """States, events and labels are declared by appearing, so each is defined where it first does."""
    definitions: dict[tuple[Sort, str], Span] = {}
    for sort, word in _appearances(node):
        definitions.setdefault((sort, word.text), word.span)
    return definitions


def _appearances(node: logic.Flow) -> list[tuple[Sort, Word]]:
    found: list[tuple[Sort, Word]] = []
    for line in node.body:
        if isinstance(line, logic.Start):
            found.append((Sort.STATE, line.state))
        elif isinstance(line, logic.Terminal):
            found.extend((Sort.STATE, state) for state in line.states)
        elif isinstance(line, logic.Transition):
            found += [(Sort.STATE, line.source), (Sort.STATE, line.target)]
            found += [(Sort.LABEL, line.label)] if line.label else []
            found += [(Sort.EVENT, line.event.name)] if line.event else []
    return found


def check_states(node: logic.Flow, work: Work) -> Graph:
    definitions = name_definitions(node)
    for sort, word in _appearances(node):
        work.refer(word.span, definitions[sort, word.text], sort)
    start = work.only((line for line in node.body if isinstance(line, logic.Start)), "start")
    terminals: dict[str, Span] = {}
    for line in node.body:
        for state in line.states if isinstance(line, logic.Terminal) else ():
            work.is_first(state, terminals, "a terminal")
    transitions = [line for line in node.body if isinstance(line, logic.Transition)]
    graph = Graph(start.state.text if start else "", tuple(terminals), transitions)
    _check_transitions(transitions, terminals, work)
    if missing := [keyword for keyword, there in (("start", start), ("terminal", terminals)) if not there]:
        message = f"The flow `{node.name.text}` has no {listed(missing)} line."
        hint = "A flow needs `start State` and `terminal State, ...`."
        work.error(DeclarationCode.INCOMPLETE_FLOW, message, node.name.span, hint)
    elif start and terminals.keys().isdisjoint(_reachable(graph)):
        message = f"No terminal can be reached from the start, `{graph.start}`."
        sources = {line.source.text for line in transitions}
        meant = () if graph.start in sources else sorted(sources)
        work.report(unknown_word(DeclarationCode.INCOMPLETE_FLOW, message, graph.start, start.state.span, meant))
    return graph


def _check_transitions(transitions: list[logic.Transition], terminals: dict[str, Span], work: Work) -> None:
    first_from: dict[str, logic.Transition] = {}
    unguarded: dict[tuple[str, str | None], logic.Transition] = {}
    ids: dict[tuple[str, str, str], Span] = {}
    for line in transitions:
        state, label = line.source.text, label_of(line)
        choice = (state, line.event.name.text if line.event else None)
        span = line.source.span.through(label.span)
        first = first_from.setdefault(state, line)
        if state in terminals:
            message = f"`{state}` is a terminal, so no transition can leave it."
            work.clash(DeclarationCode.BAD_TRANSITION, message, span, terminals[state], "declared a terminal here")
        elif (first.event is None) != (line.event is None):
            message = f"The transitions from `{state}` must all be automatic, or all wait for an event."
            sort = "this one is automatic" if first.event is None else "this one waits for an event"
            work.clash(DeclarationCode.BAD_TRANSITION, message, span, label_of(first).span, sort)
        elif (same := ids.setdefault((state, label.text, line.target.text), span)) is not span:
            message = f"Another transition from `{state}` to `{line.target.text}` is called `{label.text}`."
            if line.event:
                message += f" Give one a label: `{state} -> {line.target.text}: label on {line.event.name.text}`."
            work.clash(DeclarationCode.REPEATED_NAME, message, span, same)
        elif choice in unguarded and isinstance(fallback := unguarded.pop(choice).guard, logic.Otherwise):
            message = "`otherwise` must come last, since nothing after it could be taken."
            work.clash(DeclarationCode.MISPLACED_OTHERWISE, message, fallback.span, span, "this comes after it")
        if isinstance(line.guard, logic.Otherwise):
            unguarded[choice] = line


def _reachable(graph: Graph) -> set[str]:
    targets: dict[str, list[str]] = {}
    for line in graph.transitions:
        targets.setdefault(line.source.text, []).append(line.target.text)
    reached, pending = {graph.start}, [graph.start]
    while pending:
        fresh = [state for state in targets.get(pending.pop(), ()) if state not in reached]
        reached.update(fresh)
        pending.extend(fresh)
    return reached


def known_not_null(graph: Graph) -> list[Known]:
    """For each transition, what the guards on every way to it have shown not to be null."""
    own: list[Known] = []
    failed: dict[tuple[str, str | None], frozenset[Place]] = {}
    leaving: dict[str, list[int]] = {}
    for index, line in enumerate(graph.transitions):
        choice = (line.source.text, line.event.name.text if line.event else None)
        shown = Shown() if (guard := guard_of(line)) is None else shown_by(guard)
        before = failed.get(choice, frozenset())
        own.append(Known(before, before | shown.if_true))
        failed[choice] = before | shown.if_false
        leaving.setdefault(line.source.text, []).append(index)

    at_state: dict[str, frozenset[Place]] = {graph.start: frozenset()}
    pending = [graph.start]
    while pending:
        state = pending.pop()
        for index in leaving.get(state, ()):
            line = graph.transitions[index]
            changed = [effect.name.text for effect in line.effects if isinstance(effect, logic.Set)]
            changed += [parameter.name.text for parameter in line.event.parameters] if line.event else []
            arriving = at_state[state] | own[index].after_guard
            arriving = frozenset(place for place in arriving if not any(reads(place, name) for name in changed))
            so_far = at_state.get(line.target.text)
            if so_far is None or not so_far <= arriving:
                at_state[line.target.text] = arriving if so_far is None else so_far & arriving
                pending.append(line.target.text)
    inherited = (at_state.get(line.source.text, frozenset()) for line in graph.transitions)
    return [Known(mine.before_guard | more, mine.after_guard | more) for mine, more in zip(own, inherited, strict=True)]
