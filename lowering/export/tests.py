"""Gathers the tests, and the routes, fixtures and credentials that they need."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from purecore.lowering.export.fresh import recipes_for
from purecore.lowering.export.shapes import Shapes, Unsupported
from purecore.lowering.export.trees import tree_of
from purecore.model import types as t
from purecore.model.http.media import FORM, JSON, MULTIPART, essence, is_json
from purecore.model.http.operations import Operation, overlaid
from purecore.model.http.requests import path_parts
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Artifact, Location, Validation, ValidationSet
from purecore.model.logic.flows import Flow
from purecore.model.logic.functions import ENV
from purecore.model.logic.outcomes import STATUS
from purecore.model.logic.printing import expression_text
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.plan import Plan, Test
from purecore.model.plan.program import Program, fixtures_behind
from purecore.model.plan.settings import Kind, enough_for_rate, shows_rate
from purecore.model.source.casing import snake_case
from purecore.model.source.suggestions import listed
from purecore.model.values import Path, Value, is_number, path_text

_SETTINGS = {Kind.LOAD: ("repetitions", "rate", "p95_ms"), Kind.STRESS: ("workers", "duration_ms", "max_failures")}
# A stress test's number of calls is not known beforehand.
_PLENTY = 10**6


class Unexportable(Exception):
    """The text is a sentence for the user."""


def exported_tests(plan: Plan, names: Sequence[str] = ()) -> tuple[dict[str, Value], list[str]]:
    """The data, and the caveats. With `names`, only the tests of those artifacts."""
    gatherer = _Gatherer(plan.program or Program())
    chosen = [test for test in plan.tests if test.kind in _SETTINGS and (not names or test.name in names)]
    tests = [written for test in chosen if (written := gatherer.test(test)) is not None]
    caveats = [*gatherer.caveats, *gatherer.unchecked]
    if not tests:
        raise Unexportable(" ".join(["There is no load or stress test of an artifact with an `http` route.", *caveats]))
    data: dict[str, Value] = {
        "suite": plan.suite,
        "caveats": list(caveats),
        "unchecked": list(gatherer.unchecked),
        "types": gatherer.shapes.named,
        "environment": list(gatherer.environment),
        "tests": [*tests],
        "auth": gatherer.auth or [],
        "fixtures": gatherer.fixtures,
        "routes": gatherer.routes,
    }
    return data, caveats


class _Gatherer:
    def __init__(self, program: Program) -> None:
        self.program, self.artifacts = program, program.artifacts
        self.caveats: dict[str, None] = {}
        # Those caveats for which a script cannot pass.
        self.unchecked: dict[str, None] = {}
        self.shapes = Shapes()
        self.environment: dict[str, None] = {}
        self.routes: dict[str, Value] = {}
        self.fixtures: dict[str, Value] = {}
        self.auth: list[Value] | None = None
        self._logins = fixtures_behind(program, (value for each in program.auth for value in each.values))
        self._labels: Counter[str] = Counter()

    def test(self, test: Test) -> Value:
        title, artifact = f"`{test.kind} {test.name}`", self.artifacts.get(test.name)
        cases = [case for case in test.cases or () if case.kind is not CaseKind.INVALID]
        if isinstance(artifact, Flow) and artifact.holds_data:
            self.caveats[f"{title} is left out: a flow that holds data needs `purecore run`."] = None
            return None
        if artifact is None or artifact.http is None or (isinstance(artifact, Flow) and artifact.events) or not cases:
            cause = "it has no valid case" if artifact and artifact.http and not cases else "it is not one HTTP call"
            self.caveats[f"{title} is left out: {cause}."] = None
            return None
        if isinstance(invariants := test.settings.get("invariants"), list) and invariants:
            self.unchecked[
                f"{title} does not check {listed(map(str, invariants))}: invariants need `purecore run`."
            ] = None
        label = f"{test.kind}_{re.sub('[^A-Za-z0-9]+', '_', test.name)}"
        self._labels[label] += 1
        label += f"-{self._labels[label]}" if self._labels[label] > 1 else ""
        settings = {name: test.settings.get(name) for name in (*_SETTINGS[test.kind], "tolerance")}
        rate, most = settings.get("rate"), settings.get("repetitions")
        if is_number(rate) and isinstance(most, int) and not shows_rate(most, float(rate)):
            self.unchecked[f"{title} has too few calls to show its rate: it needs {enough_for_rate(float(rate))}."] = (
                None
            )
        calls = most if isinstance(most, int) else _PLENTY
        return {
            "name": label,
            "kind": str(test.kind),
            **settings,
            "cases": [self._case(artifact, each, calls) for each in cases],
        }

    def _case(self, artifact: Artifact, case: Case, calls: int) -> Value:
        call = self._call(artifact, case.inputs, {}, case.verbatim, anonymous=case.anonymous, calls=calls)
        expect, result = case.expect, e.Name(RESULT)
        stated: list[e.Expression] = [
            e.Binary("==", e.Member(result, name) if artifact.named_outputs else result, e.Literal(value))
            for name, value in (expect.outputs or {}).items()
        ]
        stated += [] if expect.bool_result is None else [e.Binary("==", result, e.Literal(expect.bool_result))]
        if stated and case.origin is Origin.GENERATED and (call["fresh"] or call["computed"]):
            self.unchecked[f"The outputs of `{artifact.name}` are not compared, since its inputs change."] = None
            stated = []
        on_status = [each for each in expect.conditions if STATUS in e.free_names(each) and STATUS not in case.inputs]
        conditions = [(f"`{expression_text(each)}`", each) for each in (*stated, *expect.conditions)]
        checks = self._checks(artifact, conditions)
        # A case that says which status it expects need not be accepted.
        accepted = not on_status or len(checks) < len(conditions)
        return {"id": case.id, **call, "accepted": accepted, "checks": checks}

    def _checks(self, artifact: Artifact, conditions: Iterable[tuple[str, e.Expression]]) -> list[Value]:
        seen = {RESULT, STATUS, *(each.name for each in artifact.parameters)}
        checks: list[Value] = []
        for title, condition in conditions:
            try:
                if unseen := [name for name in e.free_names(condition) if name not in seen]:
                    raise Unsupported(listed(unseen, "and"))
                checks.append([title, tree_of(condition, self.artifacts)])
            except Unsupported as part:
                self.unchecked[f"{title} of `{artifact.name}` is not checked: a script cannot evaluate {part}."] = None
        return checks

    def _call(
        self,
        artifact: Artifact,
        inputs: Mapping[str, Value],
        arguments: Mapping[str, e.Expression],
        verbatim: Sequence[str],
        *,
        anonymous: bool = False,
        calls: int = 1,
        parts: Mapping[str, Value] | None = None,
    ) -> dict[str, Value]:
        self._route(artifact)
        anonymous = anonymous or (isinstance(artifact, Action) and artifact.anonymous)
        if not anonymous:
            self._credentials()
        sources = {
            p.name: p.source for p in artifact.parameters if p.source and p.name in inputs and p.name not in verbatim
        }
        computed = {name: self._needed(each) for name, each in (sources | dict(arguments)).items()}
        recipes = recipes_for(artifact, self.artifacts, inputs, verbatim)
        if parts:
            recipes = {path: recipe for path, recipe in recipes.items() if not _gives(dict(parts), path)}
            inputs = {name: overlaid(each, parts.get(name, each)) for name, each in inputs.items()}
        for path, recipe in recipes.items():
            if recipe.size < calls:
                few = (
                    f"In some cases `{path_text(path)}` of `{artifact.name}` has few fresh values, so they may repeat."
                )
                self.caveats[few] = None
        sent = [p.name for p in artifact.parameters if p.name in inputs or p.name in computed]
        return {
            "route": artifact.name,
            # In the order that they are sent, with a place kept for each that is computed.
            "inputs": {**dict.fromkeys(sent), **inputs},
            "computed": computed,
            "needed": list(sources),
            "fresh": [{"path": list(path), **recipe.written} for path, recipe in recipes.items()],
            "anonymous": anonymous,
        }

    def _declared_call(self, call: e.ArtifactCall, generated: Mapping[str, Value], *, anonymous: bool = False) -> Value:
        artifact = self.artifacts[call.artifact]
        supplied = dict.fromkeys(each.name for each in artifact.parameters if each.source and not each.optional)
        constants: dict[str, Value] = {}
        for name, argument in call.arguments.items():
            match self._needed(argument):
                case ["value", constant]:
                    constants[name] = constant
        arguments = {name: each for name, each in call.arguments.items() if name not in constants}
        # A fixture may give a record in part.
        parts = {name: constants.pop(name) for name in list(constants) if isinstance(generated.get(name), dict)}
        for name, each in arguments.items():
            whole = generated.get(name)
            if isinstance(each, e.RecordOf) and isinstance(whole, dict) and (rest := whole.keys() - set(each.fields)):
                lacking = listed(sorted(rest), "and")
                raise Unexportable(f"A script cannot complete `{name}` for `{artifact.name}`. Give it {lacking} too.")
        inputs = {**supplied, **generated, **dict.fromkeys(arguments), **constants}
        return self._call(artifact, inputs, arguments, [*arguments, *constants], anonymous=anonymous, parts=parts)

    def _needed(self, expression: e.Expression) -> Value:
        """An expression without which nothing can be sent."""
        for name in e.free_names(expression):
            if name in self.program.fixtures and name not in self.fixtures:
                fixture = self.program.fixtures[name]
                self.fixtures[name] = None
                self.fixtures[name] = {
                    "per": str(fixture.per),
                    "call": self._declared_call(fixture.call, fixture.generated, anonymous=name in self._logins),
                    "cleanup": self._declared_call(fixture.cleanup, {}) if fixture.cleanup else None,
                }
        for node in e.walk(expression):
            match node:
                case e.Call(function, (e.Literal(str(variable)),)) if function == ENV:
                    self.environment[variable] = None
        try:
            return tree_of(expression, self.artifacts)
        except Unsupported as part:
            raise Unexportable(f"A script cannot evaluate {part}, as `{expression_text(expression)}` needs.") from None

    def _credentials(self) -> None:
        if self.auth is None:
            self.auth = []
            for each in self.program.auth:
                values = list(map(self._needed, each.values))
                self.auth.append({"in": str(each.carrier), "name": each.name, "prefix": each.prefix, "values": values})

    def _route(self, artifact: Artifact) -> None:
        if artifact.name in self.routes:
            return
        if (route := artifact.http) is None:
            raise Unexportable(f"`{artifact.name}` has no `http` route, but a fixture or a clean-up calls it.")
        if isinstance(artifact, Operation) and (artifact.hold or artifact.links or artifact.additions):
            raise Unexportable(f"`{artifact.name}` has a `hold`, `take` or `adds` line, which a script cannot follow.")
        if isinstance(artifact, Operation) and any(
            (line.headers or line.body is not None) and any(it[0] not in "45" for it in line.statuses)
            for line in artifact.replies
        ):
            self.unchecked[f"The `reply` lines of `{artifact.name}` are not checked: they need `purecore run`."] = None
        self.routes[artifact.name] = None
        locations = {each.location for each in artifact.parameters}
        content = route.content or (FORM if Location.FORM in locations else JSON)
        rules, cleanup = (artifact.ensures, artifact.cleanup) if isinstance(artifact, Action) else ((), None)
        self.routes[artifact.name] = {
            "method": route.method,
            "path": list(path_parts(route.path)),
            "places": {p.name: [str(p.location), p.style and str(p.style)] for p in artifact.parameters if p.location},
            "content": content,
            "body": _body_form(content, locations),
            "ok": list(route.ok),
            "media": _media_patterns(artifact),
            "is_text": t.is_text(artifact.result_type),
            "unwrap": _wrappers(artifact),
            "outputs": {each.name: snake_case(each.name) for each in artifact.outputs if artifact.named_outputs},
            "shape": self.shapes.of_result(artifact),
            "checks": self._checks(artifact, ((f"`ensure {rule.name}`", rule.condition) for rule in rules)),
            "cleanup": self._declared_call(cleanup, {}) if cleanup else None,
        }


def _gives(part: Value, path: Path) -> bool:
    if not isinstance(part, dict) or not path:
        return True
    return isinstance(path[0], str) and path[0] in part and _gives(part[path[0]], path[1:])


def _media_patterns(artifact: Artifact) -> dict[str, Value]:
    """By status, range or `default`, a pattern for the media types that its `reply` lines allow."""
    has_body = artifact.http is not None and artifact.http.method != "HEAD"
    allowed: dict[str, list[str]] = {}
    for line in artifact.replies if isinstance(artifact, Operation) and has_body else ():
        for status in line.statuses:
            allowed.setdefault(status, []).extend(map(essence, line.media or ["*/*"]))
    return {status: f"^(?:{'|'.join(map(_media_pattern, media))})$" for status, media in allowed.items()}


def _media_pattern(media: str) -> str:
    """It means the same in Python and in JavaScript."""
    return ".*" if media == "*/*" else re.sub(r"[$+.^|]", r"\\\g<0>", media).replace("*", ".*")


def _body_form(content: str, locations: set[Location | None]) -> Value:
    if essence(content) in (MULTIPART, FORM):
        return "multipart" if essence(content) == MULTIPART else "form"
    if Location.BODY in locations:
        return "json" if is_json(content) else "text"
    return "fields" if None in locations else None


def _wrappers(artifact: Artifact) -> list[Value]:
    """The fields of a response in which a result that is no record may stand."""
    if isinstance(artifact, Validation | ValidationSet):
        return [RESULT, "bool_result", "valid", "ok"]
    is_record = any(
        isinstance(each, t.RecordType | t.MapType | t.AnyType) for each in t.alternatives(artifact.result_type)
    )
    return [RESULT] if not is_record or (isinstance(artifact, Flow) and not artifact.named_outputs) else []
