"""Checks the graph of a flow: its start, its terminals, and how its transitions leave each state."""

from __future__ import annotations

from typing import NamedTuple

from purecore.grammar.nodes import logic
from purecore.grammar.nodes.expressions import Expression
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.walk import shape
from purecore.model.logic.flows import UNNAMED
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import unknown_word
from purecore.semantics.expressions.guards import Place, Shown, reads, shown_by
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort


class Graph(NamedTuple):
    start: str
    terminals: tuple[str, ...]
    transitions: list[logic.Transition]

    @property
    def arrows(self) -> list[tuple[str, str, logic.Transition]]:
        return [(line.source.text, line.target.text, line) for line in self.transitions if line.source and line.target]

    @property
    def waiting(self) -> list[str]:
        """The states that are neither terminals nor left by themselves."""
        automatic = {source for source, _, line in self.arrows if line.event is None}
        states = dict.fromkeys([self.start, *(state for arrow in self.arrows for state in arrow[:2])])
        return [state for state in states if state not in automatic and state not in self.terminals]


class Known(NamedTuple):
    before_guard: frozenset[Place]
    after_guard: frozenset[Place]


def label_of(line: logic.Transition) -> Word:
    label = line.label or (line.event and line.event.name)
    assert label is not None
    return label


def source_of(line: logic.Transition) -> str | None:
    """None for one that holds everywhere."""
    return line.source.text if line.source else None


def event_of(line: logic.Transition) -> str | None:
    """The same action is another event when another user calls it."""
    if isinstance(line.event, logic.CallEvent) and line.event.user:
        return f"{line.event.name.text} as {line.event.user.text}"
    return line.event.name.text if line.event else None


def heading_of(line: logic.Transition) -> Span:
    return (line.source or label_of(line)).span.through(label_of(line).span)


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
            found += [(Sort.STATE, state) for state in (line.source, line.target) if state]
            found += [(Sort.LABEL, line.label)] if line.label else []
            found += [(Sort.EVENT, line.event.name)] if isinstance(line.event, logic.Event) else []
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
    graph = Graph(start.state.text if start else UNNAMED, tuple(terminals), transitions)
    _check_transitions(transitions, terminals, work)
    if not start and (graph.arrows or terminals or not transitions):
        message = f"The flow `{node.name.text}` has no `start` line."
        hint = (
            "A flow that names states needs `start State`. One that names none needs a transition: `on event { ... }`."
        )
        work.error(DeclarationCode.INCOMPLETE_FLOW, message, node.name.span, hint)
    elif not terminals and not any(line.event for line in transitions):
        message = f"The flow `{node.name.text}` has no `terminal` line."
        hint = "A flow that waits for no event needs `terminal State, ...`."
        work.error(DeclarationCode.INCOMPLETE_FLOW, message, node.name.span, hint)
    elif start and terminals and terminals.keys().isdisjoint(_reachable(graph)):
        message = f"No terminal can be reached from the start, `{graph.start}`."
        sources = {source for source, _, _ in graph.arrows}
        meant = () if graph.start in sources else sorted(sources)
        work.report(unknown_word(DeclarationCode.INCOMPLETE_FLOW, message, graph.start, start.state.span, meant))
    return graph


def _check_transitions(transitions: list[logic.Transition], terminals: dict[str, Span], work: Work) -> None:
    first_from: dict[str | None, logic.Transition] = {}
    unguarded: dict[tuple[object, ...], logic.Transition] = {}
    ids: dict[tuple[str | None, str, str | None], Span] = {}
    for line in transitions:
        state, label, span = source_of(line), label_of(line), heading_of(line)
        target = line.target.text if line.target else None
        values = line.event.values if isinstance(line.event, logic.CallEvent) else ()
        choice = (state, event_of(line), *(shape(each) for each in values if each.value))
        first = first_from.setdefault(state, line)
        if state is not None and state in terminals:
            message = f"`{state}` is a terminal, so no transition can leave it."
            work.clash(DeclarationCode.BAD_TRANSITION, message, span, terminals[state], "declared a terminal here")
        elif (first.event is None) != (line.event is None):
            message = f"The transitions from `{state}` must all be automatic, or all wait for an event."
            sort = "this one is automatic" if first.event is None else "this one waits for an event"
            work.clash(DeclarationCode.BAD_TRANSITION, message, span, label_of(first).span, sort)
        elif (same := ids.setdefault((state, label.text, target), span)) is not span:
            message = f"Another transition{f' from `{state}` to `{target}`' * bool(state)} is called `{label.text}`."
            if line.event:
                event = f"on {'call ' * isinstance(line.event, logic.CallEvent)}{line.event.name.text}"
                message += f" Give one a label: `{f'{state} -> {target}: label' if state else 'label:'} {event}`."
            work.clash(DeclarationCode.REPEATED_NAME, message, span, same)
        elif choice in unguarded and isinstance(fallback := unguarded.pop(choice).guard, logic.Otherwise):
            message = "`otherwise` must come last, since nothing after it could be taken."
            work.clash(DeclarationCode.MISPLACED_OTHERWISE, message, fallback.span, span, "this comes after it")
        elif line.refusal and line.event is None:
            work.error(DeclarationCode.BAD_TRANSITION, "Only an event can be refused.", line.refusal.span)
        if isinstance(line.guard, logic.Otherwise):
            unguarded[choice] = line


def _reachable(graph: Graph) -> set[str]:
    targets: dict[str, list[str]] = {}
    for source, target, _ in graph.arrows:
        targets.setdefault(source, []).append(target)
    reached, pending = {graph.start}, [graph.start]
    while pending:
        fresh = [state for state in targets.get(pending.pop(), ()) if state not in reached]
        reached.update(fresh)
        pending.extend(fresh)
    return reached


def known_not_null(graph: Graph) -> list[Known]:
    """For each transition, what the guards on every way to it have shown not to be null."""
    own: list[Known] = []
    failed: dict[tuple[str | None, str | None], frozenset[Place]] = {}
    leaving: dict[str | None, list[int]] = {}
    for index, line in enumerate(graph.transitions):
        choice = (source_of(line), event_of(line))
        shown = Shown() if (guard := guard_of(line)) is None else shown_by(guard)
        before = failed.get(choice, frozenset())
        own.append(Known(before, before | shown.if_true))
        # A transition that fixes a value may be passed over whatever its guard says.
        fixes = isinstance(line.event, logic.CallEvent) and any(each.value for each in line.event.values)
        failed[choice] = before if fixes else before | shown.if_false
        leaving.setdefault(source_of(line), []).append(index)

    at_state: dict[str | None, frozenset[Place]] = {graph.start: frozenset()}
    pending = [graph.start]
    while pending:
        state = pending.pop()
        for index in (*leaving.get(state, ()), *leaving.get(None, ())):
            line = graph.transitions[index]
            changed = [effect.name.text for effect in line.effects if isinstance(effect, logic.Set)]
            if isinstance(line.event, logic.CallEvent):
                changed += (each.path[0].text for each in line.event.values)
            elif line.event:
                changed += (parameter.name.text for parameter in line.event.parameters)
            arriving = at_state[state] | own[index].after_guard
            arriving = frozenset(place for place in arriving if not any(reads(place, name) for name in changed))
            so_far = at_state.get(target := line.target.text if line.target else state)
            if so_far is None or not so_far <= arriving:
                at_state[target] = arriving if so_far is None else so_far & arriving
                pending.append(target)
    inherited = (at_state.get(source_of(line), frozenset()) for line in graph.transitions)
    return [Known(mine.before_guard | more, mine.after_guard | more) for mine, more in zip(own, inherited, strict=True)]
