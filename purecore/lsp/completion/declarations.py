"""Completion inside a declaration."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from lsprotocol.types import CompletionItemKind as Icon

from purecore.grammar.lexing.keywords import AUTH_SCHEMES, BODY_LINES, CONSTANTS, EFFECTS, LOCATIONS
from purecore.grammar.lexing.tokens import CLOSERS, CONTINUING, OPENERS
from purecore.lsp.completion import offers
from purecore.lsp.completion.offers import Offer
from purecore.lsp.completion.surroundings import Surroundings
from purecore.model import types as t
from purecore.model.logic.artifacts import HitPolicy, Style
from purecore.model.logic.flows import Flow
from purecore.model.logic.outcomes import REFUSED
from purecore.model.plan.services import Lifetime
from purecore.model.plan.stores import StoreKind
from purecore.model.types.base import ViolationCode
from purecore.model.types.formats import FORMATS
from purecore.model.types.printing import BUILT_IN_TYPES, COMBINATIONS, SWITCHES, TYPE_CLASSES, type_arguments
from purecore.semantics.artifacts.claims import DATASET_OPTIONS
from purecore.semantics.artifacts.routes import METHODS
from purecore.semantics.incremental.symbols import Sort

_BEFORE_A_VALUE = {*CONTINUING, *OPENERS, "when", "otherwise", "expect", "bearer", "basic"}
_AFTER_A_VALUE = ("and", "or", "in", "then", "else")
_BEFORE_A_TYPE = {"List": ("(",), "Map": ("(",), **dict.fromkeys(COMBINATIONS, ("(", ","))}
_CHECKS = ("case", "skip", "test", "policy", "template")


def offers_in_declaration(around: Surroundings) -> Iterator[Offer]:
    if around.previous == ".":
        return offers.fields(offers.fields_in(around.type_before(around.statement[:-1])))
    if _is_in_type(around):
        return _in_type(around)
    if not around.statement:
        return _at_line_start(around)
    if around.keyword == "table" and around.statement[0] == "|":
        return _in_row(around)
    return _after_keyword(around) or _in_expression(around)


def _is_in_type(around: Surroundings) -> bool:
    statement, words = around.statement, around.words
    if around.keyword in ("type", "entity") or len(words) <= around.signature_end:
        return True
    outermost = next((each for each in around.brackets if each.symbol == "("), None)
    if statement[:1] == ["var"]:
        return "=" not in statement or (
            outermost is not None and "=" not in words[around.statement_start : outermost.place]
        )
    return around.keyword == "flow" and outermost is not None and words[outermost.place - 2] == "on"


def _in_type(around: Surroundings) -> Iterator[Offer]:
    previous, checked = around.previous, around.checked
    inner = around.brackets[-1] if around.brackets else None
    owner = inner.owner if inner and inner.symbol == "(" and inner.place > 2 else ""
    named = checked.program.types.get(owner.strip("`")) if checked.program else None
    sort = t.resolved(named.type).__class__ if named else t.RecordType if owner == "}" else TYPE_CLASSES.get(owner)
    if around.statement[-2:] == ["style", "="]:
        yield from offers.words(Style)
    elif sort and previous == "=":
        key = around.statement[-2]
        if key == "format":
            yield from (Offer(name, Icon.Value, each.summary) for name, each in FORMATS.items())
        yield from offers.words(("true", "false") if key in SWITCHES else ())
    elif previous in (":", "|", "->", "=") or previous in _BEFORE_A_TYPE.get(owner, ()):
        yield from offers.declared(checked, Sort.TYPE)
        yield from offers.words(BUILT_IN_TYPES, Icon.Class)
    elif inner and sort and previous in ("(", ","):
        given = around.words[inner.place :]
        yield from offers.words((key for key in type_arguments(sort) if key not in given), Icon.Property, "=")
    elif previous == "in":
        yield from offers.words(LOCATIONS, Icon.Keyword)
    elif previous in LOCATIONS and around.statement[-2:-1] == ["in"]:
        yield Offer("style", Icon.Property, suffix="=")
    elif previous == "from":
        yield from offers.declared(checked, Sort.FIXTURE)
    elif around.keyword == "table" and not inner and "->" in around.words:
        yield Offer("hit", Icon.Property, suffix="=")


def _states(around: Surroundings) -> Iterator[Offer]:
    words, typing = around.all_words, len(around.words)
    found = [
        word
        for word, index in around.after("start", "terminal", "->")
        if index > around.signature_end and index != typing
    ]
    found += [words[index - 1] for index, word in enumerate(words) if word == "->" and index > around.signature_end]
    for _, index in around.after("terminal"):
        while words[index + 1 : index + 2] == [","] and (index := index + 2) < len(words) and index != typing:
            found.append(words[index])
    return offers.words((word for word in found if word.strip()), Icon.EnumMember)


def _at_line_start(around: Surroundings) -> Iterator[Offer]:
    if around.keyword == "flow" and len(around.brackets) > 1:
        yield from offers.keywords(EFFECTS)
        return
    if around.keyword == "flow":
        yield from _states(around)
    elif around.keyword == "formula" and around.signature:
        yield from offers.fields(around.signature.outputs, suffix=" = ")
    yield from offers.keywords(BODY_LINES.get(around.keyword, {}))


def _in_row(around: Surroundings) -> Iterator[Offer]:
    if (signature := around.signature) is None:
        return
    first = around.words.index("|", around.signature_end)
    if first == around.statement_start:
        yield from offers.fields((*signature.parameters, *signature.outputs), Icon.Variable)
        return
    header = " ".join(around.words[first : around.words.index("\n", first)]).split("|")[1:-1]
    if (column := around.statement.count("|") - 1) < len(header):
        output = next((each for each in signature.outputs if each.name == header[column].strip(" `")), None)
        yield from offers.members(output.type if output else around.type_before(header[column].split()), bare=True)
        yield from _values(around) if output else offers.words(["-"])


def _after_keyword(around: Surroundings) -> Iterator[Offer] | None:
    """What is offered where a name of one sort must come. None where an expression goes on."""
    checked, statement, previous, subject = around.checked, around.statement, around.previous, around.subject
    in_list = previous in (statement[0], ",") and not (
        around.brackets and around.brackets[-1].place >= around.statement_start
    )
    line = statement[0] if in_list else ""
    in_head = not around.brackets
    if statement[-2:] == ["hit", "="]:
        return offers.words(HitPolicy)
    if line == "http":
        return offers.words(METHODS)
    if line in ("call", "calls") or previous == "cleanup" or (in_head and _names_artifact(around)):
        return offers.artifacts(checked)
    if line == "store" and in_head and previous == "in":
        return offers.words(StoreKind)
    if line in ("save", "saves") or statement == ["store"]:
        return offers.declared(checked, Sort.ENTITY)
    if line == "needs" or (statement[0] == "take" and previous == "from"):
        return offers.declared(checked, Sort.FIXTURE)
    if around.signature and (line == "take" or (statement[0] == "adds" and previous == "from")):
        return offers.fields(around.signature.parameters, Icon.Variable)
    if line == "auth":
        return offers.words(AUTH_SCHEMES if in_head else ["none"], Icon.Keyword)
    if in_head and previous == "per":
        return offers.words(Lifetime, Icon.Keyword)
    if in_head and previous == "over":
        return offers.declared(checked, Sort.DATASET)
    if around.keyword == "dataset":
        return offers.words(DATASET_OPTIONS if len(statement) > 3 and previous != "=" else (), Icon.Property, "=")
    if around.keyword == "flow":
        if line in ("start", "terminal") or previous == "->":
            return _states(around)
        if statement[-2:] == ["on", "call"]:
            return offers.declared(checked, Sort.ARTIFACT)
        if previous == "on":
            return offers.words((name for name, index in around.after("on") if index != len(around.words)), Icon.Event)
        if line == "set" and around.signature:
            return offers.fields((*around.signature.outputs, *around.variables), Icon.Variable, " = ")
        if "->" in statement and "when" not in statement:
            return offers.words(() if previous == ":" else ("on", "when", "otherwise"), Icon.Keyword)
    if subject and line in ("given", "rejects"):
        return offers.fields(subject.parameters, Icon.Variable, " = " * (line == "given"))
    if statement[0] == "rejects":
        return offers.words((*ViolationCode, REFUSED))
    if isinstance(subject, Flow) and line == "steps":
        return offers.names((each.label for each in subject.transitions), Icon.Event)
    return None


def _names_artifact(around: Surroundings) -> bool:
    marker = "on" if around.keyword in _CHECKS else {"http": "for", "fixture": "="}.get(around.keyword)
    return around.previous == marker


def _named_arguments(around: Surroundings) -> tuple[t.Field, ...]:
    """The fields of the entity, or the parameters of the artifact or event, whose brackets the cursor is in."""
    program = around.checked.program
    if not (program and around.brackets and around.brackets[-1].symbol == "("):
        return ()
    owner = around.brackets[-1].owner.strip("`")
    if around.statement[0] in ("save", "saves") and owner in program.entities:
        return program.entities[owner].fields
    if around.statement[0] == "steps" and isinstance(around.subject, Flow):
        return around.subject.events.get(owner, ())
    return program.artifacts[owner].parameters if owner in program.artifacts else ()


def _in_expression(around: Surroundings) -> Iterator[Offer]:
    statement, previous = around.statement, around.previous
    if previous not in _BEFORE_A_VALUE:
        is_claim = statement[0] == "when" and around.keyword in _CHECKS
        yield from offers.words(
            (*["expect"] * is_claim, *_AFTER_A_VALUE) if len(statement) > 2 or previous in CLOSERS else (), Icon.Keyword
        )
        return
    named = _named_arguments(around)
    if named and previous in ("(", ","):
        given = around.words[around.brackets[-1].place :]
        taken = {word for word, following in pairwise(given) if following == "="}
        # An artifact also takes its arguments by position.
        if around.checked.program and around.brackets[-1].owner in around.checked.program.artifacts:
            yield from _values(around)
        yield from offers.fields((each for each in named if each.name not in taken), suffix=" = ")
        return
    yield from offers.members(_wanted(around, named))
    yield from _values(around)


def _wanted(around: Surroundings, named: tuple[t.Field, ...]) -> t.Type:
    """The type that a value at the cursor should have, as far as the words before it tell."""
    statement, previous = around.statement, around.previous
    if around.brackets and around.brackets[-1].symbol == "[" and around.brackets[-1].owner == "in":
        return around.type_before([word for word in around.words[: around.brackets[-1].place - 1] if word != "not"])
    if previous == "=" and (field := next((each for each in named if each.name == statement[-2]), None)):
        return field.type
    at_result = previous in ("then", "else", "otherwise") or len(around.words) == around.signature_end + 1
    if at_result and around.signature and around.keyword in ("tree", "formula"):
        return around.signature.result_type
    if previous == "=" and around.signature and around.keyword in ("tree", "formula"):
        return next((each.type for each in around.signature.outputs if each.name == statement[-2]), t.ANY)
    return around.type_before(statement[:-1]) if previous in ("==", "!=", "=") else t.ANY


def _values(around: Surroundings) -> Iterator[Offer]:
    if around.statement[0] != "given":
        yield from offers.fields((t.Field(name, type) for name, type in around.names.items()), Icon.Variable)
        if around.keyword in ("fixture", "auth") or "cleanup" in around.statement:
            yield from offers.declared(around.checked, Sort.FIXTURE)
            yield from offers.words(["env"] * (around.keyword != "action"), Icon.Function)
        yield from offers.artifacts(around.checked, only_blocks=True)
        yield from offers.functions()
    yield from offers.words((*CONSTANTS, "not", "if"), Icon.Keyword)
