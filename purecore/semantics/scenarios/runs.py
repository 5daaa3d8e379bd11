"""A scenario's `Run` lines: what each calls, and with what."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from contextlib import suppress

import attrs

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.document import Damaged
from purecore.grammar.nodes.lines import Argument, RunLine, ScenarioLine, Word
from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.parser import expression_or_mistake
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Parameter
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.scenarios import Run
from purecore.model.source.diagnostics import Code, Diagnostic, Edit, Fix, Label
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import counted, listed, nearest_word, unknown_word
from purecore.model.values import value_text
from purecore.semantics.artifacts.claims import lines_of
from purecore.semantics.expressions.checker import OTHER_SPELLINGS, Checker
from purecore.semantics.expressions.context import Context, Local
from purecore.semantics.expressions.signatures import Signature, read_signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.scenarios.variables import IF_REFUSAL_IS_MEANT, Variables, warn_unless_fitting
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.edits import insert_above, repeated
from purecore.semantics.types.shapes import members_of

# A reply may hold more than its action declares, so on a plain path these are only warnings.
_AS_WARNINGS: dict[Code, Code] = {
    DeclarationCode.UNKNOWN_FIELD: DeclarationCode.UNDECLARED_FIELD,
    DeclarationCode.TYPE_MISMATCH: DeclarationCode.INPUT_OF_WRONG_TYPE,
    DeclarationCode.NOT_A_MEMBER: DeclarationCode.INPUT_OF_WRONG_TYPE,
}
_UNKNOWN = (DeclarationCode.UNKNOWN_NAME, DeclarationCode.UNKNOWN_DECLARATION)


def names_in(node: nodes.Expression) -> list[Word]:
    parts = list(walk(node))
    bound = {each.variable.text for each in parts if isinstance(each, nodes.Aggregate)}
    return [each.name for each in parts if isinstance(each, nodes.Name) and each.name.text not in bound]


def check_placeholders(node: nodes.Expression, variables: Variables, work: Work) -> None:
    """Gherkin and templates fill in a name within text. We do not."""
    for each in walk(node):
        if isinstance(each, nodes.Literal) and isinstance(each.value, str):
            found = (it[1] or it[2] for it in re.finditer(r"<(\w+)>|[$#{]\{(\w+)\}", each.value))
            if name := next((it for it in found if it in variables.by_name), None):
                message = f"Text in quotes is taken as it is, so `{name}` is not filled in here."
                hint = f'Write `{name}` with no quotes, or join the parts, as in `"Hello, " + {name}`.'
                work.report(Diagnostic(DeclarationCode.INPUT_OF_WRONG_TYPE, message, each.span, help=hint))


class RunReader:
    """`refusals` has the index of each run that may be refused, and so may have wrong arguments on purpose."""

    def __init__(
        self, lines: Sequence[ScenarioLine], variables: Variables, refusals: Container[int], work: Work
    ) -> None:
        self._runs, self._variables, self._refusals, self._work = lines_of(lines, RunLine), variables, refusals, work
        self._reported: set[str] = set()
        self._signatures = [self._signature(at, run) for at, run in enumerate(self._runs)]
        self.result_types = [
            each.result_type if each and at not in refusals else t.ANY for at, each in enumerate(self._signatures)
        ]

    def context(self, finished: int) -> Context:
        """What can be read once so many runs have finished."""
        named = {
            run.result_name.text: Local(type, Sort.VARIABLE, run.result_name.span)
            for run, type in zip(self._runs[:finished], self.result_types, strict=False)
            if run.result_name
        }
        last = {RESULT: Local(self.result_types[finished - 1])} if finished else {}
        return Context({**last, **self._variables.locals(), **named}, sees_fixtures=True, sees_environment=True)

    def read(self) -> tuple[Run, ...]:
        """Inputs take their types from all the runs before any expression is checked."""
        self._check_result_names()
        parameters = [self._parameters(at, run) for at, run in enumerate(self._runs)]
        trees = [[self._tree(at, each) for each in run.arguments] for at, run in enumerate(self._runs)]
        for at, (row, fed) in enumerate(zip(trees, parameters, strict=True)):
            for node, parameter in zip(row, fed, strict=True):
                if isinstance(node, nodes.Name) and parameter and (it := self._variables.by_name.get(node.name.text)):
                    wanted, on_purpose = t.read_type(parameter), at in self._refusals
                    self._variables.read_as(it, wanted, node.name, _role(parameter), on_purpose=on_purpose)
        self._variables.read_by_entity(on_purpose=any(at in self._refusals for at in range(len(self._runs))))
        return tuple(self._run(at, run, trees[at], parameters[at]) for at, run in enumerate(self._runs))

    def _check_result_names(self) -> None:
        known = {name: each.name for name, each in self._variables.by_name.items()}
        seen: set[int] = set()
        for run, type in zip(self._runs, self.result_types, strict=True):
            if (name := run.result_name) is not None:
                self._work.define(name, Sort.VARIABLE, None if type is t.ANY else type)
                # Shared steps that are used twice give their names again.
                if (first := known.setdefault(name.text, name)) is not name and id(name) not in seen:
                    message = f"This scenario already has something named `{name.text}`."
                    self._work.report(
                        repeated(SuiteCode.REPEATED_RESULT_NAME, message, first.span, name.span, exact=False)
                    )
                seen.add(id(name))

    def _results_before(self, at: int) -> set[str]:
        return {run.result_name.text for run in self._runs[:at] if run.result_name} | ({RESULT} if at else set())

    def _receiver(self, at: int, action: Word) -> e.Expression | None:
        name, *fields = action.text.split(".")
        if not fields or name not in self._results_before(at) or self._work.peek(Sort.ARTIFACT, action.text):
            return None
        return e.from_path([name, *fields[:-1]])

    def _signature(self, at: int, run: RunLine) -> Signature | None:
        work, action, artifacts = self._work, run.action, self._work.scope.nodes[Sort.ARTIFACT]
        if (node := artifacts.get(action.text)) is None:
            if self._receiver(at, action) is None and nearest_word(action.text, artifacts):
                message = f"`{action.text}` is not a declared artifact, so its inputs are not typed."
                work.unknown(DeclarationCode.UNDECLARED_RUN, message, action, artifacts)
            return None
        work.refer(action.span, node.name.span, Sort.ARTIFACT)
        return None if isinstance(node, Damaged) else work.scope.result(read_signature, node)

    def _parameters(self, at: int, run: RunLine) -> list[Parameter | None]:
        """The one that each argument feeds."""
        work, signature, setbacks = self._work, self._signatures[at], self._work.setbacks
        declared = {each.name: each for each in signature.parameters} if signature else {}
        fed: list[Parameter | None] = []
        seen: dict[str, Span] = {}
        for place, (name, written, _) in enumerate(run.arguments):
            name = name or (Word(list(declared)[place], written.span) if place < len(declared) else None)
            fed.append(declared.get(name.text) if name and work.is_first(name, seen, "an argument") else None)
            if name and signature and name.text not in declared:
                message = f"`{signature.name}` has no parameter `{name.text}`."
                work.unknown(DeclarationCode.BAD_ARGUMENTS, message, name, declared)
            elif name and signature and name.span is not written.span:
                work.refer(name.span, declared[name.text].span, Sort.PARAMETER, declared[name.text].type)
        if signature is None or work.setbacks > setbacks:
            return fed
        missing = [
            n for n, each in declared.items() if not (n in seen or each.optional or each.source or each.is_fresh)
        ]
        if len(run.arguments) > len(declared):
            message = f"`{signature.name}` takes {counted(len(declared), 'argument')}, not {len(run.arguments)}."
            work.clash(DeclarationCode.BAD_ARGUMENTS, message, run.span, signature.span, "declared here")
        elif missing and at not in self._refusals:
            message = f"`{signature.name}` also needs {listed(missing, 'and')}."
            work.clash(DeclarationCode.BAD_ARGUMENTS, message, run.span, signature.span, "declared here")
        return fed

    def _is_known(self, at: int, name: str) -> bool:
        return name in self._variables.by_name or name in self._results_before(at)

    def _tree(self, at: int, argument: Argument) -> nodes.Expression | None:
        path, node = argument.path, None
        if path and self._is_known(at, path[0].text):
            node = _path_tree(path)
        elif not isinstance(read := expression_or_mistake(argument.written), Diagnostic):
            node = read
        elif re.fullmatch(r"[0-9][0-9_.:TZ+-]*", argument.written.text) or not path:
            self._work.report(read)
        else:
            self._report_unknown(at, argument.written, argument)
        is_sound = True
        for name in names_in(node) if node else ():
            if not self._is_readable(at, name):
                is_sound = False
                self._report_unknown(at, name, argument)
        return node if is_sound else None

    def _is_readable(self, at: int, name: Word) -> bool:
        if name.text not in self._variables.by_name and (name.text == RESULT or name.text in OTHER_SPELLINGS):
            return name.text in self._results_before(at)
        is_known = self._variables.find(name) or name.text in self._results_before(at)
        return bool(is_known or self._work.peek(Sort.FIXTURE, name.text))

    def _report_unknown(self, at: int, name: Word, argument: Argument) -> None:
        work, code, known = (
            self._work,
            SuiteCode.UNDECLARED_ARGUMENT,
            [*self._variables.by_name, *self._results_before(at)],
        )
        work.setbacks += 1
        if name.text in self._reported or work.scope.incomplete:
            return
        self._reported.add(name.text)
        written, signature = argument.written, self._signatures[at]
        members = [member for each in (signature.parameters if signature else ()) for member in members_of(each.type)]
        later = next(
            (run.result_name for run in self._runs[at:] if run.result_name and run.result_name.text == name.text), None
        )
        message, hint = f"No `Input` in this scenario declares `{name.text}`.", "If it is text, put it in quotes."
        if later or name.text == RESULT:
            message = f"`{name.text}` is used before the `Run` that gives it has finished."
            work.report(Diagnostic(code, message, name.span, (Label(later.span, "named here"),) if later else ()))
        elif meant := OTHER_SPELLINGS.get(name.text) or _without_brackets(name.text, known):
            fix = Fix(f"Change to `{meant}`", (Edit(name.span, meant),))
            work.report(Diagnostic(code, f"`{name.text}` is written `{meant}`.", name.span, fix=fix))
        elif nearest_word(name.text, known := [*known, *work.names(Sort.FIXTURE)]) and name.text not in members:
            work.report(unknown_word(code, message, name.text, name.span, known))
        elif name.text in members or (argument.path and not re.fullmatch(r"[a-z_]\w*(\.\w+)*", written.text)):
            fix = Fix("Put it in quotes", (Edit(written.span, value_text(written.text)),))
            work.report(
                Diagnostic(code, f"`{written.text}` is no name in this scenario.", written.span, help=hint, fix=fix)
            )
        else:
            edit = insert_above(self._runs[0].span, [f"Input {name.span.text} = null"])
            work.report(
                Diagnostic(code, message, name.span, help=hint, fix=Fix(f"Declare the input `{name.text}`", (edit,)))
            )

    def _run(
        self, at: int, line: RunLine, trees: list[nodes.Expression | None], parameters: list[Parameter | None]
    ) -> Run:
        context, values, named, texts = self.context(at), [], {}, []
        are_paths = True
        for argument, node, parameter in zip(line.arguments, trees, parameters, strict=True):
            is_path = bool(argument.path) and self._is_known(at, argument.path[0].text)
            value = self._checked(at, node, parameter, context, argument.path if is_path else ()) if node else e.NOTHING
            if argument.name:
                named[argument.name.text] = value
                continue
            values.append(value)
            texts.append(".".join(word.text for word in argument.path) if is_path else argument.written.text)
            are_paths &= is_path and argument.path[0].text in {*self._variables.by_name, *self._variables.results}
        result_name, receiver = line.result_name.text if line.result_name else None, self._receiver(at, line.action)
        positional = None if are_paths else tuple(values)
        return Run(line.action.text, tuple(texts), result_name, positional, named, receiver, span=line.span)

    def _checked(
        self, at: int, node: nodes.Expression, parameter: Parameter | None, context: Context, path: tuple[Word, ...]
    ) -> e.Expression:
        work, attempt = self._work, Work(self._work.scope, node)
        on_purpose, wanted = at in self._refusals, t.read_type(parameter) if parameter else None
        checker = Checker(attempt, may_be_invalid=on_purpose, unguarded=True)
        found = checker.infer(node, context, None if on_purpose and isinstance(node, nodes.RecordDisplay) else wanted)
        check_placeholders(node, self._variables, work)
        variable = self._variables.by_name.get(path[0].text) if path else None
        if variable is not None:
            attempt.diagnostics.clear()
            self._check_fields(path)
        elif wanted and parameter and not (on_purpose or attempt.setbacks):
            checker.assign(found, wanted, node.span)
            attempt.diagnostics[:] = (
                attrs.evolve(it, help=it.help or IF_REFUSAL_IS_MEANT) for it in attempt.diagnostics
            )
            if not (attempt.setbacks or e.free_names(found.expression)):
                with suppress(EvaluationError):
                    warn_unless_fitting(
                        Evaluator().evaluate(found.expression, {}), wanted, _role(parameter), node.span, work
                    )
        nested = {each.function.span: each for each in walk(node) if isinstance(each, nodes.Call)}
        for each in attempt.diagnostics:
            if each.span in nested and each.code in _UNKNOWN:
                hint = f"To call the target, give the call a step of its own: `Run {nested[each.span].span.text} as x`."
                each = attrs.evolve(each, help=hint)
            work.report(attrs.evolve(each, code=_AS_WARNINGS.get(each.code, each.code)) if path else each)
        work.references += attempt.references
        return e.from_path([word.text for word in path]) if path else found.expression

    def _check_fields(self, path: tuple[Word, ...]) -> None:
        for value in self._variables.by_name[path[0].text].values:
            for depth, field in enumerate(path[1:], 1):
                members = value if isinstance(value, dict) else {}
                if field.text not in members:
                    message = f"The input `{'.'.join(word.text for word in path[:depth])}` has no field `{field.text}`."
                    self._work.unknown(SuiteCode.MISSING_INPUT_FIELD, message, field, members)
                    return
                value = members[field.text]


def _without_brackets(text: str, known: Container[str]) -> str | None:
    """Gherkin writes a column as `<kg>`, and a shell as `$kg`."""
    return bare if (bare := text.strip("<>$")) in known else None


def _role(parameter: Parameter) -> str:
    return f"passed as `{parameter.name}`"


def _path_tree(path: tuple[Word, ...]) -> nodes.Expression:
    node: nodes.Expression = nodes.Name(path[0], path[0].span)
    for field in path[1:]:
        node = nodes.Member(node, field, path[0].span.through(field.span))
    return node
